// git subcommands that only report on the repository, its index and its files.
import { CWD_ARGUMENT, mayBeFlag } from "../../../argument.ts";
import type { CommandEntry } from "../../../entry.ts";
import type { ProgramCall } from "../../../program-call.ts";
import { createReadOnlyEntry, matchesKnownArgument } from "../helpers.ts";
import { checkGitFlagValues } from "./history.ts";
import {
  getObjectPaths,
  getPathspecs,
  isExclusion,
  markContentPrinted,
  reportPathspecAccess,
  resolvePathspecWalk,
  usesShellCwd,
} from "./paths.ts";

export const REF_FILTER_FLAGS = `--contains=* --no-contains=* --merged=* --no-merged=* --points-at= --sort= --format=
  -i|--ignore-case --color=? --no-color --omit-empty`;

function inspectGrep(call: ProgramCall): void {
  const printsNoContent = call.hasFlag("-l", "-L", "-c", "-q");
  markContentPrinted(call);
  if (call.parsed.flags.some(({ name }) => name === "--work-tree")) call.requireRule("it searches another work tree");
  const hasPattern = call.hasFlag("-e", "-f");
  const [pattern] = call.operands;
  if (!hasPattern && pattern?.kind === "paths") call.ambiguousWords.push(pattern);
  const operands = call.operands.slice(hasPattern ? 0 : 1);
  const pathspecs = call.parsed.doubleDashIndex === 0 ? operands : getPathspecs(call, operands);
  const includedPathspecs = pathspecs.filter((word) => !isExclusion(word));
  // Without `--`, a word may be a branch, and then the whole directory is searched.
  const mayAllBeRevisions =
    call.parsed.doubleDashIndex === undefined && !includedPathspecs.some(({ text }) => /^[./]|[*/]$|\*/.test(text));
  const skipsIgnored =
    !call.hasFlag("--no-exclude-standard") && (!call.hasFlag("--no-index") || call.hasFlag("--exclude-standard"));
  for (const pathspec of includedPathspecs.length === 0 || mayAllBeRevisions
    ? [...includedPathspecs, CWD_ARGUMENT]
    : includedPathspecs) {
    const { root, walk } = resolvePathspecWalk(pathspec, pathspecs.filter(isExclusion));
    call.files.push({
      access: "read",
      path: root,
      walk: { ...walk, skipsIgnored, includesTracked: true },
      printsNoContent,
    });
  }
  if (operands.some(({ text }) => /^[^:]+:/.test(text))) reportPathspecAccess(call, "read", getObjectPaths(call));
}

function inspectListFiles(call: ProgramCall): void {
  const supportedFlags = ["-z", "--cached", "--modified", "--others", "--exclude-standard", "--deduplicate"];
  if (
    !usesShellCwd(call) ||
    !call.parsed.flags.every(({ subcommandDepth, name }) => subcommandDepth === 0 || supportedFlags.includes(name))
  )
    return;
  const pathspecWalks = call.operands.filter((word) => !isExclusion(word)).map((word) => resolvePathspecWalk(word, []));
  if (
    !pathspecWalks.every(({ root }) => matchesKnownArgument(root, /^(?:\.$|[\w@][^\0]*$)/) && !root.text.includes(".."))
  )
    return;
  const roots = pathspecWalks.some(({ root }) => root.text === ".") ? [] : pathspecWalks.map(({ root }) => root);
  const [firstWalk] = pathspecWalks;
  const walk = firstWalk && pathspecWalks.length === 1 ? firstWalk.walk : resolvePathspecWalk(CWD_ARGUMENT, []).walk;
  call.output = {
    kind: "listing",
    listing: {
      roots,
      walk: {
        ...walk,
        skipsIgnored: !call.hasFlag("--others") || call.hasFlag("--exclude-standard"),
        includesTracked: true,
      },
      separator: call.hasFlag("-z") ? "nul" : "line",
    },
  };
}

/** `git rev-parse` echoes unrecognized arguments, so its output is only known for simple forms. */
function inspectRevParse(call: ProgramCall): void {
  const flags = call.parsed.flags.filter(({ subcommandDepth }) => subcommandDepth > 0).map(({ name }) => name);
  const gitPathArgument = call.getLastFlagValue("--git-path");
  // Settings and variables can relocate `hooks`, `objects`, `index` and `info`.
  const gitPath =
    flags[0] === "--git-dir"
      ? ""
      : matchesKnownArgument(gitPathArgument, /^(?!hooks|objects|index|info)\w[\w-]*$/)
        ? gitPathArgument?.text
        : undefined;
  if (flags.length === 1 && flags[0] === "--show-toplevel" && call.operands.length === 0) {
    if (usesShellCwd(call)) call.output = { kind: "repositoryRoot" };
  } else if (flags.length === 1 && gitPath !== undefined && call.operands.length === 0) {
    if (usesShellCwd(call)) call.output = { kind: "gitPath", name: gitPath };
  } else if (
    flags.every((name) => ["--verify", "--short", "--abbrev-ref", "--symbolic-full-name", "-q"].includes(name)) &&
    call.parsed.doubleDashIndex === undefined &&
    call.operands.every((word) => matchesKnownArgument(word, /^[\w@][^:]*$/))
  ) {
    call.output = { kind: "word" };
  }
}

const BLAME: CommandEntry = {
  category: "readOnly",
  style: "plain",
  flags: {
    harmless: `-L= -b --root --show-stats -l -t -p|--porcelain --line-porcelain --incremental -M=? -C=? -c -s -w
      -f|--show-name -n|--show-number -e|--show-email --date= --abbrev=? --encoding= --reverse --first-parent
      --ignore-rev= --color-lines --color-by-age --progress --no-progress --since= --minimal --no-textconv`,
    read: "--contents= --ignore-revs-file=",
    guardedRead: "-S=",
    write: "--output=",
  },
  operands: "text...",
  suggestion: "exact",
  inspect(call) {
    checkGitFlagValues(call);
    markContentPrinted(call);
    for (const word of call.operands) if (mayBeFlag(word)) call.ambiguousWords.push(word);
    reportPathspecAccess(
      call,
      "read",
      call.parsed.doubleDashIndex === undefined ? call.operands.slice(-2) : getPathspecs(call),
    );
  },
};

export const GIT_QUERY_COMMANDS: Record<string, CommandEntry> = {
  status: {
    ...createReadOnlyEntry(`-s|--short -b|--branch --show-stash --porcelain=? --long -v|--verbose -u|--untracked-files=? -z
      --ignore-submodules=? --ignored=? --column=? --no-column --ahead-behind --no-ahead-behind --renames
      --no-renames -M|--find-renames=?`),
    inspect(call) {
      if (call.hasFlag("--verbose")) markContentPrinted(call);
    },
  },
  blame: BLAME,
  annotate: BLAME,
  grep: {
    category: "readOnly",
    flags: {
      harmless: `--cached --untracked --no-index --exclude-standard --no-exclude-standard --recurse-submodules -a|--text
        --no-textconv -i|--ignore-case -I --max-depth= -r|--recursive --no-recursive -w|--word-regexp -v|--invert-match
        -h -H --full-name -E|--extended-regexp -G|--basic-regexp -P|--perl-regexp -F|--fixed-strings -n|--line-number
        --column -l|--files-with-matches|--name-only -L|--files-without-match -z|--null -o|--only-matching -c|--count
        --color=? --no-color --break --heading -p|--show-function -C|-NUM|--context= -A|--after-context=
        -B|--before-context= -W|--function-context -m|--max-count= --threads= -e= --and --or --not --all-match -q|--quiet`,
      read: "-f=",
      runsCode: "--textconv --ext-grep",
      script: "-O|--open-files-in-pager=?",
    },
    operands: "text...",
    suggestion: "exact",
    inspect: inspectGrep,
  },
  "ls-files": {
    category: "readOnly",
    flags: {
      harmless: `--cached|-c --deleted|-d --modified|-m --others|-o -i|--ignored -s|--stage -u|--unmerged -k|--killed
        --directory --no-empty-directory -z --deduplicate -x|--exclude= --exclude-standard --error-unmatch -t -v -f
        --with-tree= --full-name --recurse-submodules --abbrev=? --debug --eol --sparse --format=`,
      digest: "-X|--exclude-from=",
    },
    operands: "text...",
    inspect: inspectListFiles,
  },
  "ls-tree": createReadOnlyEntry(
    "-d -r -t -l|--long -z --name-only --name-status --object-only --full-name --full-tree --abbrev=? --format=",
  ),
  "rev-parse": {
    ...createReadOnlyEntry(`--verify -q|--quiet --short=? --abbrev-ref=? --symbolic --symbolic-full-name --all --branches=? --tags=?
      --remotes=? --glob=? --exclude=? --not --revs-only --no-revs --flags --no-flags --default= --git-dir
      --absolute-git-dir --git-common-dir --git-path= --path-format=? --show-toplevel --show-prefix --show-cdup
      --show-superproject-working-tree --show-object-format=? --show-ref-format --is-inside-git-dir --local-env-vars
      --is-inside-work-tree --is-bare-repository --is-shallow-repository --since=? --until=? --end-of-options`),
    style: "plain",
    inspect: inspectRevParse,
  },
  "cat-file": {
    category: "readOnly",
    flags: {
      harmless: "-t -s -e -p --batch-check=? --batch-all-objects --buffer --unordered -z -Z",
      needsRule: "--batch=? --batch-command=?",
      runsCode: "--textconv --filters",
    },
    operands: "text text",
    suggestion: "exact",
    inspect(call) {
      if (call.hasFlag("-t", "-s", "-e", "--batch-check") && !call.hasFlag("-p")) return;
      markContentPrinted(call);
      reportPathspecAccess(call, "read", getObjectPaths(call));
      if (call.parsed.doubleDashIndex !== undefined) call.requireRule("the object after -- is not understood");
    },
  },
  "merge-base": {
    ...createReadOnlyEntry("-a|--all --octopus --independent --is-ancestor --fork-point"),
    output: "word",
  },
  describe: {
    ...createReadOnlyEntry(`--all --tags --contains --abbrev=? --candidates= --exact-match --debug --long --match= --exclude= --always
      --first-parent --dirty=? --broken=?`),
    output: "word",
  },
  "for-each-ref": {
    ...createReadOnlyEntry(
      `${REF_FILTER_FLAGS} --count= --exclude= -s|--shell -p|--perl --python --tcl --include-root-refs`,
    ),
    inspect: checkGitFlagValues,
  },
  "show-ref": createReadOnlyEntry(
    "--head --heads --branches --tags -d|--dereference -s|--hash=? --verify --exists --abbrev=? -q|--quiet",
  ),
  "show-branch":
    createReadOnlyEntry(`-a|--all -r|--remotes --current --topo-order --date-order --sparse --more=? --list --merge-base
    --independent --no-name --sha1-name --topics --color=? --no-color`),
  "name-rev": createReadOnlyEntry(
    "--tags --refs= --exclude= --all --annotate-stdin --name-only --no-undefined --always",
  ),
  cherry: createReadOnlyEntry("-v|--verbose --abbrev=?"),
  "check-ignore": createReadOnlyEntry("-q|--quiet -v|--verbose -n|--non-matching --no-index --stdin -z"),
  "check-attr": createReadOnlyEntry("-a|--all --cached --stdin -z --source="),
  "check-ref-format": createReadOnlyEntry(
    "--branch --normalize --allow-onelevel --no-allow-onelevel --refspec-pattern",
  ),
  "check-mailmap": createReadOnlyEntry("--stdin"),
  "count-objects": createReadOnlyEntry("-v|--verbose -H|--human-readable", ""),
  "patch-id": createReadOnlyEntry("--stable --unstable --verbatim", ""),
  version: createReadOnlyEntry("--build-options", ""),
  fsck: {
    category: "readOnly",
    flags: {
      harmless: `--unreachable --dangling --no-dangling --root --tags --cache --no-reflogs --full --connectivity-only
        --strict -v|--verbose --name-objects --progress --no-progress`,
      needsRule: "--lost-found",
    },
    operands: "text...",
  },
  "hash-object": {
    category: "readOnly",
    flags: { harmless: "-t= --stdin --no-filters --literally", needsRule: "-w --stdin-paths --path=" },
    operands: "digest...",
    output: "word",
  },
};
