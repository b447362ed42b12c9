// An approver for unattended runs: it refuses every agent's prompts, and tells the agent what to do instead.
import { connect, ErrorCode } from "permd";

const client = await connect();
client.on("promptAdded", async ({ sessionId, requestId, verdict }) => {
  const decision = { behavior: "deny", message: "Nobody is at the keyboard. Go on without this step." };
  try {
    await client.request("applyDecision", { sessionId, requestId, decision });
    console.log(`Refused: ${verdict.reason.message}`);
  } catch (error) {
    // Another approver may have been first.
    if (error.code !== ErrorCode.staleRequest) console.error(error.message);
  }
});
await client.registerApprover();
console.log("Waiting for prompts.");
