// Runs the policy engine in process, on a real temporary project.
import { createEmptySnapshot } from "../../scripts/support/snapshot.ts";
import { NodeFileSystem } from "../../src/files/node-file-system.ts";
import { evaluateCallSync, loadEngine } from "../../src/policy/decide.ts";
import { RuleSet } from "../../src/rules/rule-set.ts";
import { rejectUnknownOptions } from "./options.js";
import { createTemporaryDirectory } from "./temporary-directories.js";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

await loadEngine();

// Read from the interface, so that a renamed field cannot stay accepted here.
const OPTIONAL_SNAPSHOT_FIELDS = ["snapshot.ts", "guarded-paths.ts"].flatMap(
  (name) =>
    readFileSync(new URL(`../../src/policy/${name}`, import.meta.url), "utf8").match(/(?<=^ {2})\w+(?=\?:)/gm) ?? [],
);

export const STANDARD_FILES =
  "a.txt b.txt file.json package.json README.md src/index.ts docs/guide.md scripts/build.js .git/objects/ .git/refs/ ../outside/notes.txt ../home/".split(
    " ",
  );

export function createRuleLayer({ allow = [], ask = [], deny = [] }) {
  const entries = Object.entries({ allow, ask, deny }).flatMap(([behavior, texts]) =>
    texts.map((text) => ({ text, behavior, source: { scope: "session" } })),
  );
  return { rules: new RuleSet(entries) };
}

/**
 * Creates a git project with a few files, next to `../home` and `../outside`. `evaluate` takes a command or a tool
 * call, then an object of rules (`allow`, `ask`, `deny`) and snapshot fields.
 */
export function createTestProject({ files = [], contents = {}, links = {}, ...unknownOptions } = {}) {
  rejectUnknownOptions(unknownOptions);
  const root = createTemporaryDirectory();
  const [project, home, outside] = ["project", "home", "outside"].map((name) => join(root, name));
  const preparePath = (path) => {
    mkdirSync(path.endsWith("/") ? resolve(project, path) : dirname(resolve(project, path)), { recursive: true });
    return resolve(project, path);
  };
  const texts = {
    ...Object.fromEntries([...STANDARD_FILES, ...files].map((path) => [path, "text\n"])),
    ".git/HEAD": "ref: refs/heads/main\n",
    ...contents,
  };
  for (const [path, text] of Object.entries(texts)) {
    const file = preparePath(path);
    if (!path.endsWith("/")) writeFileSync(file, text);
  }
  for (const [path, target] of Object.entries(links)) symlinkSync(target, preparePath(path));

  const createSnapshot = ({ allow, ask, deny, ...fields } = {}) => {
    const snapshot = {
      ...createEmptySnapshot({ project, home }),
      layers: [createRuleLayer({ allow, ask, deny })],
      permdOwnedPaths: [join(project, ".permd/settings.json"), join(home, ".permd")],
    };
    rejectUnknownOptions(fields, [...Object.keys(snapshot), ...OPTIONAL_SNAPSHOT_FIELDS]);
    return { ...snapshot, ...fields };
  };
  const evaluate = (call, settings, fileSystem = new NodeFileSystem()) =>
    evaluateCallSync(
      typeof call === "string" ? { toolName: "Bash", input: { command: call } } : call,
      createSnapshot(settings),
      fileSystem,
    );
  return { project, home, outside, createSnapshot, evaluate };
}
