// Plain commands that a command is equivalent to: `pnpm test` for `pnpm --filter web test`, and `pytest` for
// `python -m pytest` or `.venv/bin/pytest`. Allow rules match them only if `usesOnlyWorkingDirectories` is true.
import type { RunEffect } from "../effects/effects.ts";
import { type Argument, UNKNOWN_TEXT } from "../effects/invocation.ts";
import { getDirname, joinPath } from "../files/lexical-paths.ts";
import { findWorkspace } from "../shell/package-manifests.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import { isInWorkingDirectories } from "./working-directories.ts";

/** Only known tools: an agent could otherwise create `ls.py`, and run it under a rule for `ls`. */
const PYTHON_TOOLS = new Set(
  `alembic autopep8 bandit basedpyright behave black celery codespell coverage django-admin fastapi flake8 flask gunicorn hatch
  invoke ipython isort jupyter maturin mkdocs mypy nox pdm pip pip3 pip-audit pip-compile pipenv pipx playwright poetry pre-commit
  py.test pycodestyle pydocstyle pyflakes pylint pyrefly pyright pytest ruff sphinx-build streamlit tox twine ty unittest uv uvicorn
  vulture yamllint yapf`.split(/\s+/),
);
const PYTHON = /^(?:\/usr\/bin\/)?python(?:\d(?:\.\d+)?)?$/;
const PYTHON_RUNNER = /^(?:uv|poetry|pipenv|pdm|hatch|rye|pixi)$/;
/** A warning category with a dot is excluded, because Python imports its module. */
const HARMLESS_PYTHON_FLAG =
  /^-(?:[uBqIEsPb]+|W(?:error|ignore|default)(?:::\w+)?|X(?:dev|utf8|faulthandler|importtime))$/;
const LOCAL_MODULE_SUFFIXES = [".py", ".pyc", "/__init__.py", "/__main__.py"];
const VIRTUAL_ENVIRONMENT_PROGRAM = /^((?:.*\/)?\.?venv[\w.-]*\/bin)\/([^/]+)$/;
const WORKSPACE_MANAGER = /^(?:npm|pnpm|yarn|yarnpkg|bun|turbo)$/;
const SELECTOR_FLAG = /filter|workspace|recursive|^-F$/;
const NO_COMMANDS: readonly Argument[][] = [];

function removeVirtualEnvironment(words: Argument[]): Argument[] | undefined {
  const [program] = words;
  const name = program?.kind === "known" ? VIRTUAL_ENVIRONMENT_PROGRAM.exec(program.text)?.[2] : undefined;
  return program && name && (PYTHON_TOOLS.has(name) || PYTHON.test(name))
    ? words.with(0, { kind: "known", text: name, span: program.span })
    : undefined;
}

/** Returns the index of the first word from `start` that is neither a harmless Python flag nor its value. */
function skipPythonFlags(words: Argument[], start: number): number {
  for (let index = start; ;) {
    const flag = words[index]?.text ?? "";
    const hasSeparateValue = flag === "-W" || flag === "-X";
    if (!HARMLESS_PYTHON_FLAG.test(hasSeparateValue ? flag + (words[index + 1]?.text ?? "") : flag)) return index;
    index += hasSeparateValue ? 2 : 1;
  }
}

/** Removes `python -m`, also after a runner: `uv run python -m pytest` and `uv run -m pytest` give `uv run pytest`. */
function removePythonLauncher(words: Argument[]): { words: Argument[]; module: string } | undefined {
  const start = words[1]?.text === "run" && PYTHON_RUNNER.test(words[0]?.text ?? "") ? 2 : 0;
  const isPython = PYTHON.test(words[start]?.text ?? "");
  if (!isPython && !(start > 0 && words[0]?.text === "uv")) return undefined;
  const flagIndex = isPython ? skipPythonFlags(words, start + 1) : start;
  const flag = words[flagIndex];
  if (flag?.kind !== "known" || !flag.text.startsWith("-m")) return undefined;
  const isAttached = flag.text !== "-m";
  const module = isAttached ? { ...flag, text: flag.text.slice(2) } : words[flagIndex + 1];
  if (module?.kind !== "known" || !PYTHON_TOOLS.has(module.text)) return undefined;
  return { words: words.toSpliced(start, flagIndex + (isAttached ? 1 : 2) - start, module), module: module.text };
}

/** Each result reuses the arguments of `run`, except for a program name that it shortens. */
export function listEquivalentCommands({ words, invocation }: RunEffect): readonly Argument[][] {
  if (invocation.category !== "needsRule") return NO_COMMANDS;
  const wordsWithoutFlags = invocation.wordsWithoutWorkspaceFlags;
  const wordsWithoutPath = removeVirtualEnvironment(words);
  const commands = [
    wordsWithoutFlags,
    wordsWithoutPath,
    removePythonLauncher(wordsWithoutPath ?? wordsWithoutFlags ?? words)?.words,
  ];
  return commands.filter((command) => command !== undefined);
}

/** Removes pnpm's selector syntax, as in `!...^name{path}[ref]...`. */
function getSelectorPath(selector: string): string {
  return /\{(.*)\}/s.exec(selector)?.[1] ?? selector.replace(/^!?(?:\.{3}\^?)?|(?:\[.*\])?(?:\^?\.{3})?$/gs, "");
}

/** Whether the directory, workspace and virtual environment that `run` uses are all in the working directories. */
export function usesOnlyWorkingDirectories(run: RunEffect, { snapshot, fileSystem }: EvaluationContext): boolean {
  const { words, location, invocation } = run;
  const isAllowedPath = (path: string) => isInWorkingDirectories(path, snapshot, fileSystem);
  const binDirectory = VIRTUAL_ENVIRONMENT_PROGRAM.exec(words[0]?.text ?? "")?.[1];
  const module = removePythonLauncher(
    removeVirtualEnvironment(words) ?? invocation.wordsWithoutWorkspaceFlags ?? words,
  )?.module;
  const selectsPackages =
    WORKSPACE_MANAGER.test(invocation.canonical.path[0] ?? "") &&
    (/^workspaces?$/.test(invocation.canonical.path[1] ?? "") ||
      invocation.canonical.flags.some(({ name }) => SELECTOR_FLAG.test(name)));
  // A selector may be a path, and pnpm accepts a path outside the workspace.
  const selectorPaths = invocation.canonical.flags.flatMap(({ name, value }) =>
    value !== undefined && SELECTOR_FLAG.test(name) ? getSelectorPath(value) : [],
  );
  const selectsOnlyAllowedPaths = (directory: string) => {
    const { root = directory, patterns = [] } = findWorkspace(directory, fileSystem) ?? {};
    const resolvesToAllowedPath = (path: string, base: string) =>
      !path.includes(UNKNOWN_TEXT) && isAllowedPath(fileSystem.resolveRealPath(path, base));
    return (
      ["", ...patterns].every((pattern) => resolvesToAllowedPath(pattern, root)) &&
      selectorPaths.every((path) => resolvesToAllowedPath(path, directory))
    );
  };
  return (
    location?.isKnown === true &&
    location.directories.every((lexicalDirectory) => {
      const directory = fileSystem.resolveRealPath("", lexicalDirectory);
      // `python -m` prefers a module in the working directory to the installed tool.
      const isShadowed =
        module !== undefined &&
        LOCAL_MODULE_SUFFIXES.some((suffix) => fileSystem.getType(joinPath(directory, module + suffix)));
      return (
        isAllowedPath(directory) &&
        !isShadowed &&
        (binDirectory === undefined ||
          isAllowedPath(getDirname(fileSystem.resolveRealPath(binDirectory, directory)))) &&
        (!selectsPackages || selectsOnlyAllowedPaths(directory))
      );
    })
  );
}
