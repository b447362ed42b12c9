// The small git project in which the warm-up's commands are evaluated.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Params } from "../../../protocol/methods.ts";

const PERMISSIONS = {
  allow: [
    "Bash(npm test *)",
    "Bash(npm run *)",
    "Bash(git add *)",
    "Bash(git commit *)",
    "Bash(make *)",
    "Bash(yarn test)",
  ],
  deny: ["Bash(sudo *)", "Bash(git push --force *)"],
};
const RESTRICTIONS = { deny: ["Read(.env)", "Edit(~/.ssh/**)"], ask: ["Bash(git push *)"] };

const PROJECT_FILES = {
  ".git/HEAD": "ref: refs/heads/main\n",
  ".git/config": "[core]\n\tbare = false\n",
  ".git/objects/info/packs": "",
  ".git/refs/heads/main": `${"1".repeat(40)}\n`,
  ".permd/settings.json": JSON.stringify({ permissions: PERMISSIONS }),
  "package.json": JSON.stringify({ scripts: { test: "vitest run", build: "tsc" } }),
  "README.md": "",
  "src/a.ts": "",
  "src/lib/b.ts": "",
};

/** Returns the project's directory. */
export function createWarmUpProject(home: string): string {
  const project = join(home, "project");
  for (const [name, text] of Object.entries(PROJECT_FILES)) {
    mkdirSync(dirname(join(project, name)), { recursive: true });
    writeFileSync(join(project, name), text);
  }
  return project;
}

/** Every second session has path and ask rules, which exercise other branches of the engine. */
export function createSessionParams(cwd: string, sessionIndex: number): Params<"createSession"> {
  return { cwd, mode: "default", trusted: true, ...(sessionIndex % 2 === 1 && RESTRICTIONS) };
}
