// Tests that each agent's session-end event ends its session, and only that one.
import { expect, test } from "vitest";
import { AGENT_NAMES } from "../../src/hosts/agents.ts";
import { createSharedEnvironment } from "../support/shared-environment.js";

const input = { command: "ls" };
const createClaudeStyleEvents = (hook_event_name) => (session_id, cwd) => [
  { hook_event_name, session_id, cwd, tool_name: "Bash", tool_input: input },
  { hook_event_name: "SessionEnd", session_id, cwd, reason: "other" },
];

/** For each agent, creates the payloads of a tool call and of the end of its session. */
const EVENT_FACTORIES = {
  claude: createClaudeStyleEvents("PreToolUse"),
  codex: createClaudeStyleEvents("PreToolUse"),
  qwen: createClaudeStyleEvents("PreToolUse"),
  gemini: createClaudeStyleEvents("BeforeTool"),
  copilot: (sessionId, cwd) => [
    { sessionId, cwd, toolName: "bash", toolArgs: input },
    { sessionId, cwd, reason: "complete" },
  ],
  cursor: (conversation_id, cwd) => [
    { hook_event_name: "beforeShellExecution", conversation_id, workspace_roots: [cwd], ...input },
    { hook_event_name: "sessionEnd", conversation_id },
  ],
  opencode: (sessionID, directory) => [
    { input: { tool: "bash", sessionID }, output: { args: input }, directory },
    { type: "session.ended", sessionID },
  ],
};

test("a session ends with no output for the agent", async () => {
  const environment = createSharedEnvironment();
  const client = await environment.connectClient();
  await environment.runInProcess(["install", ...AGENT_NAMES]);
  function sendEvent(agent, payload) {
    const hook = environment.spawnProgram("/bin/sh", [`${environment.home}/.permd/hooks/${agent}.sh`]);
    hook.stdin.end(JSON.stringify(payload));
    return hook.done;
  }
  for (const agent of AGENT_NAMES) {
    const [call, end] = EVENT_FACTORIES[agent]("s1", environment.project);
    await sendEvent(agent, call);
    await sendEvent(agent, EVENT_FACTORIES[agent]("s10", environment.project)[0]);
    const { code, stdout } = await sendEvent(agent, end);
    expect([code, stdout.trim()], agent).toEqual([0, ""]);
  }
  const { sessions } = await client.request("listSessions", {});
  expect(sessions.map(({ key }) => key.split(":", 2))).toEqual(AGENT_NAMES.map((agent) => [agent, "s10"]));
});
