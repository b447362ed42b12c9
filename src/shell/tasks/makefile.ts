// Reads the targets of a Makefile and the recipes of a justfile, as text. Neither program is run: both evaluate code
// while they parse. Every branch of a conditional is included.
import { dirname, join } from "node:path";
import { splitOnWhitespace } from "../../programs/argument.ts";
import { quoteShellWord } from "../../text/shell-quote.ts";
import { createWildcardMatcher } from "../../text/wildcard.ts";
import { AnalysisLimitError } from "../analysis-pass.ts";
import { createAlias, type ReadFile, type TaskDefinition } from "./definition.ts";
import { listScriptCommands } from "./embedded-commands.ts";

const MAX_INCLUDED_FILES = 50;
const MAX_MODULES = 50;
const STEPS_PER_TASK = 20;
const MAX_EXPANSION_DEPTH = 16;
/** Per file: the characters that variables expand to, and the comparisons of prerequisites with pattern rules. */
export const MAX_TASK_FILE_STEPS = 1_000_000;

/** Returns a function that counts steps, and throws an AnalysisLimitError above `MAX_TASK_FILE_STEPS`. */
function createStepCounter(): (count: number) => void {
  let totalCount = 0;
  return (count) => {
    totalCount += count;
    if (totalCount > MAX_TASK_FILE_STEPS) throw new AnalysisLimitError("its variables or rules are too large");
  };
}

const splitLines = (text: string) => text.replace(/\\\r?\n\s*/g, " ").split(/\r?\n/);

/** Removes the prefixes of a recipe's line. The prefix `-` ignores the command's failure. */
function toShellText(line: string): string {
  const prefix = /^[\s@+-]*/.exec(line)?.[0] ?? "";
  return line.slice(prefix.length) + (prefix.includes("-") ? " || true" : "");
}

/** Returns the lines of `text`, followed by those of the files that `includePattern` captures. */
function listLinesWithIncludes(text: string, includePattern: RegExp, readFile: ReadFile): string[] {
  const lines = splitLines(text);
  const includedPaths = new Set<string>();
  // The loop also visits the lines that it appends.
  for (const line of lines) {
    for (const path of splitOnWhitespace(includePattern.exec(line)?.[1] ?? "")) {
      if (includedPaths.has(path) || includedPaths.add(path).size > MAX_INCLUDED_FILES) continue;
      for (const includedLine of splitLines(readFile(path))) lines.push(includedLine);
    }
  }
  return lines;
}

/** The returned function replaces references from the inside out, and a function call by its arguments. */
function createMakeExpander(variables: ReadonlyMap<string, string>, countSteps: (count: number) => void) {
  const expandedValues = new Map<string, string>();
  const expandVariable = (name: string, depth: number) => {
    // A recursive reference expands to the empty string.
    if (!expandedValues.has(name) && depth < MAX_EXPANSION_DEPTH)
      expandedValues.set(name, "").set(name, expandReferences(variables.get(name) ?? "", depth + 1));
    return expandedValues.get(name) ?? "";
  };
  const expandReference = (reference: string, depth: number) => {
    const [, name, callArguments = ""] = /^(\w+) (.*)/s.exec(reference) ?? [];
    if (name === undefined) return expandVariable(reference, depth);
    const [macro = "", ...values] = callArguments.split(",");
    return name === "call" ? `${expandVariable(macro.trim(), depth)} ${values.join(" ")}` : callArguments;
  };
  const expandReferences = (text: string, depth: number): string => {
    let expanded = text.replaceAll("$$", "\0").replace(/\$[@<^*?+]/g, "file");
    for (let nesting = 0; nesting < MAX_EXPANSION_DEPTH && expanded.includes("$"); nesting++) {
      expanded = expanded.replace(/\$[({]([^(){}$]*)[)}]/g, (_, reference: string) => {
        const value = expandReference(reference, depth);
        countSteps(value.length);
        return value;
      });
    }
    return expanded;
  };
  return (text: string) => expandReferences(text, 0).replaceAll("\0", "$");
}

export function parseMakefile(text: string, readFile: ReadFile): TaskDefinition[] {
  const variables = new Map([["MAKE", "make"]]);
  const rules: { targets: string; prerequisites: string; recipe: string[] }[] = [];
  let macroName: string | undefined;
  const appendValue = (name: string, value: string, separator: string) =>
    variables.set(name, variables.has(name) ? `${variables.get(name)}${separator}${value}` : value);
  for (const line of listLinesWithIncludes(text, /^[-s]?include\s+([^#]*)/, readFile)) {
    if (macroName !== undefined) {
      if (/^\s*endef\b/.test(line)) macroName = undefined;
      else appendValue(macroName, line.replace(/^[\s@+-]+/, ""), "\n");
    } else if (line.startsWith("\t")) rules.at(-1)?.recipe.push(line);
    else {
      const statement = line.replace(/#.*/, "").trim();
      macroName = /^define\s+([\w.-]+)/.exec(statement)?.[1];
      const [, name, value = ""] = /^(?:(?:export|override) +)*([\w.-]+)\s*[:+?!]*=\s*(.*)/.exec(statement) ?? [];
      const [, targets, prerequisites = "", command] = /^([^:=]+)::?([^;=]*)(?:;(.*))?$/.exec(statement) ?? [];
      if (name !== undefined) appendValue(name, value, " ");
      else if (targets !== undefined) rules.push({ targets, prerequisites, recipe: command ? [command] : [] });
    }
  }
  const countSteps = createStepCounter();
  const expand = createMakeExpander(variables, countSteps);
  const namedRules = rules.map((rule) => ({
    ...rule,
    names: splitOnWhitespace(expand(rule.targets)).filter((name) => !/^\.[A-Z]/.test(name)),
  }));
  const patternRules = namedRules
    .flatMap(({ names }) => names.filter((name) => name.includes("%")))
    .map((name) => ({ name, matches: createWildcardMatcher(name.replace("%", "*")) }));
  const tasks = namedRules.flatMap(({ names, prerequisites, recipe }) => {
    const commands = recipe.map((line) => toShellText(expand(line)));
    const files = splitOnWhitespace(expand(prerequisites));
    countSteps((files.length + 1) * (patternRules.length + names.length) + names.length * STEPS_PER_TASK);
    const dependencies = [...files, ...patternRules.flatMap(({ name, matches }) => (files.some(matches) ? name : []))];
    return names.map((name) => ({ name, commands, dependencies }));
  });
  const defaultGoal = variables.get(".DEFAULT_GOAL") ?? tasks.find(({ name }) => !/^\.|%/.test(name))?.name ?? "";
  return [...tasks, { name: "", commands: [], dependencies: splitOnWhitespace(defaultGoal) }];
}

/** Shared by a justfile and its modules. */
interface JustfileTotals {
  moduleCount: number;
  countSteps: (count: number) => void;
}

/** Returns the recipes of the module that `line` declares, if it is a `mod` statement. */
function readJustModule(line: string, readFile: ReadFile, totals: JustfileTotals): TaskDefinition[] {
  const [, module, path] = /^mod\??\s+([\w-]+)\s*(?:["']([^"']+)|$)/.exec(line) ?? [];
  if (module === undefined) return [];
  if (++totals.moduleCount > MAX_MODULES) throw new AnalysisLimitError(`it has more than ${MAX_MODULES} modules`);
  const names = ["mod.just", "justfile", "Justfile", ".justfile"].map((name) => join(path ?? module, name));
  const file = [path ?? `${module}.just`, ...names].find(readFile);
  if (file === undefined) return [];
  const directory = dirname(file);
  const qualifyName = (name: string) => `${module}::${name}`;
  return parseJustfile(readFile(file), (name) => readFile(join(directory, name)), totals).map((recipe) => ({
    ...recipe,
    name: recipe.name ? qualifyName(recipe.name) : module,
    dependencies: recipe.dependencies.map(qualifyName),
    commands: recipe.commands.flatMap(listScriptCommands).map((text) => `cd ${quoteShellWord(directory)}\n${text}`),
  }));
}

export function parseJustfile(
  text: string,
  readFile: ReadFile,
  totals: JustfileTotals = { moduleCount: 0, countSteps: createStepCounter() },
): TaskDefinition[] {
  const variables = new Map<string, string>();
  const recipes: (TaskDefinition & { lines: string[] })[] = [];
  const otherTasks: TaskDefinition[] = [];
  for (const line of listLinesWithIncludes(text, /^import\??\s+["']([^"']+)/, readFile)) {
    const [, alias, target = ""] = /^alias\s+([\w-]+)\s*:=\s*([\w:-]+)/.exec(line) ?? [];
    const [, variable, value = ""] = /^(?:export\s+)?([\w-]+)\s*:=\s*(.*)/.exec(line) ?? [];
    // Default values and arguments are quoted, and may contain a colon.
    const header = line.replace(/"[^"]*"|'[^']*'/g, "").replace(/#.*/, "");
    const [, name, parameters = "", dependencies = ""] = /^@?([A-Za-z_][\w-]*)( [^:]*)?:(?!=)(.*)/.exec(header) ?? [];
    if (/^\s/.test(line)) recipes.at(-1)?.lines.push(toShellText(line));
    else if (alias !== undefined) otherTasks.push(createAlias(alias, target));
    else if (variable !== undefined) variables.set(variable, value.replace(/["'`()]/g, " "));
    else if (name === undefined) otherTasks.push(...readJustModule(line.trimEnd(), readFile, totals));
    else {
      const isVariadic = /\s[*+]/.test(parameters);
      recipes.push({ name, isVariadic, lines: [], commands: [], dependencies: dependencies.match(/[\w:-]+/g) ?? [] });
    }
  }
  const expandExpression = (_: string, expression: string) => {
    const value = variables.get(expression.trim());
    totals.countSteps(value?.length ?? 0);
    return (value ?? expression).includes("just_executable") ? "just" : (value?.trim() ?? "");
  };
  const expand = (line: string) => line.replace(/\{\{(.{0,500}?)\}\}(?!\})/g, expandExpression);
  return [
    ...recipes.map(({ lines, ...recipe }) => ({ ...recipe, commands: [lines.map(expand).join("\n")] })),
    ...otherTasks,
    { name: "", commands: [], dependencies: recipes.slice(0, 1).map(({ name }) => name) },
  ];
}
