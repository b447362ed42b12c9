// Programs that show names and metadata.
import { basename, dirname } from "node:path/posix";
import type { Listing } from "../../effects/invocation.ts";
import { parseIntegerArgument } from "../argument.ts";
import type { ProgramEntry } from "../entry.ts";
import type { ProgramCall } from "../program-call.ts";
import { PORTABLE_READER, TEXT_ONLY } from "./common.ts";

/** Flags with which ls prints nothing but names. */
const NAME_ONLY_FLAGS = ["-1", "-A", "-t", "-r", "-S", "-U", "-v", "-d"];
/** Flags with which ls also prints `.` and `..`, or may decorate a name. */
const EXTRA_OUTPUT_FLAGS = ["-a", "-f", "-p", "-F", "--color"];

function inspectLs(call: ProgramCall): void {
  if (call.hasFlag("-R")) call.updateOperandFiles({ walk: { followsSymlinks: call.hasFlag("-L") } });
  if (!call.hasOnlyFlags(...NAME_ONLY_FLAGS, ...EXTRA_OUTPUT_FLAGS)) return;
  const roots = call.operandFiles.map(({ path }) => path);
  const shouldSelect = call.hasFlag("-A") ? undefined : (name: string) => !name.startsWith(".");
  let listing: Listing | undefined;
  if (call.hasFlag("-d")) listing = { roots, walk: { maxDepth: 0 }, separator: "line" };
  // With several directory operands, ls also prints headings.
  else if (roots.length === 1 && roots[0]?.kind === "known") {
    listing = { roots, walk: { maxDepth: 1, shouldSelect }, isRelativeToRoot: true, separator: "line" };
  }
  if (!listing) return;
  call.output = {
    kind: "listing",
    listing: { ...listing, isUnfiltered: true, printsUnlistedText: call.hasFlag(...EXTRA_OUTPUT_FLAGS) },
  };
}

/** Creates the `inspect` function for `basename` or `dirname`, which computes the output for one known path. */
function createPathPartInspector(getPart: (path: string) => string): (call: ProgramCall) => void {
  return (call) => {
    const [path] = call.operands;
    if (call.words.length !== 2 || path?.kind !== "known" || !/[^/]$/.test(path.text) || /^-|\/\//.test(path.text))
      return;
    call.output = { kind: "text", text: `${getPart(path.text)}\n` };
  };
}

export const LISTING: ProgramEntry[] = [
  {
    names: "ls dir vdir",
    ...PORTABLE_READER,
    flags: {
      harmless: `-a|--all -A|--almost-all --author -b|--escape --block-size= -B|--ignore-backups -c -C --color=?
        -d|--directory -e -f -F --classify=? --file-type --format= --full-time -g --group-directories-first
        -G|--no-group -h|--human-readable --si -H|--dereference-command-line --hide= --ignore= --indicator-style=
        -i|--inode -k|--kibibytes -l -L|--dereference -m -n|--numeric-uid-gid -N|--literal -o -O -p -P
        -q|--hide-control-chars -Q|--quote-name --quoting-style= -r|--reverse -R|--recursive -s|--size -S --sort=
        --time= --time-style= -t -u -U -v --width= -x -X -Z|--context --zero -1 -@`,
      // These flags take a value only in GNU ls, so the next word may be a path.
      list: "-I= -T= -w=",
    },
    operands: "list...",
    defaultsToCwd: true,
    inspect: inspectLs,
    examples: { approved: ["ls", "ls -la@ src", "ls -1d src/*.ts"], asks: ["ls /etc", "ls -w /etc", "ls -R .."] },
  },
  {
    names: "tree",
    category: "readOnly",
    flags: {
      harmless: `-a -d -l -f -x -L= -P= -I= --gitignore --ignore-case --matchdirs --prune --noreport --charset=
        --filelimit= -q -N -Q -p -u -g -s -h --si --du -D --timefmt= -F --inodes -v -t -c -U -r --dirsfirst
        --filesfirst --sort= -i -A -S -n -C -X -J`,
      guardedRead: "--gitfile= --infofile= --hintro= --houtro=",
      needsRule: "--fromfile --fromtabfile",
      write: "-o=",
    },
    operands: (call) => (call.hasFlag("--fromfile", "--fromtabfile") ? "read..." : "list..."),
    defaultsToCwd: true,
    inspect(call) {
      call.updateOperandFiles({
        walk: { followsSymlinks: call.hasFlag("-l"), maxDepth: parseIntegerArgument(call.getLastFlagValue("-L")) },
      });
      // tree parses `-Lo 1 marker` as `-L 1 -o marker`.
      const flagsWithAttachedValue = call.getFlags("-L", "-P", "-I").filter(({ start, end }) => end === start + 1);
      if (flagsWithAttachedValue.some(({ values }) => parseIntegerArgument(values[0]) === undefined))
        call.requireRule("its flags could be read in two ways");
    },
    examples: {
      approved: ["tree -aL 2 -I node_modules src"],
      asks: ["tree -o marker", "tree -Lo 1 marker", "tree -R -L 1"],
    },
  },
  {
    names: "eza exa",
    category: "readOnly",
    flags: {
      harmless:
        "-1|--oneline -l|--long -a|--all -T|--tree -R|--recurse -L|--level= -D|--only-dirs -I|--ignore-glob= --git-ignore",
    },
    operands: "list...",
    defaultsToCwd: true,
    inspect(call) {
      if (call.hasFlag("-T", "-R")) call.updateOperandFiles({ walk: {} });
    },
    examples: { approved: ["eza -T -L 2 src"], asks: ["eza /etc"] },
  },
  {
    names: "du",
    ...PORTABLE_READER,
    flags: {
      harmless: `-0|--null -a|--all -A --apparent-size -B|--block-size= -b|--bytes -c|--total -D|-H|--dereference-args
        -d|--max-depth= -h|--human-readable --inodes -g -k -L|--dereference -l|--count-links -m -P|--no-dereference
        -S|--separate-dirs --si -s|--summarize -t|--threshold= --time=? --exclude= -I= -x|--one-file-system`,
      guardedRead: "--files0-from= -X|--exclude-from=",
    },
    operands: "list...",
    defaultsToCwd: true,
    inspect: (call) => call.updateOperandFiles({ walk: { followsSymlinks: call.hasFlag("-L") } }),
    examples: { approved: ["du -sh src", "du -hd1"], asks: ["du -a /etc", "du --files0-from=a.txt"] },
  },
  {
    names: "stat",
    ...PORTABLE_READER,
    // BSD's -f and -t take a format, which this entry parses as an additional path.
    flags: { harmless: "-L|--dereference -f|--file-system -c|--format= --printf= -t|--terse -x -l -r -s -n -q -F" },
    operands: "list...",
    normalizeArguments: (words) =>
      words.flatMap((word) =>
        word.kind === "known" && word.text.startsWith("-f%") ? [{ ...word, text: "-f" }] : word,
      ),
    examples: { approved: ["stat -c %s a.txt", "stat -f %z a.txt", "stat -f%z a.txt"], asks: ["stat /etc/passwd"] },
  },
  {
    names: "realpath readlink pathchk",
    ...PORTABLE_READER,
    flags: {
      harmless: `-f|--canonicalize -e|--canonicalize-existing -m|--canonicalize-missing -n|--no-newline -q|--quiet
        -s|--strip|--no-symlinks -L|--logical -P|--physical -z|--zero`,
      probe: "--relative-to= --relative-base=",
    },
    operands: "probe...",
    examples: { approved: ["realpath src", "readlink -f a.txt"], asks: ["readlink --unheard-of a.txt"] },
  },
  {
    names: "basename",
    ...TEXT_ONLY,
    inspect: createPathPartInspector(basename),
    examples: { approved: ["basename /etc/a.ts .ts", 'basename "$x"'], asks: ["./basename x"] },
  },
  {
    names: "dirname",
    ...TEXT_ONLY,
    inspect: createPathPartInspector(dirname),
    examples: { approved: ["dirname /etc/passwd"], asks: ["./dirname x"] },
  },
];
