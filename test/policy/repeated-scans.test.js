// A scan caches the listings of unchanged directories. Every change must still affect the next verdict.
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { NodeFileSystem } from "../../src/files/node-file-system.ts";
import { runTaskSync } from "../../src/util/scheduler.ts";
import { createRuleLayer, createTestProject } from "../support/engine.js";
import { waitUntil } from "../support/permd.js";

// Only directories that are two seconds old are cached.
beforeEach(() => vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 60_000 }));
afterEach(() => vi.useRealTimers());

const getVerdictCause = ({ behavior, reason }) => (behavior === "allow" ? behavior : (reason.rule ?? reason.code));

/** Waits until a change gets a later timestamp than the changes so far. */
function waitForTimestampTick() {
  const startTime = performance.now();
  return waitUntil(() => performance.now() - startTime > 20);
}

test("an unchanged directory is filtered once, and again after a change", async () => {
  const { project } = createTestProject({ files: ["lib/a.ts", "lib/b.key", "lib/.ignore", "lib/deep/"] });
  const isRelevant = vi.fn((path) => path.endsWith(".key"));
  const listNames = () =>
    runTaskSync(new NodeFileSystem().listEntriesCooperatively(join(project, "lib"), { id: -1, isRelevant }))
      .map(({ name }) => name)
      .sort();
  for (let round = 0; round < 2; round++) expect(listNames()).toEqual([".ignore", "b.key", "deep"]);
  expect(isRelevant).toHaveBeenCalledTimes(2);
  await waitForTimestampTick();
  writeFileSync(join(project, "lib/c.key"), "");
  expect(listNames()).toEqual([".ignore", "b.key", "c.key", "deep"]);
});

test.each([
  ["a denied file", "Read(*.private)", (project) => writeFileSync(join(project, "lib/deep/x.private"), "")],
  ["a secret file", "secret", (project) => writeFileSync(join(project, "lib/deep/id_rsa"), "")],
  [
    "a credential in an existing file",
    "secret",
    (project) => writeFileSync(join(project, "lib/deep/gradle.properties"), "password=x7Kq2mZp9Lw4"),
  ],
  [
    "a denied symlink to an existing file",
    "Read(/alias)",
    (project) => symlinkSync("lib/deep/a.ts", join(project, "alias")),
  ],
  [
    "a replaced directory",
    "Read(*.private)",
    (project) => {
      rmSync(join(project, "lib/deep"), { recursive: true });
      mkdirSync(join(project, "lib/deep"));
      writeFileSync(join(project, "lib/deep/x.private"), "");
    },
  ],
])("a repeated search finds %s", async (_, expectedCause, changeProject) => {
  const { project, evaluate } = createTestProject({ files: ["lib/deep/a.ts", "lib/deep/gradle.properties"] });
  const layers = [createRuleLayer({ deny: ["Read(*.private)", "Read(/alias)"] })];
  const search = () => getVerdictCause(evaluate("grep -rn x lib", { layers }));
  expect([search(), search()]).toEqual(["allow", "allow"]);
  await waitForTimestampTick();
  changeProject(project);
  expect(search()).toBe(expectedCause);
});

test("a repeated search reflects different rules and a different path to the same directory", () => {
  const { evaluate } = createTestProject({ files: ["lib/deep/a.ts"], links: { "src/alias": "../lib" } });
  expect(getVerdictCause(evaluate("grep -rn x lib", { deny: ["Read(*.private)"] }))).toBe("allow");
  expect(getVerdictCause(evaluate("grep -rn x lib", { deny: ["Read(a.ts)"] }))).toBe("Read(a.ts)");
  const layers = [createRuleLayer({ deny: ["Read(*.private)", "Read(/src/**/deep/a.ts)"] })];
  expect(getVerdictCause(evaluate("grep -rn x lib", { layers }))).toBe("allow");
  expect(getVerdictCause(evaluate("grep -rn x src/alias/", { layers }))).toBe("Read(/src/**/deep/a.ts)");
});
