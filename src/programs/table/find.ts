import type { Argument, Listing } from "../../effects/invocation.ts";
import type { WalkOptions } from "../../files/walk-options.ts";
import {
  createKnownArgument,
  createUnknownArgument,
  CWD_ARGUMENT,
  mayArgumentMatch,
  mayExpandToNothing,
  parseIntegerArgument,
} from "../argument.ts";
import type { ProgramEntry } from "../entry.ts";
import type { ProgramCall } from "../program-call.ts";
import { createFindWalk, type FindToken } from "../walks/find.ts";
import { createLazyWildcardMatcher, getGlobText, MAX_FILTER_COUNT } from "../walks/globs.ts";

const PUNCTUATION = new Set(["(", ")", "!", ","]);
const LEADING_OPTIONS = new Set(["-H", "-L", "-P", "-E", "-X", "-s", "-x"]);
const EXEC_ACTIONS = ["-exec", "-execdir", "-ok", "-okdir"];
const PRINT_ACTIONS = ["-print", "-print0", "-printf", "-ls", "-fprint", "-fprint0", "-fprintf", "-fls"];
export const MAX_FIND_ACTIONS = 32;

/** Splits the words into the starting points and the expression. */
function parseFindArguments(call: ProgramCall): { roots: Argument[]; tokens: FindToken[] } {
  const { flags, operands, operandWordIndexes } = call.parsed;
  const indexedTokens: [number, FindToken][] = flags
    .filter(({ name }) => !LEADING_OPTIONS.has(name))
    .map((flag) => [flag.start, flag]);
  let expressionStart = indexedTokens[0]?.[0] ?? Infinity;
  const roots: Argument[] = [];
  for (const [index, word] of operands.entries()) {
    const wordIndex = operandWordIndexes[index] ?? 0;
    if (PUNCTUATION.has(word.text)) {
      indexedTokens.push([wordIndex, word.text]);
      expressionStart = Math.min(expressionStart, wordIndex);
    } else if (word.text.startsWith("-") || mayArgumentMatch(word, /^[()!,]$/))
      call.addRisk("mayRunUnanalyzedCode", "its expression could not be read", word);
    else {
      if (wordIndex > expressionStart) call.requireRule("a path follows the start of its expression");
      roots.push(word);
    }
  }
  if (roots.every(mayExpandToNothing)) roots.push(CWD_ARGUMENT);
  return { roots, tokens: indexedTokens.sort(([a], [b]) => a - b).map(([, token]) => token) };
}

/** Omits `shouldSelect` if all files are deleted: the policy then treats the removal as emptying the directory. */
function reportRemoval(call: ProgramCall, roots: Argument[], walk: WalkOptions): void {
  const selectsAllFiles =
    call.hasOnlyFlags("-delete", "-print", "-depth", "-mindepth", "-mount", "-L", "-type") &&
    call.getFlagValues("-type").every(({ text }) => text === "f");
  const shouldSelect = selectsAllFiles ? undefined : (walk.shouldSelect ?? (() => true));
  for (const path of roots) call.files.push({ access: "remove", path, walk: { ...walk, shouldSelect } });
}

/** Whether the expression selects every entry, or every file at any depth. */
function isUnfilteredExpression(call: ProgramCall, tokens: FindToken[]): boolean {
  return (
    call.hasOnlyFlags("-print", "-print0", "-exec", "-depth", "-mindepth", "-maxdepth", "-mount", "-L", "-type") &&
    !tokens.includes("!") &&
    call.getFlags("-exec").length <= 1 &&
    call.getFlagValues("-mindepth").every(({ text }) => text === "0" || text === "1") &&
    call.getFlagValues("-type").every(({ text }) => text === "f" && !call.hasFlag("-maxdepth"))
  );
}

function inspectFind(call: ProgramCall): void {
  const { roots, tokens } = parseFindArguments(call);
  const { followsSymlinks, maxDepth, shouldEnter } = createFindWalk(call, roots, tokens);
  for (const path of roots) call.files.push({ access: "list", path, walk: { followsSymlinks, maxDepth, shouldEnter } });
  // If an unquoted `-name *.ts` expands to several words, find fails with a syntax error, so only an empty expansion
  // matters.
  const possiblyEmptyWords = call.ambiguousWords.splice(0).filter(mayExpandToNothing);
  if (possiblyEmptyWords[0]) call.ambiguousWords.push(possiblyEmptyWords[0]);

  const isUnfiltered = isUnfilteredExpression(call, tokens);
  const actions = call.getFlags(...EXEC_ACTIONS, ...PRINT_ACTIONS, "-delete");
  if (actions.length > MAX_FIND_ACTIONS) call.addRisk("exceedsLimit", "it has too many actions to read");
  for (const action of actions.slice(0, MAX_FIND_ACTIONS)) {
    const { name, values, end } = action;
    const walk = createFindWalk(call, roots, tokens, action);
    if (name === "-delete") reportRemoval(call, roots, walk);
    if (name === "-fprintf" && values[0]) call.files.push({ access: "write", path: values[0] });
    if (!EXEC_ACTIONS.includes(name) || values.length === 0) continue;
    const listing: Listing = { roots, walk, separator: "nul", isUnfiltered };
    const isBatched = call.words[end - 1]?.text === "+";
    const directory = name.endsWith("dir") ? createUnknownArgument(action.word) : undefined;
    call.nestedCommands.push({
      kind: "perPath",
      words: values,
      listing,
      isBatched,
      directory,
      isTransparentWrapper: true,
    });
  }
  const [firstAction] = actions;
  if (actions.length > 1 || (firstAction && firstAction.name !== "-print" && firstAction.name !== "-print0")) return;
  const separator = firstAction?.name === "-print0" ? "nul" : "line";
  call.output = {
    kind: "listing",
    listing: { roots, walk: createFindWalk(call, roots, tokens, firstAction), separator, isUnfiltered },
  };
}

function createFdWalk(call: ProgramCall): WalkOptions {
  const showsHidden = call.hasFlag("-H", "-u");
  const extensions = call.getFlagValues("-e").map((word) => getGlobText(word)?.replace(/^\.+/, ""));
  const isFiltered = extensions.length > 0 && extensions.length <= MAX_FILTER_COUNT;
  const matchers = extensions.map((text) =>
    createLazyWildcardMatcher(text && /^[\w.]+$/.test(text) ? `*.${text}` : "*", true),
  );
  const isVisible = (name: string): boolean => showsHidden || !name.startsWith(".");
  const hasExtension = (name: string): boolean => !isFiltered || matchers.some((matches) => matches(name));
  return {
    shouldSelect: (name) => isVisible(name) && hasExtension(name),
    unignoredHiddenFilters: { shouldSelect: hasExtension },
    shouldEnter: isVisible,
    skipsIgnored: !call.hasFlag("-I", "-u", "--no-ignore-vcs", "--no-ignore-parent"),
    followsSymlinks: call.hasFlag("-L"),
    maxDepth: parseIntegerArgument(call.getLastFlagValue("-d")),
  };
}

/** Converts fd's command to find's form: `{}` is the path, and words with other placeholders become unknown. */
function normalizeFdCommand(values: Argument[]): Argument[] {
  if (!values.some(({ text }) => /\{(?:\/\/|\/?\.?)\}/.test(text))) return [...values, createKnownArgument("{}")];
  return values.map((word) =>
    /\{[/.{]|\}\}/.test(word.text)
      ? { ...createUnknownArgument(word), kind: "unknown", mayBeFlag: true, maySplit: false }
      : word,
  );
}

function inspectFd(call: ProgramCall): void {
  const walk = createFdWalk(call);
  call.updateOperandFiles({ walk });
  const roots = call.operands.length > 1 ? call.operandFiles.map(({ path }) => path) : [];
  for (const { name, values, start, word } of call.getFlags("-x", "-X")) {
    if (values[0] !== call.words[start + 1]) call.addRisk("runsCode", `the command of ${name} could not be read`, word);
    const listing: Listing = { roots: roots.length > 0 ? roots : [CWD_ARGUMENT], walk, separator: "nul" };
    call.nestedCommands.push({
      kind: "perPath",
      words: normalizeFdCommand(values),
      listing,
      isBatched: name === "-X",
      isTransparentWrapper: true,
    });
  }
  if (call.hasOnlyFlags("-H", "-I", "-u", "-s", "-i", "-g", "-F", "-L", "-p", "-0", "-d", "-E", "-t", "-e")) {
    call.output = { kind: "listing", listing: { roots, walk, separator: call.hasFlag("-0") ? "nul" : "line" } };
  }
}

export const FIND: ProgramEntry[] = [
  {
    names: "find gfind",
    category: "readOnly",
    style: "singleDash",
    flags: {
      harmless: `-H -L -P -E -X -s -x -not -a|-and -o|-or -depth|-d -follow -maxdepth= -mindepth= -mount|-xdev -noleaf
        -daystart -regextype= -nowarn -ignore_readdir_race -name= -iname= -path|-wholename= -ipath|-iwholename=
        -lname= -ilname= -regex= -iregex= -type= -xtype= -size= -empty -perm= -user= -group= -uid= -gid= -nouser
        -nogroup -links= -inum= -fstype= -amin= -atime= -cmin= -ctime= -mmin= -mtime= -Bmin= -Btime= -used= -newermt=
        -newerat= -newerct= -newerBt= -readable -writable -executable -true -false -print -print0 -printf= -ls -prune
        -quit -exec=; -execdir=;`,
      list: "-newer= -anewer= -cnewer= -samefile=",
      guardedRead: "-files0-from=",
      write: "-fprint= -fprint0= -fls=",
      risky: "-delete -fprintf== -ok=; -okdir=;",
    },
    operands: "text...",
    inspect: inspectFind,
    note: "The command of `-exec` is judged for the paths that the expression can select.",
    examples: {
      approved: [
        "find . -type f -name '*.ts' -not -path './node_modules/*'",
        "find src \\( -name a -o -name b \\) -mtime -1",
        "find . -name -delete",
        "find src -name '*.ts' -exec wc -l {} +",
      ],
      asks: [
        "find . -delete",
        "find /etc -name x",
        "find . -fprintf marker %p",
        "find . -exec rm {} \\;",
        "find -- . -delete",
        'find . -exec echo "$x" -exec rm {} \\;',
      ],
    },
  },
  {
    names: "fd fdfind",
    category: "readOnly",
    flags: {
      harmless: `-H|--hidden -I|--no-ignore --no-ignore-vcs --no-ignore-parent -u|--unrestricted -s|--case-sensitive
        -i|--ignore-case -g|--glob --regex -F|--fixed-strings --and= -a|--absolute-path -L|--follow -p|--full-path
        -0|--print0 -d|--max-depth= --min-depth= --exact-depth= -E|--exclude= --prune -t|--type= -e|--extension=
        -S|--size= --changed-within|--newer= --changed-before|--older= -o|--owner= -c|--color= -j|--threads=
        --max-results= -1 -q|--quiet --show-errors --one-file-system -l|--list-details -x|--exec=; -X|--exec-batch=;`,
      guardedRead: "--ignore-file=",
    },
    operands: "text list...",
    defaultsToCwd: true,
    inspect: inspectFd,
    examples: {
      approved: ["fd -e ts . src", "fd -H -t f index", "fd -e ts . src -x wc -l"],
      asks: ["fd x /etc", "fd -x rm", "fd -x sort {} + -o marker", "fd --search-path /etc x"],
    },
  },
];
