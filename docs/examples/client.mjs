// Checks a command, and asks on the terminal if need be. Usage: node client.mjs 'npm test'
import { createInterface } from "node:readline/promises";
import { connect } from "permd";

const client = await connect();
const session = await client.createSession({ cwd: process.cwd(), agent: "example" });
const result = await session.check({ toolName: "Bash", input: { command: process.argv[2] } });
console.log(result.reason.message);

let { behavior } = result;
if (behavior === "ask") {
  for (const { id, label } of result.options) console.log(`  ${id}: ${label}`);
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question("> ");
  terminal.close();
  const decision = result.options.find(({ id }) => id === answer.trim())?.decision ?? { behavior: "deny" };
  await session.apply(decision, result.requestId);
  behavior = decision.behavior;
}
console.log(behavior);

await session.close();
client.close();
