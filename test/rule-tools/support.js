import { createBashCall } from "../support/permd.js";

/** Runs permd with `--json`, and returns the parsed output with `code` and `stderr`. */
export async function runJsonCommand(environment, args, options) {
  const { code, stdout, stderr } = await environment.runInProcess([...args, "--json"], options);
  return { code, stderr, ...JSON.parse(stdout) };
}

/** Checks `commands` sequentially in `session`, so that the audit log records them in order. */
export async function checkCommands(session, ...commands) {
  const results = [];
  for (const command of commands) results.push(await session.check(createBashCall(command)));
  return results;
}

export const readPermissions = (environment, path) => JSON.parse(environment.read(path)).permissions;
