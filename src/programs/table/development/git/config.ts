// git's configuration, whether set with `-c` or read and written with `git config`.
import type { Argument } from "../../../../effects/invocation.ts";
import { createKnownArgument, stripArgumentPrefix } from "../../../argument.ts";
import type { CommandEntry } from "../../../entry.ts";
import type { ProgramCall } from "../../../program-call.ts";
import { EXACT_RULE_COMMAND, matchesKnownArgument } from "../helpers.ts";

/** Keys that name no program, file or host, with any value. */
const HARMLESS_KEY = new RegExp(
  `^(?:${[
    String.raw`(?:color|advice|column|i18n)\.[\w.-]+`,
    String.raw`(?:user|author|committer)\.(?:name|email)`,
    String.raw`core\.(?:quotepath|abbrev|autocrlf|safecrlf|eol|filemode|ignorecase|longpaths|whitespace|commentchar)`,
    String.raw`diff\.(?:renames|renamelimit|algorithm|context|noprefix|mnemonicprefix|colormoved|indentheuristic)`,
    String.raw`log\.(?:date|decorate|abbrevcommit|follow|mailmap)`,
    String.raw`status\.(?:short|branch|showuntrackedfiles|relativepaths|renames)`,
    String.raw`grep\.(?:linenumber|column|patterntype|extendedregexp)`,
    String.raw`pull\.(?:rebase|ff)|merge\.(?:ff|conflictstyle)|rebase\.(?:autostash|autosquash)|fetch\.prune`,
    String.raw`push\.autosetupremote|init\.defaultbranch|gc\.auto|protocol\.version|rerere\.enabled`,
  ].join("|")})$`,
  "i",
);

/** Settings that disable an external program. */
const HARMLESS_SETTING = new RegExp(
  `^(?:${[
    String.raw`(?:core\.pager|pager\.[\w-]+)=(?:cat|false|)`,
    String.raw`(?:core|sequence)\.editor=(?:true|:)`,
    String.raw`(?:core\.fsmonitor|commit\.gpgsign|tag\.gpgsign|log\.showsignature)=false`,
  ].join("|")})$`,
);

/** `setting` is `key=value`, or a key alone. */
export function isHarmlessSetting(setting: string): boolean {
  const [key = ""] = setting.split("=", 1);
  return HARMLESS_KEY.test(key) || HARMLESS_SETTING.test(key.toLowerCase() + setting.slice(key.length));
}

/**
 * Matches the prefix of a setting whose value is a command line. For an alias or a helper, the value must start with
 * `!`.
 */
const COMMAND_SETTING = new RegExp(
  `^(?:${[
    String.raw`core\.(?:pager|editor|sshcommand|askpass|fsmonitor|gitproxy|alternaterefscommand)=`,
    String.raw`(?:pager\.[^=]+|sequence\.editor|interactive\.difffilter|diff\.external|uploadpack\.packobjectshook)=`,
    String.raw`[^=]+\.(?:\w*cmd|\w*command|program|textconv|driver|clean|smudge|process|uploadpack|receivepack|tunnel)=`,
    String.raw`(?:alias\.[^=]+|credential\.(?:[^=]+\.)?helper|submodule\.[^=]+\.update)=!`,
  ].join("|")})`,
  "i",
);

/** Adds the commands in the `key=value` items of `settings` as nested scripts. */
export function addSettingCommands(call: ProgramCall, settings: Argument[]): void {
  call.addNestedScriptsAfterPrefix(COMMAND_SETTING, settings);
  for (const words of settings.flatMap((setting) => stripArgumentPrefix(setting, /^alias\.[^=]+=(?!!)/i) ?? [])) {
    call.addNestedScript([createKnownArgument("git", words), words]);
  }
}

function inspectConfigRead(call: ProgramCall, key: Argument | undefined, isPattern: boolean): void {
  call.setCategory("readOnly");
  const isSingleKey = !isPattern && matchesKnownArgument(key, /^[\w.-]+$/);
  if (call.repository && !call.hasFlag("--name-only"))
    call.repository.printedSettingsPattern = isSingleKey
      ? new RegExp(`^${key?.text.replaceAll(".", "\\.")}$`, "i")
      : /^/;
  if (call.hasFlag("--file", "--blob") && !(isSingleKey && isHarmlessSetting(key?.text ?? "")))
    call.addRisk("secret", "git's configuration may hold credentials", key);
  for (const path of call.getFlagValues("--file")) call.files.push({ access: "read", path });
}

function inspectConfigWrite(call: ProgramCall): void {
  call.requireRule("it changes git's configuration", "exact");
  for (const path of call.getFlagValues("--file")) call.files.push({ access: "write", path });
  const [key, value] = call.operands;
  if (key && value && !isHarmlessSetting(`${key.text}=${value.text}`)) {
    call.addRisk("runsCode", "the setting may name a program that git runs later", key);
    if (value.kind === "known") addSettingCommands(call, [createKnownArgument(`${key.text}=${value.text}`, value)]);
  }
}

function inspectFlagForm(call: ProgramCall): void {
  if (call.parsed.subcommands.length > 1) {
    if (call.hasFlag("--get", "--get-all", "--get-regexp", "--list"))
      call.requireRule("its key may be read as a subcommand", "exact");
    return;
  }
  const [key, ...rest] = call.operands;
  if (
    call.hasFlag("--add", "--replace-all", "--unset", "--unset-all", "--rename-section", "--remove-section", "--edit")
  ) {
    inspectConfigWrite(call);
  } else if (call.hasFlag("--list")) inspectConfigRead(call, undefined, true);
  else if (call.hasFlag("--get-regexp")) inspectConfigRead(call, key, true);
  else if (call.hasFlag("--get", "--get-all") || (key?.kind === "known" && rest.length === 0))
    inspectConfigRead(call, key, false);
  else inspectConfigWrite(call);
}

export const GIT_CONFIG: CommandEntry = {
  sharedFlags: {
    harmless: `--global --system --local --worktree -f|--file= --show-origin --show-scope --name-only -z|--null
      -t|--type= --bool --int --bool-or-int --path --expiry-date --includes --no-includes --default= --fixed-value`,
    needsRule: "--blob=",
  },
  flags: {
    harmless: "--get --get-all --get-regexp -l|--list",
    risky: "--add --replace-all --unset --unset-all --rename-section --remove-section -e|--edit",
    secret: "--get-urlmatch",
  },
  // `git config user.name --get` sets the name to "--get".
  flagsEndAfter: 1,
  operands: "text...",
  subcommands: {
    get: {
      flags: { harmless: "--all --regexp --show-names --value=" },
      operands: "text",
      inspect: (call) => inspectConfigRead(call, call.operands[0], call.hasFlag("--regexp")),
    },
    list: { inspect: (call) => inspectConfigRead(call, undefined, true) },
    set: { inspect: inspectConfigWrite },
    unset: { inspect: inspectConfigWrite },
    edit: EXACT_RULE_COMMAND,
    "rename-section": EXACT_RULE_COMMAND,
    "remove-section": EXACT_RULE_COMMAND,
  },
  inspect: inspectFlagForm,
};
