const GENERATED_MARKER = "Written by `permd install opencode`.";

export const isPermdPlugin = (text: string) => text.includes(GENERATED_MARKER);

/** Returns the source of the OpenCode plugin that runs `script`. The plugin blocks a call by throwing. */
export function generateOpencodePlugin(script: string): string {
  return `// Asks permd about each tool call. ${GENERATED_MARKER}
import { execFile } from "node:child_process";

const SCRIPT = ${JSON.stringify(script)};
const MAX_OPEN_CALLS = 200;

function runHook(payload) {
  return new Promise((resolve, reject) => {
    const onExit = (error, stdout, stderr) => (error ? reject(new Error(stderr || error.message)) : resolve(stdout));
    const { stdin } = execFile("/bin/sh", [SCRIPT], onExit);
    stdin.on("error", () => {});
    stdin.end(JSON.stringify({ ...payload, canRewrite: true }));
  }).then((stdout) => (stdout.trim() ? JSON.parse(stdout) : {}));
}

export const Permd = async ({ client, directory }) => {
  const calls = new Map();
  const sessions = new Set();
  const endSession = (sessionID) =>
    sessions.delete(sessionID) && runHook({ type: "session.ended", sessionID }).catch(() => {});
  return {
    "tool.execute.before": async (input, output) => {
      sessions.add(input.sessionID);
      calls.set(input.sessionID + input.callID, { input, output });
      if (calls.size > MAX_OPEN_CALLS) calls.delete(calls.keys().next().value);
      const { behavior, message, command } = await runHook({ input, output, directory });
      if (behavior === "deny") throw new Error(message);
      if (command !== undefined) output.args.command = command;
    },
    "tool.execute.after": async (input) => void calls.delete(input.sessionID + input.callID),
    dispose: async () => void (await Promise.all([...sessions].map(endSession))),
    event: async ({ event }) => {
      if (event.type === "session.deleted") await endSession(event.properties.info?.id);
      if (event.type !== "permission.asked") return;
      const { id, sessionID, tool } = event.properties;
      // On any error, OpenCode's own prompt remains open.
      const payload = { ...event, ...calls.get(sessionID + tool?.callID), directory };
      const { behavior } = await runHook(payload).catch(() => ({}));
      if (behavior !== "allow" && behavior !== "deny") return;
      const body = { response: behavior === "allow" ? "once" : "reject" };
      await client.postSessionIdPermissionsPermissionId({ path: { id: sessionID, permissionID: id }, body });
    },
  };
};
`;
}
