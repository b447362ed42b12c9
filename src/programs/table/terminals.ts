// Terminal multiplexers, which start commands and send keystrokes to shells.
import type { Argument } from "../../effects/invocation.ts";
import { createKnownArgument, joinArguments } from "../argument.ts";
import type { CommandEntry, ProgramEntry } from "../entry.ts";
import type { ProgramCall } from "../program-call.ts";

const NAMED_KEY = /^(?:[CMS]-\S+|Escape|Tab|BTab|BSpace|Up|Down|Left|Right|Home|End|[NP]Page|Page(?:Up|Down)|F\d+)$/;

/** tmux's commands are separated by `;` words. */
function getFirstCommandOperands({ operands }: ProgramCall): Argument[] {
  const end = operands.findIndex(({ text }) => text === ";");
  return end < 0 ? operands : operands.slice(0, end);
}

function addNextTmuxCommand(call: ProgramCall): void {
  const start = call.words.findIndex(({ text }) => text === ";") + 1;
  if (start === 0) return;
  call.suggestion = "exact";
  call.nestedCommands.push({
    kind: "command",
    words: [createKnownArgument("tmux"), ...call.words.slice(start)],
    isTransparentWrapper: false,
  });
}

/** A single operand is a shell script; several operands are a program and its arguments. */
function createTmuxLauncherEntry(harmlessFlags: string): CommandEntry {
  return {
    reason: "it runs another command",
    suggestion: "exact",
    flags: { harmless: harmlessFlags },
    flagsEndAfter: 1,
    inspect(call) {
      const words = getFirstCommandOperands(call);
      if (words.length > 1) call.nestedCommands.push({ kind: "command", words, isTransparentWrapper: false });
      else call.addNestedScript(words);
    },
  };
}

function convertKeyToText(key: string): string {
  if (/^(?:Enter|KPEnter|C-[mjc])$/i.test(key)) return "\n";
  return key === "Space" ? " " : NAMED_KEY.test(key) ? "" : key;
}

/** Adds `keys` as a nested script, on the assumption that a shell receives them. */
function addKeystrokeScript(call: ProgramCall, keys: Argument[], convertKey: (key: string) => string): void {
  const text = keys.map((key) => convertKey(key.text)).join("");
  if (text.trim() !== "") call.addNestedScript([{ ...joinArguments(keys), text }]);
}

function inspectScreen(call: ProgramCall): void {
  const [first, ...rest] = call.operands;
  if (!call.hasFlag("-X")) {
    if (!call.hasFlag("-r", "-x", "-ls", "-wipe"))
      call.addNestedCommand(call.parsed.operandWordIndexes[0] ?? call.words.length);
  } else if (first?.text === "stuff") addKeystrokeScript(call, rest, (text) => text.replace(/\\[nr]|\^[MJ]|\r/g, "\n"));
  else if (first?.text === "exec" || first?.text === "screen") call.addNestedScript(rest);
}

export const TERMINALS: ProgramEntry[] = [
  {
    names: "tmux",
    reason: "it controls terminal sessions",
    infoFlags: "-V",
    flags: { harmless: "-L= -S= -T= -2 -u", runsCode: "-f=", script: "-c=" },
    subcommands: {
      "new-session|new": createTmuxLauncherEntry("-A -d -D -E -P -X -c= -e= -f= -F= -n= -s= -t= -x= -y="),
      "new-window|neww": createTmuxLauncherEntry("-a -b -d -k -P -S -c= -e= -F= -n= -t="),
      "split-window|splitw": createTmuxLauncherEntry("-b -d -f -h -I -v -P -Z -c= -e= -F= -l= -p= -t="),
      "respawn-pane|respawnp": createTmuxLauncherEntry("-k -c= -e= -t="),
      "respawn-window|respawnw": createTmuxLauncherEntry("-k -c= -e= -t="),
      "run-shell|run": createTmuxLauncherEntry("-b -C -c= -d= -t="),
      "if-shell|if": createTmuxLauncherEntry("-b -F -t="),
      "pipe-pane|pipep": createTmuxLauncherEntry("-I -O -o -t="),
      "display-popup|popup": createTmuxLauncherEntry("-B -C -E -b= -c= -d= -e= -h= -s= -S= -t= -T= -w= -x= -y="),
      "send-keys|send": {
        ...createTmuxLauncherEntry("-F -H -K -l -M -R -X -c= -N= -t="),
        inspect: (call) =>
          addKeystrokeScript(call, getFirstCommandOperands(call), call.hasFlag("-l") ? String : convertKeyToText),
      },
    },
    inspect: addNextTmuxCommand,
    examples: { approved: ["tmux -V"], asks: ["tmux new -d ls", "tmux send-keys -t a ls Enter"] },
  },
  {
    names: "screen",
    infoFlags: "--version",
    reason: "it controls terminal sessions",
    suggestion: "exact",
    flags: {
      harmless: "-d -D -m -L -U -A -q -r -R -x -X -ls|-list -wipe -S= -e= -h= -p= -t= -T=",
      write: "-Logfile=",
      runsCode: "-c= -s=",
    },
    flagsEndAfter: 1,
    inspect: inspectScreen,
    examples: { asks: ["screen -dmS a ls"] },
  },
];
