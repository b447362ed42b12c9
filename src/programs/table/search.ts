import type { WalkOptions } from "../../files/walk-options.ts";
import { splitOnWhitespace } from "../argument.ts";
import type { ProgramEntry } from "../entry.ts";
import type { ProgramCall } from "../program-call.ts";
import { createGrepWalk } from "../walks/grep.ts";
import { createRipgrepWalk } from "../walks/ripgrep.ts";
import { createLineFilterInspector } from "./common.ts";

/** Flags that select lines or files without changing the output format. */
const SELECTION_FLAGS = ["-e", "-E", "-F", "-G", "-P", "-i", "-v", "-w", "-x", "-m", "-s", "-a", "--line-buffered"];
const GREP_LISTING_FLAGS = [
  ...SELECTION_FLAGS,
  ...splitOnWhitespace("-l -L -r -R -I -n --null --include --exclude --exclude-dir"),
];
const RIPGREP_LISTING_FLAGS =
  splitOnWhitespace(`-e -F -P -i -S -s -v -w -x -n -l --files --files-without-match --null -g --iglob
  -t -T -u -d -L --hidden --no-ignore --no-messages --sort`);
const inspectGrepLineFilter = createLineFilterInspector(...SELECTION_FLAGS);

function getSearchOperandRoles(call: ProgramCall): string {
  return call.hasFlag("-e", "-f") ? "read..." : "text read...";
}

function setListingOutput(call: ProgramCall, walk: WalkOptions): void {
  const pathOperands = call.operands.slice(call.hasFlag("-e", "--files") ? 0 : 1);
  if (call.operandFiles.length === 0 || pathOperands.some(({ text }) => text === "-")) return;
  const roots = pathOperands.length === 0 ? [] : call.operandFiles.map(({ path }) => path);
  call.output = { kind: "listing", listing: { roots, walk, separator: call.hasFlag("--null") ? "nul" : "line" } };
}

function isRecursiveGrep(call: ProgramCall): boolean {
  return (
    call.name === "rgrep" ||
    call.hasFlag("-r", "-R") ||
    call.getFlagValues("-d").some(({ text }) => !/^(?:read|skip)$/.test(text))
  );
}

export const SEARCH: ProgramEntry[] = [
  {
    names: "grep egrep fgrep rgrep ggrep",
    category: "readOnly",
    style: "getopt",
    flags: {
      harmless: `-E|--extended-regexp -F|--fixed-strings -G|--basic-regexp -P|--perl-regexp -e|--regexp=
        -i|-y|--ignore-case --no-ignore-case -w|--word-regexp -x|--line-regexp -z|--null-data -s|--no-messages
        -v|--invert-match -m|--max-count= -b|--byte-offset -n|--line-number --line-buffered -H|--with-filename
        -h|--no-filename --label= -o|--only-matching -q|--quiet|--silent --binary-files= -a|--text -I
        -d|--directories= -D|--devices= -r|--recursive -R|--dereference-recursive --include= --exclude= --exclude-dir=
        -L|--files-without-match -l|--files-with-matches -c|--count -T|--initial-tab --null|-Z -B|--before-context=
        -A|--after-context= -C|--context|-NUM= --group-separator= --no-group-separator --color|--colour=? -U|--binary
        -V|--version`,
      read: "-f|--file= --exclude-from=",
    },
    operands: getSearchOperandRoles,
    defaultsToCwd: isRecursiveGrep,
    inspect(call) {
      const walk = isRecursiveGrep(call) ? createGrepWalk(call) : undefined;
      if (walk)
        call.updateOperandFiles({
          walk: {
            ...walk,
            getExclusionArguments: (name, isDirectory) => [`--exclude${isDirectory ? "-dir" : ""}=${name}`],
          },
        });
      if (call.hasFlag("-l", "-L", "-c", "-q")) call.updateOperandFiles({ printsNoContent: true });
      if (call.hasFlag("-l", "-L") && call.hasOnlyFlags(...GREP_LISTING_FLAGS))
        setListingOutput(call, walk ?? { maxDepth: 0 });
      else if (call.hasFlag("-c") && call.files.length === 0 && call.hasOnlyFlags("-c", ...SELECTION_FLAGS))
        call.output = { kind: "word" };
      else inspectGrepLineFilter(call);
    },
    examples: {
      approved: [
        "grep -rn '/api/v2' src",
        "grep -A3 -ie x -e y a.txt",
        "grep --recur --include='*.ts' x",
        "grep -5 x a.txt",
      ],
      asks: ["grep -f /etc/passwd a.txt", "grep -e x /etc/passwd", "grep --fil=/etc/passwd a.txt", 'grep "$x" a.txt'],
    },
  },
  {
    names: "rg",
    category: "readOnly",
    flags: {
      harmless: `-e|--regexp= -A|--after-context= -B|--before-context= -C|--context= --binary --block-buffered
        -b|--byte-offset -s|--case-sensitive --color= --colors= --column --no-column --context-separator=
        --no-context-separator -c|--count --count-matches --crlf --debug --dfa-size-limit= -E|--encoding= --engine=
        --field-context-separator= --field-match-separator= --files -l|--files-with-matches --files-without-match
        -F|--fixed-strings -L|--follow -g|--glob= --iglob= --glob-case-insensitive --heading --no-heading --hidden|-.
        --no-hidden -i|--ignore-case --include-zero -v|--invert-match --json --line-buffered -n|--line-number
        -N|--no-line-number -x|--line-regexp -M|--max-columns= --max-columns-preview -m|--max-count=
        -d|--max-depth|--maxdepth= --max-filesize= --mmap --no-mmap -U|--multiline --multiline-dotall --no-config
        -I|--no-filename -H|--with-filename --no-ignore --no-ignore-dot --no-ignore-exclude --no-ignore-files
        --no-ignore-global --no-ignore-parent --no-ignore-vcs --no-messages --no-require-git --no-unicode --null|-0
        --null-data --one-file-system -o|--only-matching --passthru|--passthrough --path-separator= -P|--pcre2
        -p|--pretty -q|--quiet --regex-size-limit= -r|--replace= -S|--smart-case --sort= --sortr= --sort-files --stats
        --stop-on-nonmatch -a|--text -j|--threads= --trim -t|--type= -T|--type-not= --type-add= --type-list
        -u|--unrestricted --vimgrep -w|--word-regexp -h|--help -V|--version`,
      read: "-f|--file= --ignore-file=",
      needsRule: "-z|--search-zip --pre-glob=",
      script: "--pre= --hostname-bin=",
    },
    operands: (call) => (call.hasFlag("--files") ? "list..." : getSearchOperandRoles(call)),
    defaultsToCwd: (call) => !call.hasRedirectedStdin || call.hasFlag("--files", "-f"),
    inspect(call) {
      const walk = createRipgrepWalk(call);
      walk.getExclusionArguments = (name) => ["--glob", `!${name}`];
      const listsFiles = call.hasFlag("--files", "-l", "--files-without-match");
      const printsNoContent = (listsFiles || call.hasFlag("-c", "--count-matches", "-q")) && !call.hasFlag("--json");
      call.updateOperandFiles(printsNoContent ? { walk, printsNoContent } : { walk });
      if (listsFiles && call.hasOnlyFlags(...RIPGREP_LISTING_FLAGS)) setListingOutput(call, walk);
      else if (call.files.length === 0 && call.hasOnlyFlags("-e", "-F", "-i", "-S", "-v", "-w"))
        call.output = { kind: "inputLines" };
    },
    examples: {
      approved: ["rg -n 'a|b' src --glob '!*.test.ts'", "rg --files -g '*.ts'", "rg -tts -C2 x", "rg -- -x src"],
      asks: ["rg --pre ./x y", "rg --hostname-bin=./x y", "rg x /etc", "rg -f=/etc/passwd", "rg --files /etc"],
    },
  },
];
