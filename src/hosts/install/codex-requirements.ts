// Adds and removes permd's hooks in Codex's requirements.toml. All other text is preserved.
import { parse as parseToml, stringify as stringifyToml } from "smol-toml";
import { isJsonObject } from "../../text/json.ts";
import type { HookList } from "./targets.ts";

const BLOCK_START = "# Begin of the hooks that `permd install --system` wrote.";
const BLOCK_END = "# End of permd's hooks.";
const FEATURE_LINE = "hooks = true # permd";
const ADDED_TEXT_PATTERN = new RegExp(
  `^\\n?${RegExp.escape(BLOCK_START)}[^]*?${RegExp.escape(BLOCK_END)}\\r?\\n?|^${FEATURE_LINE}\\r?\\n`,
  "gm",
);

export const removeCodexHooks = (text: string) => text.replace(ADDED_TEXT_PATTERN, "");

/**
 * Also forces `features.hooks` to true, which a user or a project could set to false. Throws on a conflict in `text`.
 */
export function addCodexHooks(text: string, hookList: HookList, command: string): string {
  const textWithoutHooks = removeCodexHooks(text);
  const { features } = parseToml(textWithoutHooks);
  const isPinned = isJsonObject(features) && features.hooks === true;
  const entries = [...hookList.events, ...hookList.lifecycleEvents].map((event) => [
    event,
    [hookList.createEntry(command, event)],
  ]);
  const block = stringifyToml({ ...(!features && { features: { hooks: true } }), hooks: Object.fromEntries(entries) });
  const pinnedText = isPinned
    ? textWithoutHooks
    : textWithoutHooks.replace(/^[ \t]*\[features\].*\r?\n/m, `$&${FEATURE_LINE}\n`);
  if (features && !isPinned && (pinnedText === textWithoutHooks || !isJsonObject(features) || "hooks" in features))
    throw new Error("features.hooks must be true. Set it, and try again");
  const updatedText = `${pinnedText}${pinnedText && "\n"}${BLOCK_START}\n${block.trim()}\n${BLOCK_END}\n`;
  parseToml(updatedText);
  return updatedText;
}
