// Reading refs and reflogs. Real git wrote the reftables and the expected listings: see fixtures/reftable/generate.sh.
import { cpSync, readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { RefStore } from "../../src/files/git/refs.ts";
import { NodeFileSystem } from "../../src/files/node-file-system.ts";
import { createTestProject } from "../support/engine.js";

const FIXTURES_DIRECTORY = join(import.meta.dirname, "../fixtures/reftable");
const readLines = (path) => readFileSync(join(FIXTURES_DIRECTORY, path), "utf8").trim().split("\n");
const openRefs = (project) => new RefStore(new NodeFileSystem(), join(project, ".git"));

/** The checked-out branch is `release`. */
function createReftableProject(objectFormat = "sha1") {
  const testProject = createTestProject({
    contents: {
      ".git/HEAD": "ref: refs/heads/.invalid\n",
      ".git/config": `[extensions]\n\tobjectformat = ${objectFormat}\n\trefstorage = reftable\n`,
    },
  });
  const tableDirectory = join(testProject.project, ".git/reftable");
  cpSync(join(FIXTURES_DIRECTORY, objectFormat, "reftable"), tableDirectory, { recursive: true });
  const getPushBehavior = (deniedBranch) =>
    testProject.evaluate("git push origin HEAD", { allow: ["Bash"], deny: [`Bash(git push origin ${deniedBranch})`] })
      .behavior;
  return { ...testProject, tableDirectory, getPushBehavior };
}

test.each(["sha1", "sha256"])("a %s reftable gives the refs and reflogs that git lists", (objectFormat) => {
  const refs = openRefs(createReftableProject(objectFormat).project);
  const listedRefs = refs.listRefs("refs").map((ref) => `${ref} ${refs.resolveRef(ref)}`);
  expect(listedRefs.sort()).toEqual(readLines(`${objectFormat}/refs.txt`).sort());
  expect(
    ["HEAD", "refs/stash"].flatMap((ref) => refs.readReflog(ref).map(({ id, message }) => `${ref} ${id} ${message}`)),
  ).toEqual(readLines(`${objectFormat}/reflogs.txt`));
  expect([refs.readSymbolicRef("HEAD"), refs.isComplete]).toEqual(["refs/heads/release", true]);
});

test("a rule on a pushed branch applies to the current branch of a reftable repository", () => {
  expect(["release", "main"].map(createReftableProject().getPushBehavior)).toEqual(["deny", "allow"]);
});

test("the ref format may be set on the line of its section header", () => {
  const { project } = createReftableProject();
  writeFileSync(join(project, ".git/config"), "[extensions] refStorage = reftable\n");
  expect(openRefs(project).readSymbolicRef("HEAD")).toBe("refs/heads/release");
});

test("the refs are incomplete if a reftable is truncated", () => {
  const { project, tableDirectory } = createReftableProject();
  const tablePath = join(tableDirectory, readdirSync(tableDirectory)[0]);
  for (const size of [3000, 100, 10, 0]) {
    truncateSync(tablePath, size);
    expect(openRefs(project).isComplete, `${size} bytes`).toBe(false);
  }
});

test("packed refs and reflogs of several megabytes are read", () => {
  const id = "a".repeat(40);
  const createLines = (formatLine) => Array.from({ length: 25_000 }, (_, index) => `${formatLine(index)}\n`).join("");
  const { project } = createTestProject({
    contents: {
      ".git/packed-refs": createLines((index) => `${id} refs/tags/v${index}`),
      ".git/logs/HEAD": createLines((index) => `${id} ${id} a <a@a.test> 0 +0000\tcommit: ${index}`),
    },
  });
  const refs = openRefs(project);
  expect(refs.resolveRef("refs/tags/v24999")).toBe(id);
  expect([refs.readReflog("HEAD")[0], refs.isComplete]).toEqual([{ id, message: "commit: 24999" }, true]);
});
