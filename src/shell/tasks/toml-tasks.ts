// Reads the tasks of mise, poe, pdm and hatch.
import { parse as parseToml } from "smol-toml";
import { splitOnWhitespace } from "../../programs/argument.ts";
import { getValueAt, isJsonObject } from "../../text/json.ts";
import { createWildcardMatcher } from "../../text/wildcard.ts";
import { createAlias, type TaskDefinition } from "./definition.ts";

/** The keys under which the TOML-based runners store a task's commands, and the names of other tasks. */
const COMMAND_KEYS = splitOnWhitespace("run file cmd shell script call composite sequence");
const DEPENDENCY_KEYS = splitOnWhitespace("depends depends_post deps ref composite sequence run");

/** Returns the strings in `value`, at any depth. */
function collectStrings(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(collectStrings) : [];
}

/** Returns undefined if `text` is not valid TOML. */
export function readTomlValue(text: string, ...path: string[]): unknown {
  try {
    return getValueAt(parseToml(text), ...path);
  } catch {
    return undefined;
  }
}

export function readTomlTasks(table: unknown): TaskDefinition[] {
  const entries = isJsonObject(table) ? Object.entries(table) : [];
  return entries.flatMap(([name, task]) => {
    const getStrings = (keys: string[]) => collectStrings(isJsonObject(task) ? keys.map((key) => task[key]) : task);
    const references = getStrings(DEPENDENCY_KEYS).map((value) => splitOnWhitespace(value)[0] ?? "");
    const matchers = references
      .filter((reference) => reference.includes("*"))
      .map((pattern) => createWildcardMatcher(pattern));
    const isDependency = (other: string) =>
      other === `pre_${name}` || other === `post_${name}` || matchers.some((matches) => matches(other));
    // An array under `cmd` is one command's words.
    const words = getValueAt(task, "cmd");
    const commands = Array.isArray(words) ? [collectStrings(words).join(" ")] : getStrings(COMMAND_KEYS);
    const dependencies = [...references, ...entries.map(([other]) => other).filter(isDependency)];
    const aliases = collectStrings(getValueAt(task, "alias")).map((alias) => createAlias(alias, name));
    return [{ name, commands, dependencies }, ...aliases];
  });
}

/** A script of an environment other than `default` is named `environment:script`. */
export function readHatchTasks(environments: unknown): TaskDefinition[] {
  return Object.entries(isJsonObject(environments) ? environments : {}).flatMap(([environment, table]) => {
    const qualifyName = (name: string) => (environment === "default" ? name : `${environment}:${name}`);
    return readTomlTasks(getValueAt(table, "scripts")).map(({ name, commands, dependencies }) => ({
      name: qualifyName(name),
      commands,
      dependencies: dependencies.map(qualifyName),
    }));
  });
}
