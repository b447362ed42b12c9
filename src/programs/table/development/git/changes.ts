// git subcommands that change the index, the working tree or history.
// Their flags are listed so that deny rules match every alias, and so that a commit message is not parsed as a flag.
import type { CommandEntry } from "../../../entry.ts";
import type { ProgramCall } from "../../../program-call.ts";
import { EXACT_RULE_COMMAND } from "../helpers.ts";
import { getPathspecs, markContentPrinted, reportIgnoredFileReads, reportPathspecAccess } from "./paths.ts";

/** For `bisect run` and `submodule foreach`. A single operand is a shell script. */
export function addOperandsAsCommand(call: ProgramCall): void {
  const [first, ...rest] = call.operands;
  if (!first) return;
  call.addRisk("runsCode", "it runs another command", first);
  call.nestedCommands.push(
    rest.length === 0
      ? { kind: "script", script: first, isTransparentWrapper: false }
      : { kind: "command", words: call.operands, isTransparentWrapper: false },
  );
}

const SEQUENCER_FLAGS = `--continue --skip --abort --quit -e|--edit --no-edit -S|--gpg-sign=? --no-gpg-sign --signoff
  --strategy= -X|--strategy-option= --cleanup= -q|--quiet`;
const CHERRY_PICK: CommandEntry = {
  flags: { harmless: `${SEQUENCER_FLAGS} -n|--no-commit -m|--mainline= -x --ff --allow-empty` },
};
const FILTER_BRANCH_FLAGS = ["env", "tree", "index", "parent", "msg", "commit", "tag-name"].map(
  (name) => `--${name}-filter`,
);

export const GIT_WRITE_COMMANDS: Record<string, CommandEntry> = {
  "add|stage": {
    flags: {
      harmless: `-A|--all -u|--update -f|--force -p|--patch -i|--interactive -e|--edit -n|--dry-run -v|--verbose
        -N|--intent-to-add --renormalize --chmod=`,
      read: "--pathspec-from-file=",
    },
    inspect(call) {
      if (call.hasFlag("--force") && !call.hasFlag("--dry-run")) reportIgnoredFileReads(call);
    },
  },
  "update-index": {
    flags: {
      harmless: `--add --remove --replace --refresh -q --chmod= --cacheinfo= --force-remove --assume-unchanged
        --no-assume-unchanged --skip-worktree --no-skip-worktree`,
    },
    inspect(call) {
      if (call.hasFlag("--add")) reportIgnoredFileReads(call);
    },
  },
  commit: {
    flags: {
      harmless: `-m|--message= -a|--all --amend --no-verify|-n --verify -e|--edit --no-edit -s|--signoff -S|--gpg-sign=?
        --no-gpg-sign --allow-empty --allow-empty-message --author= --date= --fixup= --squash= --trailer= --cleanup=
        -C|--reuse-message= -c|--reedit-message= --reset-author -p|--patch -i|--include -o|--only -q|--quiet
        -v|--verbose -u|--untracked-files=? --dry-run`,
      read: "-F|--file= -t|--template= --pathspec-from-file=",
    },
  },
  "commit-tree": { flags: { harmless: "-p= -m=", read: "-F=" } },
  "merge-tree": {
    flags: {
      harmless: `--write-tree --trivial-merge --name-only --messages --no-messages --quiet -z --stdin --merge-base=
        --allow-unrelated-histories -X|--strategy-option=`,
    },
  },
  "merge-file": {
    flags: { harmless: "-L= -p|--stdout -q|--quiet --ours --theirs --union --diff3" },
    operands: "read...",
  },
  checkout: {
    flags: {
      harmless: `-b= -B= --orphan= -t|--track=? --no-track -d|--detach -q|--quiet -m|--merge --ours --theirs -p|--patch
        --conflict= --recurse-submodules`,
      read: "--pathspec-from-file=",
      risky: "-f|--force",
    },
    inspect(call) {
      if (!call.hasFlag("-b", "-B", "--orphan", "--detach", "--track"))
        reportPathspecAccess(call, "write", getPathspecs(call));
    },
  },
  switch: {
    flags: {
      harmless: "-c|--create= -C|--force-create= --orphan= -t|--track=? --no-track -d|--detach -q|--quiet -m|--merge",
      risky: "-f|--force|--discard-changes",
    },
  },
  restore: {
    flags: {
      harmless: "-s|--source= -S|--staged -W|--worktree -p|--patch -q|--quiet --ours --theirs -m|--merge",
      read: "--pathspec-from-file=",
    },
    inspect(call) {
      if (call.hasFlag("--worktree") || !call.hasFlag("--staged")) reportPathspecAccess(call, "write", call.operands);
    },
  },
  reset: {
    flags: {
      harmless: "--soft --mixed --keep --merge -p|--patch -q|--quiet -N|--intent-to-add",
      read: "--pathspec-from-file=",
      risky: "--hard",
    },
    suggestion: "withOperand",
  },
  rm: {
    flags: {
      harmless: "-r -f|--force --cached -n|--dry-run -q|--quiet --ignore-unmatch --sparse",
      read: "--pathspec-from-file=",
    },
    suggestion: "exact",
    inspect(call) {
      if (!call.hasFlag("--cached")) reportPathspecAccess(call, "remove", call.operands);
    },
  },
  mv: {
    flags: { harmless: "-f|--force -k -n|--dry-run -v|--verbose" },
    inspect(call) {
      const sources = call.operands.slice(0, -1);
      // Report a read of each source, because Read rules for the old path do not match the new path.
      for (const path of sources)
        call.files.push({ access: "read", path, printsNoContent: true }, { access: "remove", path });
      for (const path of call.operands.slice(-1))
        call.files.push({ access: "write", path, sources, createsSymlinks: true });
    },
  },
  clean: {
    flags: {
      harmless: "-f|--force -d -x -X -e|--exclude= -q|--quiet",
      readOnly: "-n|--dry-run",
      risky: "-i|--interactive",
    },
    operands: "text...",
    suggestion: "exact",
    inspect(call) {
      if (!call.hasFlag("--dry-run")) reportPathspecAccess(call, "remove", call.operands);
    },
  },
  apply: {
    flags: {
      harmless: `--cached --index -R|--reverse -p= -C= -v|--verbose -q|--quiet --unidiff-zero --recount --whitespace=
        --ignore-whitespace --ignore-space-change --exclude= --include= --directory= -z`,
      readOnly: "--check --stat --numstat --summary",
      needsRule: "--apply -3|--3way --reject -N|--intent-to-add",
      risky: "--unsafe-paths",
    },
    operands: "read...",
    inspect: markContentPrinted,
  },
  merge: {
    flags: {
      harmless: `${SEQUENCER_FLAGS} -s|--strategy= -m|--message= --ff --no-ff --ff-only --squash --commit --no-commit
        --no-verify --autostash --allow-unrelated-histories`,
      read: "-F|--file=",
    },
  },
  rebase: {
    flags: {
      harmless: `${SEQUENCER_FLAGS} -s|--strategy= -i|--interactive --onto= --root --autosquash --autostash --no-verify
        -f|--force-rebase -r|--rebase-merges=? --keep-base --update-refs --empty= -C=`,
      script: "-x|--exec=",
    },
  },
  "cherry-pick": CHERRY_PICK,
  revert: CHERRY_PICK,
  am: { flags: { harmless: `${SEQUENCER_FLAGS} -3|--3way -p=` }, operands: "read..." },
  init: {
    flags: {
      harmless: "-b|--initial-branch= -q|--quiet --bare",
      write: "--separate-git-dir=",
      runsCode: "--template=",
    },
    operands: "write",
  },
  "format-patch": { flags: { write: "-o|--output-directory= --output=", runsCode: "--ext-diff" } },
  archive: {
    flags: {
      harmless: "--format= --prefix=",
      write: "-o|--output=",
      read: "--add-file=",
      risky: "--remote=",
      script: "--exec=",
    },
    inspect: (call) => reportPathspecAccess(call, "read", call.operands.slice(1)),
  },
  difftool: {
    flags: { script: "-x|--extcmd=" },
    suggestion: "exact",
  },
  "filter-branch": {
    flags: { harmless: "-f|--force", script: `${FILTER_BRANCH_FLAGS.join("= ")}= --setup=` },
    suggestion: "exact",
  },
  "filter-repo": EXACT_RULE_COMMAND,
  "update-ref": { ...EXACT_RULE_COMMAND, flags: { harmless: "-m=" } },
  "send-email": EXACT_RULE_COMMAND,
  mergetool: EXACT_RULE_COMMAND,
  replace: EXACT_RULE_COMMAND,
  prune: EXACT_RULE_COMMAND,
  gc: { flags: { risky: "--prune=?" } },
};
