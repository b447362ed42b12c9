// git subcommands that connect to another repository.
import type { Argument } from "../../../../effects/invocation.ts";
import type { CommandEntry } from "../../../entry.ts";
import type { ProgramCall } from "../../../program-call.ts";
import { addImpliedFlag, matchesKnownArgument } from "../helpers.ts";
import { addSettingCommands } from "./config.ts";

/** A remote that is a URL or path instead of a configured name needs an exact rule. */
function inspectRemotes(call: ProgramCall, remotes: Argument[]): void {
  for (const remote of remotes) {
    if (matchesKnownArgument(remote, /^\w[\w-]*$/)) continue;
    if (remote.text.includes("://")) call.urls.push(remote);
    call.addNestedScriptsAfterPrefix(/^ext::/, [remote]);
    if (/^[\w+.-]+::/.test(remote.text)) call.addRisk("runsCode", "the address names a helper program", remote);
    call.requireRule("it reaches a repository that the command names", "exact");
  }
}

function inspectFirstRemote(call: ProgramCall): void {
  inspectRemotes(call, [...call.operands.slice(0, 1), ...call.getFlagValues("--repo")]);
}

/** Querying a configured remote is read-only, provided that the git config specifies no program for the connection. */
export function inspectRemoteQuery(call: ProgramCall, remotes = call.operands): void {
  inspectRemotes(call, remotes);
  if (!call.repository) return;
  call.repository.connectsToRemote = true;
  if (call.hasFlag("--get-url")) call.repository.printedSettingsPattern = REMOTE_URL_SETTINGS;
}

/** Matches the config keys that determine a remote's URL. */
export const REMOTE_URL_SETTINGS = /^remote\..*url$|^url\./;

const CONNECTION_REASON = "connecting runs the programs that the repository's config names";

const PUSH_REASON = "it changes a remote repository";

function inspectPush(call: ProgramCall): void {
  inspectFirstRemote(call);
  for (const { text } of call.operands.slice(1)) {
    if (!/^(?:\+|:.)/.test(text)) continue;
    addImpliedFlag(call, text.startsWith("+") ? "--force" : "--delete");
    call.requireRule("it overwrites or deletes a remote branch", "exact");
  }
}

const PLUMBING_PUSH: CommandEntry = {
  aliasOf: "push",
  reason: PUSH_REASON,
  flags: {
    harmless: `-n|--dry-run --all --stdin --atomic --thin -q|--quiet -v|--verbose --progress -o|--push-option= --remote=
      --signed=? --force-with-lease=? --force-if-includes`,
    risky: "--force|-f --delete|-d|-D --mirror",
    script: "--receive-pack|--exec=",
  },
  suggestion: "exact",
  inspect(call) {
    inspectPush(call);
    // Without a ref, the command updates every branch that exists in both repositories.
    if (call.operands.length < 2 || call.hasFlag("--stdin")) addImpliedFlag(call, "--all");
  },
};

const FETCH_FLAGS = `--all -a|--append --depth= --deepen= --shallow-since= --shallow-exclude= --unshallow --dry-run -f|--force
  -p|--prune -P|--prune-tags -t|--tags --no-tags --refmap= --recurse-submodules=? -j|--jobs= --filter= -q|--quiet
  -v|--verbose --progress -o|--server-option= --set-upstream`;

export const GIT_REMOTE_COMMANDS: Record<string, CommandEntry> = {
  "ls-remote": {
    category: "readOnly",
    flags: {
      harmless: "-h|--heads -b|--branches -t|--tags --refs -q|--quiet --exit-code --symref --sort= --get-url",

      script: "--upload-pack|--exec=",
    },
    flagsEndAfter: 1,
    operands: "text...",
    inspect(call) {
      inspectRemoteQuery(call, call.operands.slice(0, 1));
    },
  },
  fetch: {
    reason: CONNECTION_REASON,
    flags: { harmless: FETCH_FLAGS, script: "--upload-pack=" },
    inspect: inspectFirstRemote,
  },
  pull: {
    flags: {
      harmless: `${FETCH_FLAGS} -r|--rebase=? --no-rebase --ff --no-ff --ff-only --autostash --no-autostash --no-edit --squash
        --no-verify -s|--strategy= -X|--strategy-option=`,
      script: "--upload-pack=",
    },
    inspect: inspectFirstRemote,
  },
  push: {
    reason: PUSH_REASON,
    flags: {
      harmless: `-u|--set-upstream -n|--dry-run --all|--branches --tags --follow-tags --atomic --porcelain --no-verify
        --verify -q|--quiet -v|--verbose --progress -o|--push-option= --repo= --signed=? --recurse-submodules=
        --force-with-lease=? --force-if-includes`,
      risky: "--force|-f --delete|-d --mirror --prune",
      script: "--receive-pack|--exec=",
    },
    inspect: inspectPush,
  },
  "send-pack": PLUMBING_PUSH,
  "http-push": PLUMBING_PUSH,
  subtree: {
    sharedFlags: {
      harmless: `-P|--prefix= -q|--quiet -d|--debug --annotate= -b|--branch= --onto= --ignore-joins --rejoin --squash
        -m|--message=`,
    },
    subcommands: { push: { aliasOf: "push", reason: PUSH_REASON, flags: { risky: "--force" }, inspect: inspectPush } },
  },
  clone: {
    flags: {
      harmless: `-b|--branch= -o|--origin= --depth= --filter= --shallow-since= --shallow-exclude= --reference= -j|--jobs=
        --single-branch --bare --mirror -n|--no-checkout -q|--quiet --recurse-submodules|--recursive=? --sparse`,
      write: "--separate-git-dir=",
      runsCode: "-c|--config= --template=",
      script: "-u|--upload-pack=",
    },
    operands: "text write",
    suggestion: "exact",
    inspect(call) {
      inspectFirstRemote(call);
      addSettingCommands(call, call.getFlagValues("--config"));
    },
  },
};
