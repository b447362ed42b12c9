// The commands that a project's manifests imply, and the rules that do not depend on the project.
import { splitOnWhitespace } from "../../../programs/argument.ts";
import type { ReadFile } from "../../../shell/tasks/definition.ts";
import { getValueAt, parseJson } from "../../../text/json.ts";

const splitCommands = (text: string) => text.split(",").map((command) => command.trim());

/** Destructive uses of these commands still prompt, because a wildcard rule does not approve data loss. */
export const GIT_COMMANDS = splitCommands(
  "git add, git commit, git switch, git checkout -b, git branch, git stash, git merge, git mv, git restore --staged",
);

/** Relative to the home directory. `.npmrc` is omitted, because `npm install` must read it. */
export const CREDENTIAL_STORES = splitOnWhitespace(`
  .ssh/** .gnupg/** .aws/** .azure/** .config/gcloud/** .oci/** .kube/config .docker/config.json .config/gh/hosts.yml
  .git-credentials .netrc .pgpass .pypirc .cargo/credentials* .gem/credentials .vault-token .terraform.d/credentials*
  .password-store/** .local/share/keyrings/** Library/Keychains/**
`);

const CARGO_COMMANDS = splitCommands(
  "cargo build, cargo check, cargo test, cargo clippy, cargo fmt, cargo doc, cargo bench, cargo nextest run",
);
const GO_COMMANDS = splitCommands("go build, go test, go vet, go fmt, gofmt, goimports, golangci-lint run");
const PYTHON_COMMANDS = splitCommands(
  `pytest, ruff check, ruff format, black, isort, flake8, pylint, mypy, pyright, ty check, pre-commit run,
  coverage run -m pytest, coverage report`,
);
const PYTHON_FILES = splitOnWhitespace("pyproject.toml setup.cfg tox.ini requirements.txt requirements-dev.txt");
const LAUNCHERS_BY_PACKAGE_MANAGER: Record<string, string[]> = {
  pnpm: ["pnpm exec", "pnpm"],
  yarn: ["yarn"],
  bun: ["bunx"],
};
const NODE_PROGRAMS_BY_PACKAGE = {
  typescript: "tsc",
  vitest: "vitest",
  jest: "jest",
  mocha: "mocha",
  eslint: "eslint",
  oxlint: "oxlint",
  prettier: "prettier",
  "@biomejs/biome": "biome",
  "@playwright/test": "playwright test",
};

/** Returns the programs that run a command in the project's Python environment. */
export function listPythonManagers(readFile: ReadFile): string[] {
  const pyproject = readFile("pyproject.toml");
  return ["uv", "poetry", "pdm"].filter((name) => pyproject.includes(`[tool.${name}`) || readFile(`${name}.lock`));
}

function listPythonCommands(readFile: ReadFile): string[] {
  const text = PYTHON_FILES.map(readFile).join("");
  if (!text) return [];
  const managers = listPythonManagers(readFile);
  const isUsed = (command: string) =>
    command === "pytest" || new RegExp(`\\b${splitOnWhitespace(command)[0]}\\b`).test(text);
  const commands = PYTHON_COMMANDS.filter(isUsed);
  return [
    ...commands,
    ...["python", "python3"].flatMap((python) => [`${python} -m unittest`, `${python} -m build`]),
    ...managers.flatMap((manager) => [
      `${manager} build`,
      ...[...commands, "python -m pytest"].map((command) => `${manager} run ${command}`),
    ]),
    ...(text.includes("[tool.hatch") ? ["hatch build", "hatch test", "hatch fmt"] : []),
  ];
}

function listNodeCommands(readFile: ReadFile, packageManager: string): string[] {
  const manifest = parseJson(readFile("package.json"));
  const launchers = ["npx", ...(LAUNCHERS_BY_PACKAGE_MANAGER[packageManager] ?? [])];
  return Object.entries(NODE_PROGRAMS_BY_PACKAGE)
    .filter(([name]) => ["dependencies", "devDependencies"].some((key) => getValueAt(manifest, key, name)))
    .flatMap(([, program]) => launchers.map((launcher) => `${launcher} ${program}`));
}

/** Maps each manifest's name to the commands that build, test, lint and format with its toolchain. */
export function listToolchainCommands(readFile: ReadFile, packageManager: string): Record<string, string[]> {
  return {
    "package.json": listNodeCommands(readFile, packageManager),
    [PYTHON_FILES.find(readFile) ?? "pyproject.toml"]: listPythonCommands(readFile),
    "Cargo.toml": readFile("Cargo.toml") ? CARGO_COMMANDS : [],
    "go.mod": readFile("go.mod") || readFile("go.work") ? GO_COMMANDS : [],
  };
}
