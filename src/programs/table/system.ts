// Programs that print system information or compute a value.
import { isSecretName } from "../../text/secrets.ts";
import { getKnownPrefix, mayChangeWordCount } from "../argument.ts";
import type { ProgramEntry } from "../entry.ts";
import type { ProgramCall } from "../program-call.ts";
import { PORTABLE_READER, TEXT_ONLY } from "./common.ts";

const NUMERIC_DATE = /^\+(?!-)(?:%[FTYymdHMSsNj]|[\w:.-]){1,64}$/;

function inspectDate(call: ProgramCall): void {
  // An operand other than `+FORMAT` sets the clock, unless BSD's -j is given.
  const setsClock =
    !call.hasFlag("-j") &&
    call.operands.some((word) => !getKnownPrefix(word).startsWith("+") || mayChangeWordCount(word));
  if (setsClock) call.requireRule("it sets the clock", "exact");
  if (call.hasOnlyFlags("-u") && NUMERIC_DATE.test(call.operands[0]?.text ?? "")) call.output = { kind: "word" };
}

export const SYSTEM: ProgramEntry[] = [
  {
    names: "date gdate",
    category: "readOnly",
    style: "getopt",
    flags: {
      harmless: "-u|--utc|--universal -d|--date= -I|--iso-8601=? -R|--rfc-email --rfc-3339= -j -v=",
      read: "-f|--file=",
      list: "-r|--reference=",
      risky: "-s|--set=",
    },
    operands: "text...",
    inspect: inspectDate,
    note: "Its only operand may be a `+FORMAT`.",
    examples: {
      approved: ["date -u +%FT%TZ", "date -d yesterday"],
      asks: ["date -s now", "date 01010000", "date -f /etc/passwd"],
    },
  },
  {
    names: "printenv",
    ...PORTABLE_READER,
    flags: { harmless: "-0|--null" },
    operands: "text...",
    inspect(call) {
      if (call.operands.length === 0) call.addRisk("secret", "it prints the environment");
      const secret = call.operands.find(({ kind, text }) => kind !== "known" || isSecretName(text));
      if (secret) call.addRisk("secret", "it prints a variable that may hold a secret", secret);
    },
    note: "Only for variables that are not named like a secret.",
    examples: { approved: ["printenv HOME"], asks: ["printenv", "printenv GITHUB_TOKEN"] },
  },
  {
    names: "sleep seq expr yes factor",
    ...TEXT_ONLY,
    examples: { approved: ["sleep 0.5", "seq -w -1 3", 'expr "$a" + 1'], asks: ["bin/sleep 1"] },
  },
  {
    names: "whoami logname arch nproc tty hostid uuidgen",
    ...PORTABLE_READER,
    flags: { harmless: "--all" },
    output: "word",
    inspect(call) {
      // On macOS, `arch -arm64 COMMAND` runs COMMAND.
      if (call.name === "arch") call.addNestedCommand(call.parsed.operandWordIndexes[0] ?? call.words.length);
    },
    examples: { approved: ["whoami", "nproc --all"], asks: ["arch -x86_64 touch marker"] },
  },
  {
    names: "uname",
    ...PORTABLE_READER,
    flags: {
      harmless: `-a|--all -s|--kernel-name -n|--nodename -r|--kernel-release -v|--kernel-version -m|--machine
        -p|--processor -i|--hardware-platform -o|--operating-system`,
    },
    examples: { approved: ["uname -sm"], asks: ["uname -S x"] },
  },
  {
    names: "id groups",
    ...PORTABLE_READER,
    flags: { harmless: "-u|--user -g|--group -G|--groups -n|--name -r|--real" },
    operands: "text...",
    examples: { approved: ["id -un", "groups root"], asks: ["id --unheard-of"] },
  },
  {
    names: "hostname",
    ...PORTABLE_READER,
    flags: {
      harmless: "-s|--short -f|--fqdn -d|--domain -i|--ip-address -I|--all-ip-addresses",
      guardedRead: "-F|--file=",
    },
    examples: { approved: ["hostname -s"], asks: ["hostname new-name", "hostname -F a.txt"] },
  },
  {
    names: "dircolors",
    ...PORTABLE_READER,
    flags: { harmless: "-b|--sh -c|--csh -p|--print-database" },
    operands: "read",
    examples: { approved: ["dircolors -b"], asks: ["dircolors /etc/passwd"] },
  },
  {
    names: "uptime users who w pinky",
    ...PORTABLE_READER,
    flags: { harmless: "-p -s -h -a -b -q -H" },
    examples: { approved: ["uptime -p", "who"], asks: ["who /etc/passwd"] },
  },
  {
    names: "df",
    ...PORTABLE_READER,
    flags: {
      harmless:
        "-a|--all -h|--human-readable -H|--si -i|--inodes -k -m -g -l|--local -P -T -t|--type= -x= --total --output=?",
    },
    operands: "probe...",
    examples: { approved: ["df -h", "df -h ."], asks: ["df --sync"] },
  },
  {
    names: "free",
    ...PORTABLE_READER,
    flags: { harmless: "-b -k -m|--mebi -g|--gibi -h|--human -w|--wide -t|--total --si" },
    examples: { approved: ["free -h"], asks: ["free --unheard-of"] },
  },
  {
    names: "lscpu lsblk vm_stat lsb_release",
    ...PORTABLE_READER,
    flags: { harmless: "-a|--all -J|--json -f -d -i -r -c" },
    examples: { approved: ["lscpu", "lsb_release -a"], asks: ["lscpu --sysroot /etc"] },
  },
  {
    names: "sw_vers",
    category: "readOnly",
    style: "singleDash",
    flags: { harmless: "-productName -productVersion -buildVersion" },
    examples: { approved: ["sw_vers -productVersion"], asks: ["sw_vers x"] },
  },
  {
    names: "getconf locale",
    ...PORTABLE_READER,
    flags: { harmless: "-a -k -m" },
    operands: "text",
    examples: { approved: ["getconf _NPROCESSORS_ONLN", "locale -a"], asks: ["getconf -v x y"] },
  },
  {
    names: "sysctl",
    ...PORTABLE_READER,
    flags: { harmless: "-n|--values -a|--all -N|--names -h", risky: "-w|--write -p|--load=?" },
    operands: "name...",
    inspect(call) {
      if (call.hasFlag("-p"))
        for (const path of [...call.getFlagValues("-p"), ...call.operands]) call.files.push({ access: "read", path });
      if (call.operands.some(({ text }) => !/^\w+(?:\.[\w-]+)*$/.test(text)))
        call.requireRule("it changes a kernel setting");
    },
    note: "Only to read a setting.",
    examples: { approved: ["sysctl -n hw.ncpu"], asks: ["sysctl vm.swappiness=1", "sysctl -p"] },
  },
  {
    names: "mount",
    ...PORTABLE_READER,
    flags: { harmless: "-l|--show-labels -t|--types=" },
    examples: { approved: ["mount"], asks: ["mount /dev/sda1 /mnt", "mount -a"] },
  },
  {
    names: "cal",
    ...PORTABLE_READER,
    flags: { harmless: "-3 -y -j -h" },
    operands: "text...",
    examples: { approved: ["cal 2 2024"], asks: ["cal --unheard-of"] },
  },
  {
    names: "numfmt",
    ...PORTABLE_READER,
    flags: { harmless: "--to= --from= --suffix= --field= --format= --padding= --header=? -d|--delimiter= --round=" },
    operands: "text...",
    examples: { approved: ["numfmt --to=iec 1024"], asks: ["numfmt --unheard-of"] },
  },
  {
    names: "bc",
    ...PORTABLE_READER,
    flags: { harmless: "-l|--mathlib -q|--quiet" },
    operands: "read...",
    examples: { approved: ["bc -l"], asks: ["bc /etc/passwd"] },
  },
];
