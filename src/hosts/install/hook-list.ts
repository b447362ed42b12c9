// Adds and removes permd's entries under `hooks` in an agent's JSON file. All other text is preserved.
import type { Edit, Node } from "jsonc-parser";
import { findNodesAtPath, getStringValue, listMembers, parseJsonTree } from "../../files/json/document.ts";
import { appendItems, applyEdits, removeItems, removeKey, setValue } from "../../files/json/text-edits.ts";
import { isJsonObject } from "../../text/json.ts";
import type { AgentName } from "../agents.ts";
import { isHookCommand, isScriptInvocation } from "./script.ts";
import type { HookList } from "./targets.ts";

/** Round-trips `value` through JSON, which drops undefined properties. */
const toJsonValue = (value: unknown): unknown => JSON.parse(JSON.stringify(value));
const getItemsAt = (node: Node | undefined, path: string[]) => findNodesAtPath(node, path).at(-1)?.children ?? [];

const getHandlerCommand = (handler: Node) => getStringValue(findNodesAtPath(handler, ["command"]).at(-1)) ?? "";
const isPermdHandler = (handler: Node, agent: AgentName) => isHookCommand(getHandlerCommand(handler), agent);

/** An entry is a single handler, or a group, in which the user's handlers may be next to permd's. */
const listHandlers = (entry: Node) => [entry, ...getItemsAt(entry, ["hooks"])];
const hasPermdHandler = (entry: Node, agent: AgentName) =>
  listHandlers(entry).some((handler) => isPermdHandler(handler, agent));
const hasScriptHandler = (entry: Node, script: string) =>
  listHandlers(entry).some((handler) => isScriptInvocation(getHandlerCommand(handler), script));

function hasOnlyPermdHandlers(entry: Node, agent: AgentName): boolean {
  return (
    hasPermdHandler(entry, agent) && getItemsAt(entry, ["hooks"]).every((handler) => isPermdHandler(handler, agent))
  );
}

/** Creates an edit that sets the fields of `expected`, and preserves the user's comments and additional fields. */
function createEntryUpdate(text: string, { offset, length }: Node, expected: unknown): Edit {
  let content = text.slice(offset, offset + length);
  for (const [key, value] of Object.entries(isJsonObject(expected) ? expected : {})) {
    const existingNode = findNodesAtPath(parseJsonTree(content), [key]).at(-1);
    const [handler, secondHandler] = existingNode?.children ?? [];
    if (key === "hooks" && Array.isArray(value) && handler && !secondHandler)
      content = applyEdits(content, [createEntryUpdate(content, handler, value[0])]);
    else if (existingNode?.value !== value) content = setValue(content, [key], value);
  }
  return { offset, length, content };
}

function findEvents(text: string, isMatch: (entry: Node) => boolean): string[] {
  return findNodesAtPath(parseJsonTree(text), ["hooks"])
    .flatMap(listMembers)
    .flatMap(({ key, value }) => (value.children?.some(isMatch) ? [key] : []));
}

/**
 * Lists the events that run permd's hook. A user-written command that runs `script` counts if its entry matches every
 * tool.
 */
export function listHookedEvents(text: string, agent: AgentName, script: string): string[] {
  const matchesAllTools = (entry: Node) =>
    /^(?:\.?\*)?$/.test(getStringValue(findNodesAtPath(entry, ["matcher"]).at(-1)) ?? "");
  return findEvents(
    text,
    (entry) => hasPermdHandler(entry, agent) || (matchesAllTools(entry) && hasScriptHandler(entry, script)),
  );
}

export function isScriptReferenced(text: string, script: string): boolean {
  return findEvents(text, (entry) => hasScriptHandler(entry, script)).length > 0;
}

export function addHooks(text: string, agent: AgentName, hookList: HookList, command: string, script: string): string {
  const events = [...hookList.events, ...hookList.lifecycleEvents];
  const tree = parseJsonTree(text);
  const duplicatePath = [["hooks"], ...events.map((event) => ["hooks", event])].find(
    (path) => findNodesAtPath(tree, path).length > 1,
  );
  if (duplicatePath)
    throw new Error(`${duplicatePath.join(".")} is a duplicate key, and the agent reads only one value. Merge them`);
  const lacksVersion = hookList.isVersioned && findNodesAtPath(tree, ["version"]).length === 0;
  return events.reduce(
    (updatedText, event) => {
      const expected = toJsonValue(hookList.createEntry(command, event));
      const entries = getItemsAt(updatedText === text ? tree : parseJsonTree(updatedText), ["hooks", event]);
      const [permdEntry, secondEntry] = entries.filter((entry) => hasPermdHandler(entry, agent));
      if (!permdEntry && listHookedEvents(updatedText, agent, script).includes(event)) return updatedText;
      if (permdEntry && !secondEntry && hasOnlyPermdHandlers(permdEntry, agent))
        return applyEdits(updatedText, [createEntryUpdate(updatedText, permdEntry, expected)]);
      return appendItems(removePermdEntries(updatedText, agent, event), ["hooks", event], [expected]);
    },
    lacksVersion ? setValue(text, ["version"], 1) : text,
  );
}

export function removeHooks(text: string, agent: AgentName, { isVersioned }: HookList): string {
  const events = findEvents(text, (entry) => hasPermdHandler(entry, agent));
  if (events.length === 0) return text;
  const updatedText = events.reduce(
    (currentText, event) => removeIfEmpty(removePermdEntries(currentText, agent, event), ["hooks", event]),
    text,
  );
  return isVersioned ? updatedText : removeIfEmpty(updatedText, ["hooks"]);
}

/** Whether `text` contains only `version` and an empty `hooks` object. */
export function isEmptyHookFile(text: string): boolean {
  return text.replace(/\s/g, "") === '{"version":1,"hooks":{}}';
}

function removePermdEntries(text: string, agent: AgentName, event: string): string {
  const shouldRemove = (handler: Node) => isPermdHandler(handler, agent);
  const updatedText = removeItems(text, ["hooks", event], (entry) => hasOnlyPermdHandlers(entry, agent));
  const mixedEntries = getItemsAt(parseJsonTree(updatedText), ["hooks", event]).filter((entry) =>
    hasPermdHandler(entry, agent),
  );
  return mixedEntries.reduceRight((currentText, { offset, length }) => {
    const group = removeItems(currentText.slice(offset, offset + length), ["hooks"], shouldRemove);
    return currentText.slice(0, offset) + group + currentText.slice(offset + length);
  }, updatedText);
}

/** Removes the array or object at `path` if it contains only whitespace. A comment counts as content. */
export function removeIfEmpty(text: string, path: string[]): string {
  const isBlank = ({ offset, length }: Node) => text.slice(offset + 1, offset + length - 1).trim() === "";
  return findNodesAtPath(parseJsonTree(text), path).every(isBlank) ? removeKey(text, path) : text;
}
