import { expect, test } from "vitest";
import { createSharedEnvironment } from "../support/shared-environment.js";

const LOCAL_SETTINGS_PATH = ".permd/settings.local.json";

test("rules remove keeps the duplicate of a restriction unless --all is given, and revokes an allow rule", async () => {
  const environment = createSharedEnvironment();
  const duplicates = ["Bash(dd:*)", "Bash(dd *)"];
  environment.write(LOCAL_SETTINGS_PATH, { permissions: { deny: duplicates, ask: duplicates, allow: duplicates } });
  const removeRule = async (...args) =>
    (await environment.runInProcess(["rules", "remove", ...args, "Bash(dd *)"])).stdout;
  expect(await removeRule("deny")).toContain("Its duplicate Bash(dd:*) still applies");
  expect(await removeRule("--all", "ask")).toContain("It had 2 entries");
  expect(await removeRule("allow")).toContain("It had 2 entries");
  expect(JSON.parse(environment.read(LOCAL_SETTINGS_PATH)).permissions).toEqual({
    deny: ["Bash(dd:*)"],
    ask: [],
    allow: [],
  });
});
