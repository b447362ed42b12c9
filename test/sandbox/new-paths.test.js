// Protected paths that appear while a command runs.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { waitUntil } from "../support/permd.js";
import { createSandboxEnvironment } from "./support.js";

test("settings that a background job creates are quarantined while it runs", async () => {
  const { runUnseen, project, write } = await createSandboxEnvironment();
  await runUnseen(
    "(until [ -e start ]; do sleep 0.1; done; echo {} > .mcp.json; touch written; sleep 100) >/dev/null 2>&1 &",
  );
  write("start", "");
  await waitUntil(() => existsSync(join(project, "written")) && !existsSync(join(project, ".mcp.json")));
  expect(existsSync(join(project, ".mcp.json"))).toBe(false);
});

test("a file that the user creates during a command is kept, and listed with its original path", async () => {
  const { runUnseen, project, write, read, run } = await createSandboxEnvironment();
  const result = runUnseen("touch started; until [ -e done ]; do sleep 0.05; done");
  await waitUntil(() => existsSync(join(project, "started")));
  write(".envrc", "use node\n");
  write("done", "");
  const { stderr } = await result;
  const [, quarantinePath] = /moved to (\S+\.envrc)/.exec(stderr);
  expect([read(quarantinePath), stderr]).toEqual(["use node\n", expect.stringContaining("Tell them")]);
  const { stdout } = await run(["sandbox"]);
  expect(stdout.split("\n").find((line) => line.includes(quarantinePath))).toContain(join(project, ".envrc"));
});

test("a new repository is quarantined only if it can make git run a program", async () => {
  const { runUnseen, project } = await createSandboxEnvironment();
  const changes = {
    plain: "git commit -q --allow-empty -m First",
    hook: "touch .git/hooks/post-checkout",
    pager: "git config core.pager cat",
    include: "git config include.path ../config",
    common: "echo ../other > .git/commondir",
    link: "mv .git other && echo gitdir: other > .git",
  };
  await runUnseen(
    Object.entries(changes)
      .map(([name, change]) => `git init -q ${name} && (cd ${name} && ${change})`)
      .join("\n"),
  );
  expect(Object.keys(changes).filter((name) => existsSync(join(project, name, ".git")))).toEqual(["plain"]);
});
