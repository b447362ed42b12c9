// Detects regular expressions and other pattern syntax in a Bash rule. A rule matches such syntax literally.
import { describeLiteralCommand } from "../../programs/describe.ts";
import type { CommandPattern } from "../command-pattern.ts";
import { WILDCARD } from "../text-pattern.ts";

/** Programs that have variants such as `mkfs.ext4` and `python3.13`. */
const DOTTED_PROGRAM = /^(?:mkfs|fsck|u?mount|ld|py)$|\d$/;
/** Programs whose arguments may themselves be patterns or code. */
const PATTERN_PROGRAM = /^(?:[ef]?grep|rg|ag|sed|g?awk|perl|find|fd|echo|printf|jq|tr|pgrep|pkill)$/;
const REGEX_SYNTAX = new RegExp(String.raw`\\[sbwS](?![a-z]{4})|\.\+|\(\.${WILDCARD}\)|\(\?[:i!=]|\]\+`);

/** A notation for "any arguments" at the end of a rule, such as ` %`, ` $@`, ` [*]` or `,*`. */
const FOREIGN_WILDCARD = new RegExp(
  String.raw`^(\w[\w -]*?)(?: (?:[%?]|[[({]${WILDCARD}[\])}]|\$[@${WILDCARD}])|:|,${WILDCARD}|(?<= \w+)/${WILDCARD}+)$`,
);

/** Whether the first `.*` follows a program, a subcommand or a flag, where no file name such as `.env` belongs. */
function hasDotWildcard({ sourceText }: CommandPattern): boolean {
  const index = sourceText.indexOf(`.${WILDCARD}`);
  const prefix = sourceText.slice(0, Math.max(index, 0));
  if (!/^\w[\w -]*$/.test(prefix)) return false;
  const words = prefix.trimEnd().split(/ +/);
  if (describeLiteralCommand(words).canonical.operands.length > 0) return false;
  if (!prefix.endsWith(" ")) return !DOTTED_PROGRAM.test(prefix);
  const { files, canonical } = describeLiteralCommand([...words, ".name"]);
  if (canonical.path[0] === "git") return !/^(?:add|rm|mv|checkout|restore|clean)$/.test(canonical.path[1] ?? "");
  return !files.some(({ path }) => path.text === ".name");
}

function hasForeignWildcard({ sourceText }: CommandPattern): boolean {
  const prefix = FOREIGN_WILDCARD.exec(sourceText)?.[1];
  return prefix !== undefined && describeLiteralCommand(prefix.split(/ +/)).canonical.operands.length === 0;
}

/** Whether `command` appears to use a pattern syntax other than the `*` of rules. */
export function hasForeignPatternSyntax(command: CommandPattern): boolean {
  const { sourceText, words } = command;
  if (PATTERN_PROGRAM.test(words[0] ?? "") || /["']/.test(sourceText)) return false;
  const isAnchored = /^\^\w|\w\$$|^\/\w+ [^/]+\/$/.test(sourceText);
  return (
    isAnchored ||
    sourceText.startsWith(`.${WILDCARD}`) ||
    REGEX_SYNTAX.test(sourceText) ||
    hasDotWildcard(command) ||
    hasForeignWildcard(command)
  );
}
