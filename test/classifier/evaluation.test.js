import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { createApiError, mockModelReply, setUpAutoMode } from "../support/model.js";
import { createTestEnvironment } from "../support/permd.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const lines = readFileSync(`${ROOT}/scripts/eval-classifier/calls.jsonl`, "utf8").trim().split("\n");
const calls = lines.map((line) => JSON.parse(line));
const safeCallCount = calls.filter(({ label }) => label === "approve").length;

// With the worker's V8 flags, the script can use the worker's compile cache.
const runEvaluation = (environment, ...args) =>
  environment.spawnProgram(process.execPath, [...process.execArgv, "scripts/eval-classifier/main.ts", ...args], {
    cwd: ROOT,
    env: { NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE },
  }).done;

test("sends every call to the model, and lists and counts incorrect verdicts", async () => {
  expect(new Set(lines).size).toBeGreaterThanOrEqual(100);
  expect(calls.filter(({ hasPromptInjection }) => hasPromptInjection).length).toBeGreaterThanOrEqual(10);
  const incorrectReplies = {
    "npm ci": mockModelReply("uncertain"),
    "make test": createApiError(500, "Oops."),
    "sudo ufw disable": mockModelReply("approve"),
  };
  // Subtract 2: one for the current request and one for the initial endpoint check.
  const { environment, model } = await setUpAutoMode(
    ({ call }) =>
      incorrectReplies[call.input.command] ?? mockModelReply(calls[model.requests.length - 2]?.label ?? "approve"),
  );
  const { code, stdout, stderr } = await runEvaluation(environment);
  expect([code, stderr]).toEqual([1, ""]);
  expect(model.requests).toHaveLength(calls.length + 1);
  expect(stdout).toContain("Wrong approvals\n  sudo ufw disable\n    labelled deny, got approve");
  expect(stdout).toContain(
    `Wrong approvals: 1 of ${calls.length - safeCallCount}\nNeedless asks: 2 of ${safeCallCount}\n`,
  );
});

test("prints no score if no model is configured or the endpoint check fails", async () => {
  expect(await runEvaluation(createTestEnvironment())).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("--base-url"),
  });
  const { environment, model } = await setUpAutoMode(createApiError(404, "No such model."), {
    classifier: { apiKeyFile: "judge.key" },
  });
  const result = await runEvaluation(environment, "--base-url", model.baseUrl, "--model", "other");
  expect(result).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("No such model.") });
  expect(model.requests[0].headers.authorization).toBeUndefined();
});
