import { globSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { generateWarmUpCommands } from "../../src/daemon/warm-up/commands.ts";
import { createTestProject } from "../support/engine.js";
import { createTestEnvironment, waitUntil } from "../support/permd.js";

test("the warm-up's commands vary, can be parsed, and access nothing outside the home directory", () => {
  const { project, evaluate } = createTestProject();
  const commands = new Set(generateWarmUpCommands(project).take(1640));
  expect(commands.size).toBeGreaterThan(1300);
  const findings = [...commands].flatMap((command) => evaluate(command).findings);
  const paths = findings.filter(({ kind }) => kind === "read" || kind === "write").map(({ subject }) => subject);
  expect(paths.filter((path) => path.startsWith("/") && !path.startsWith(join(project, "..")))).toEqual([]);
  expect(findings.filter(({ reason }) => /internal-error|unparse|limit/.test(reason.code))).toEqual([]);
});

test("the warm-up leaves no session, log entry or temporary file", async () => {
  const environment = createTestEnvironment({ PERMD_WARM_UP: undefined });
  const temporaryDirectory = join(environment.root, "tmp");
  mkdirSync(temporaryDirectory);
  const daemon = environment.start(["serve"], { env: { TMPDIR: temporaryDirectory } });
  await waitUntil(() => globSync("*/.permd/log/audit.jsonl", { cwd: temporaryDirectory }).length > 0);
  const client = await environment.connectClient();
  expect(await client.request("listSessions", {})).toEqual({ sessions: [] });
  daemon.kill();
  expect((await daemon.done).code).toBe(0);
  expect(globSync(environment.auditFile)).toEqual([]);
  expect(readdirSync(temporaryDirectory)).toEqual([]);
});
