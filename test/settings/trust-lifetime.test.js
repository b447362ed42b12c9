import fs from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { allowsAnyCode } from "../../src/settings/broad-rules.ts";
import { createBashCall } from "../support/permd.js";
import {
  checkBehavior,
  getSessionInfo,
  PROJECT_SETTINGS_PATH,
  runGit,
  saveAllowRule,
  setTrust,
} from "../support/settings.js";
import { createSharedEnvironment } from "../support/shared-environment.js";

const writeAllowRules = (environment, ...allow) => environment.write(PROJECT_SETTINGS_PATH, { permissions: { allow } });
const checkCommands = (session, ...commands) =>
  Promise.all(commands.map((command) => checkBehavior(session, createBashCall(command))));

function recreateProject(environment, ...allow) {
  fs.rmSync(environment.project, { recursive: true });
  writeAllowRules(environment, ...allow);
  runGit(environment, "init", "-q");
}

/** Rewrites the project's trust record in the format of 0.2.0. */
function writeLegacyRecord(environment) {
  const directory = join(environment.home, ".permd/trust");
  const record = { version: 1, project: environment.project, trusted: true, reviewed: [], saved: [] };
  fs.writeFileSync(join(directory, fs.readdirSync(directory)[0]), JSON.stringify(record));
}

it("a new project at the same path inherits neither trust nor saved grants", async () => {
  const environment = createSharedEnvironment();
  recreateProject(environment, "Bash(make *)");
  const session = await environment.createSession();
  await setTrust(environment, true);
  await saveAllowRule(session, "Bash(just *)");
  expect(await checkCommands(session, "make", "just a")).toEqual(["allow", "allow"]);
  recreateProject(environment, "Bash(make *)", "Bash(just *)");
  expect(await checkCommands(session, "make", "just a")).toEqual(["ask", "ask"]);
  expect(JSON.stringify((await getSessionInfo(session)).warnings)).toContain("created anew");
  await saveAllowRule(session, "Bash(rake *)");
  expect(await checkCommands(session, "make", "rake a")).toEqual(["ask", "allow"]);
  await setTrust(environment, true);
  expect(await checkCommands(session, "make")).toEqual(["allow"]);
});

it("trust survives git init, but not a clone into the same directory", async () => {
  const environment = createSharedEnvironment();
  const removeEntry = (name) => fs.rmSync(join(environment.project, name), { recursive: true, force: true });
  removeEntry(".git");
  writeAllowRules(environment, "Bash(make *)");
  const session = await environment.createSession();
  await setTrust(environment, true);
  runGit(environment, "init", "-q");
  runGit(environment, "add", "-A");
  runGit(environment, "commit", "-qm", "first");
  expect(await checkCommands(session, "make")).toEqual(["allow"]);
  runGit(environment, "clone", "-q", ".", "../origin");
  fs.readdirSync(environment.project).forEach(removeEntry);
  runGit(environment, "clone", "-q", "../origin", ".");
  expect(await checkCommands(session, "make")).toEqual(["ask"]);
});

it("a new rule that allows arbitrary code requires trust again", async () => {
  const environment = createSharedEnvironment();
  const session = await environment.createSession();
  await setTrust(environment, true);
  writeAllowRules(environment, "Bash(make *)", "Bash(bash *)");
  expect(await checkCommands(session, "make", "bash a.sh")).toEqual(["allow", "ask"]);
  await setTrust(environment, true);
  expect(await checkCommands(session, "bash a.sh")).toEqual(["allow"]);
});

it("a record of 0.2.0 covers the project and the rules that existed when it was written", async () => {
  const environment = createSharedEnvironment();
  writeAllowRules(environment, "Bash(make *)", "Bash(bash *)");
  const session = await environment.createSession();
  await setTrust(environment, true);
  writeLegacyRecord(environment);
  expect(await checkCommands(session, "make", "bash a.sh")).toEqual(["allow", "allow"]);
  await saveAllowRule(session, "Bash(just *)");
  expect(await checkCommands(session, "bash a.sh")).toEqual(["allow"]);
  writeLegacyRecord(environment);
  // File timestamps advance once per clock tick.
  await new Promise((resolve) => setTimeout(resolve, 20));
  writeAllowRules(environment, "Bash(make *)", "Bash(python *)");
  expect(await checkCommands(session, "make", "python a.py")).toEqual(["allow", "ask"]);
  recreateProject(environment, "Bash(make *)");
  expect(await checkCommands(session, "make")).toEqual(["ask"]);
});

it("recognizes the rules that allow arbitrary code", () => {
  const broad =
    "bash:*|/bin/sh -c *|python3*|ba*|npx -y *|uv run python *|sudo bash -c *|timeout 5 node *|bash -euo pipefail -c *|env *|docker exec *".split(
      "|",
    );
  const narrow =
    "bash a.sh|bash scripts/a.sh *|python -m pytest *|uv run pytest *|npm test *|./scripts/*|timeout 5 make *|node --test *".split(
      "|",
    );
  expect([...broad, ...narrow].filter((specifier) => allowsAnyCode(`Bash(${specifier})`))).toEqual(broad);
});
