// Runs Claude under permd's rules. What they leave open goes to an approver. Usage: node claude-sdk.mjs 'Fix the build'
import { query } from "@anthropic-ai/claude-agent-sdk";
import { claudeCallbacks, connect } from "permd";

const cwd = process.cwd();
const client = await connect();
const settingsDirs = [".permd", ".claude"];
const session = await client.createSession({ cwd, mode: "default", agent: "claude-sdk", settingsDirs });

const options = { cwd, permissionMode: "default", ...claudeCallbacks(session) };
for await (const message of query({ prompt: process.argv[2], options })) {
  if (message.type === "result") console.log(message.result);
}

await session.close();
client.close();
