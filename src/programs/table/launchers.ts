// Programs that start another command and change how it runs. They need a rule, and deny rules also match the nested
// command.
import { createUnknownArgument } from "../argument.ts";
import type { ProgramEntry } from "../entry.ts";
import type { ProgramCall } from "../program-call.ts";
import { EXACT_RULE_PROGRAM } from "./common.ts";
import { addCommandAfterAssignments } from "./wrappers.ts";

const LAUNCHER = { ...EXACT_RULE_PROGRAM, reason: "it runs another command", operands: "command" };
const AS_ANOTHER_USER = { ...EXACT_RULE_PROGRAM, reason: "it runs a command as another user" };

function addDefaultShell(call: ProgramCall): void {
  if (call.nestedCommands.length === 0)
    call.nestedCommands.push({ kind: "scriptFromInput", isTransparentWrapper: false });
}

function inspectSudo(call: ProgramCall): void {
  if (call.hasFlag("-e")) for (const path of call.operands) call.files.push({ access: "write", path });
  else addCommandAfterAssignments(call, call.hasFlag("-i") ? createUnknownArgument() : call.getLastFlagValue("-D"));
  if (call.hasFlag("-s", "-i")) addDefaultShell(call);
}

function inspectFlock(call: ProgramCall): void {
  const [, first, script] = call.operands;
  if (script && (first?.text === "-c" || first?.text === "--command")) call.addNestedScript([script]);
  else call.addNestedCommand(call.parsed.operandWordIndexes[1] ?? call.words.length);
}

function inspectParallel(call: ProgramCall): void {
  const separatorIndex = call.operands.findIndex(({ text }) => text.startsWith(":::"));
  const command = separatorIndex < 0 ? call.operands : call.operands.slice(0, separatorIndex);
  if (command.length === 0) return call.addRisk("mayRunUnanalyzedCode", "it runs its input as commands");
  call.addNestedScript([...command, ...call.operands.slice(command.length + 1)]);
  if (separatorIndex < 0) call.addRisk("unknownArgument", "it adds words from its input to the command");
}

export const LAUNCHERS: ProgramEntry[] = [
  {
    names: "sudo doas pkexec",
    ...AS_ANOTHER_USER,
    infoFlags: "--version",
    flags: {
      needsRule: `-u|--user= -g|--group= -D|--chdir= -R|--chroot= -C|--close-from= -h|--host= -p|--prompt= -r|--role=
        -t|--type= -T|--command-timeout= -U|--other-user= -a= -n|--non-interactive -E --preserve-env=? -H|--set-home
        -S|--stdin -b|--background -k|--reset-timestamp -s|--shell -i|--login -e|--edit -l|--list -v|--validate`,
    },
    flagsEndAfter: 1,
    inspect: inspectSudo,
    examples: { asks: ["sudo ls", "sudo -u root A=1 ls", "doas ls"] },
  },
  {
    names: "su runuser",
    ...AS_ANOTHER_USER,
    flags: { needsRule: "-c|--command|--session-command= -s|--shell= -g|--group= -u|--user= -l|--login -m|-p" },
    inspect(call) {
      call.addNestedScript(call.getFlagValues("-c").slice(-1));
      if (call.hasFlag("-u"))
        call.addNestedCommand(call.parsed.operandWordIndexes[0] ?? call.words.length, call.operands);
      addDefaultShell(call);
    },
    examples: { asks: ["su -c ls root"] },
  },
  {
    names: "watch",
    ...LAUNCHER,
    flags: {
      needsRule:
        "-n|--interval= -q|--equexit= -d|--differences=? -t|--no-title -c|--color -e|--errexit -g|--chgexit -x|--exec",
    },
    flagsEndAfter: 1,
    operands: (call) => (call.hasFlag("-x") ? "command" : "text..."),
    inspect(call) {
      if (!call.hasFlag("-x")) call.addNestedScript(call.operands);
    },
    examples: { asks: ["watch -n1 ls"] },
  },
  {
    names: "setsid busybox toybox unbuffer chronic nocorrect dbus-run-session torsocks valgrind",
    ...LAUNCHER,
    infoFlags: "",
    flags: { needsRule: "-f|--fork -w|--wait -c|--ctty" },
    examples: { asks: ["setsid ls", "busybox ls"] },
  },
  {
    names: "systemd-run",
    ...LAUNCHER,
    flags: {
      needsRule: `--user --system --scope --wait -t|--pty -P|--pipe -q|--quiet -G|--collect -d|--same-dir -S|--shell
        -u|--unit= -p|--property= -E|--setenv= -H|--host= -M|--machine= --description= --slice= --uid= --gid= --nice=
        --service-type= --on-active= --on-boot= --on-calendar= --on-unit-active= --timer-property=`,
      directory: "--working-directory=",
    },
    examples: { asks: ["systemd-run --user -p MemoryMax=1G ls"] },
  },
  {
    names: "sshpass proxychains proxychains4",
    ...LAUNCHER,
    infoFlags: "",
    flags: { needsRule: "-p= -d= -P= -e -q -v", digest: "-f=" },
    examples: { asks: ["sshpass -e ssh host"] },
  },
  {
    names: "caffeinate",
    ...LAUNCHER,
    infoFlags: "",
    flags: { needsRule: "-d -i -m -s -u -t= -w=" },
    examples: { asks: ["caffeinate -i ls"] },
  },
  {
    names: "flock",
    ...LAUNCHER,
    flags: {
      needsRule: "-s|--shared -x|-e|--exclusive -n|--nonblock -o|--close -w|--timeout|--wait= -E|--conflict-exit-code=",
    },
    flagsEndAfter: 1,
    operands: "write text...",
    inspect: inspectFlock,
    examples: { asks: ["flock lock ls", "flock lock -c ls"] },
  },
  {
    names: "ionice",
    ...LAUNCHER,
    flags: { needsRule: "-c|--class= -n|--classdata= -p|--pid= -t|--ignore" },
    examples: { asks: ["ionice -c 3 ls"] },
  },
  {
    names: "taskset chrt runcon gosu su-exec faketime",
    ...LAUNCHER,
    operands: "text command",
    examples: { asks: ["taskset -c 0 ls"] },
  },
  {
    names: "chroot",
    ...LAUNCHER,
    flags: { needsRule: "--userspec= --groups= -u= -g= -G=" },
    operands: "text command",
    inspect: addDefaultShell,
    examples: { asks: ["chroot src ls"] },
  },
  {
    names: "unshare nsenter",
    ...LAUNCHER,
    flags: { needsRule: "-t|--target= -S|--setuid= -G|--setgid= -R= --propagation= --map-user= --map-group=" },
    inspect: addDefaultShell,
    examples: { asks: ["unshare -n ls"] },
  },
  {
    names: "strace ltrace",
    ...LAUNCHER,
    flags: {
      needsRule: "-f -c -t -T -y -q -v -e= -p|--attach= -s|--string-limit= -u|--user= -E|--env= -P= -a= -I= -S= -X=",
      write: "-o|--output=",
    },
    inspect(call) {
      call.addNestedScriptsAfterPrefix(/^[|!]/, call.getFlagValues("-o"));
    },
    examples: { asks: ["strace -f -e trace=open ls"] },
  },
  {
    names: "script",
    ...LAUNCHER,
    flags: { needsRule: "-c|--command= -q|--quiet -e|--return -a|--append -f|--flush" },
    // BSD's version takes the command after the file, and Linux's takes it from -c.
    operands: (call) => (call.hasFlag("-c") ? "write" : "write text..."),
    inspect(call) {
      if (call.hasFlag("-c")) call.addNestedScript(call.getFlagValues("-c").slice(-1));
      const wordIndex = call.parsed.operandWordIndexes[1];
      if (wordIndex !== undefined) call.addNestedCommand(wordIndex);
      addDefaultShell(call);
    },
    examples: { asks: ["script -qc ls out.txt", "script -q out.txt ls"] },
  },
  {
    names: "parallel",
    ...LAUNCHER,
    flags: {
      needsRule:
        "-j|-P|--jobs= -n|--max-args= -N= -I= -d|--delimiter= -S|--sshlogin= --halt= --timeout= -k|--keep-order -0|--null",
      read: "-a|--arg-file=",
    },
    flagsEndAfter: 1,
    operands: "text...",
    inspect: inspectParallel,
    examples: { asks: ["parallel -j4 wc -l ::: a.txt b.txt"] },
  },
];
