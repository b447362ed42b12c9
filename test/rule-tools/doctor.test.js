import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createApiError, mockModelReply, setUpAutoMode } from "../support/model.js";
import { createTestEnvironment } from "../support/permd.js";
import { LOCAL_SETTINGS_PATH, PROJECT_SETTINGS_PATH, USER_SETTINGS_PATH } from "../support/settings.js";
import { createSharedEnvironment } from "../support/shared-environment.js";
import { runJsonCommand } from "./support.js";

/** Sets PATH so that no agent installed on this machine is found. */
const createEnvironmentWithoutAgents = (createEnvironment = createTestEnvironment) =>
  createEnvironment({ PATH: "/nowhere" });

async function getDoctorProblems(environment) {
  const { code, checks } = await runJsonCommand(environment, ["doctor"]);
  const failedChecks = checks.filter(({ status }) => status !== "ok");
  expect(failedChecks.filter(({ fix }) => !fix)).toEqual([]);
  return [code, ...failedChecks.map(({ status, topic }) => `${status} ${topic}`)];
}

test("a fresh set-up is healthy", async () => {
  expect(await getDoctorProblems(createEnvironmentWithoutAgents())).toEqual([0]);
});

test("each settings, trust and rule problem is reported with a fix", async () => {
  const environment = createEnvironmentWithoutAgents(createSharedEnvironment);
  environment.write(USER_SETTINGS_PATH, { tools: { exclude: ["Bash"] } });
  environment.write(PROJECT_SETTINGS_PATH, { permissions: { allow: ["Bash"] } });
  expect(await getDoctorProblems(environment)).toEqual([0, "warn settings", "warn trust", "warn rules"]);
  environment.write(LOCAL_SETTINGS_PATH, "{,");
  expect(await getDoctorProblems(environment)).toEqual([
    1,
    "fail settings",
    "warn settings",
    "warn trust",
    "warn rules",
  ]);
});

test("an agent without its hook or a call through it is a warning, and a broken hook a failure", async () => {
  const environment = createEnvironmentWithoutAgents();
  environment.write("../home/.claude/settings.json", {});
  expect(await getDoctorProblems(environment)).toEqual([0, "warn hooks"]);
  await environment.runInProcess(["install", "claude"]);
  expect(await getDoctorProblems(environment)).toEqual([0, "warn hooks"]);
  const call = { hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: "ls" } };
  await environment.run(["hook", "claude"], { input: JSON.stringify(call) });
  expect(await getDoctorProblems(environment)).toEqual([0]);
  rmSync(join(environment.home, ".permd/hooks"), { recursive: true });
  expect(await getDoctorProblems(environment)).toEqual([1, "fail hooks"]);
});

test("a daemon that cannot start is reported, not thrown", async () => {
  const environment = createEnvironmentWithoutAgents();
  environment.write(environment.socket, "not a socket");
  expect(await getDoctorProblems(environment)).toEqual([1, "fail daemon"]);
});

test("tests the classifier's endpoint, and fails on a rejected API key", async () => {
  const { environment, model } = await setUpAutoMode(mockModelReply("approve"), { env: { PATH: "/nowhere" } });
  expect([await getDoctorProblems(environment), model.requests.length]).toEqual([[0], 1]);
  model.answer = createApiError(401, "Incorrect API key provided.");
  expect(await getDoctorProblems(environment)).toEqual([1, "fail classifier"]);
});
