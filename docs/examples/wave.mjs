// Runs Wave under permd's rules. What they leave open goes to an approver. Usage: node wave.mjs 'Fix the build'
import { connect, waveCanUseTool } from "permd";
import { Agent } from "wave-agent-sdk";

const cwd = process.cwd();
const client = await connect();
const session = await client.createSession({ cwd, mode: "default", agent: "wave", settingsDirs: [".permd", ".wave"] });

const agent = await Agent.create({ workdir: cwd, canUseTool: waveCanUseTool(session) });
await agent.sendMessage(process.argv[2]);
await agent.destroy();

await session.close();
client.close();
