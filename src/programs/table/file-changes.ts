// Programs that create, change or remove files.
import type { FileUse } from "../../effects/invocation.ts";
import type { WalkOptions } from "../../files/walk-options.ts";
import {
  CWD_ARGUMENT,
  getArgumentSuffix,
  getKnownPrefix,
  mayChangeWordCount,
  toDirectoryContents,
} from "../argument.ts";
import type { ProgramEntry } from "../entry.ts";
import type { ProgramCall } from "../program-call.ts";
import { EXACT_RULE_PROGRAM } from "./common.ts";

const TRANSFER_FLAGS = "-t|--target-directory= -f|--force -i|--interactive -v|--verbose";
/** Flags that make a copy or move write to paths other than the default destination. */
const RENAMING_FLAGS = "-b --backup=? -S|--suffix= -T|--no-target-directory";
const RECURSIVE_CHANGE_FLAGS =
  "-R|--recursive -f|--silent|--quiet -v|--verbose -c|--changes -h|--no-dereference -H -L -P";

/** For `cp`, `mv`, `ln` and `install`: reports the write to the destination, and returns the source paths. */
function reportDestination(call: ProgramCall, details: Partial<FileUse>): FileUse["path"][] {
  const targetDirectory = call.getLastFlagValue("-t");
  const isImplicitCwdTarget = call.name === "ln" && call.operands.length === 1;
  const sources = targetDirectory || isImplicitCwdTarget ? call.operands : call.operands.slice(0, -1);
  const path = targetDirectory ?? (isImplicitCwdTarget ? CWD_ARGUMENT : call.operands.at(-1));
  if (!path) return sources;
  if (!targetDirectory && mayChangeWordCount(path)) call.ambiguousWords.push(path);
  call.files.push({
    access: "write",
    path,
    sources: call.hasFlag("-T") ? sources.map(toDirectoryContents) : sources,
    ...details,
  });
  return sources;
}

function inspectCopy(call: ProgramCall): void {
  // BSD's -r, unlike its -R, follows symlinks.
  const followsSymlinks = call.hasFlag("-L") || call.getFlags("-R").some(({ word }) => /^-[^-r]*r/.test(word.text));
  const walk: WalkOptions | undefined = call.hasFlag("-R", "-a") ? { followsSymlinks } : undefined;
  const createsSymlinks = call.hasFlag("-R", "-a", "-P", "-d", "-s");
  for (const path of reportDestination(call, { walk: walk && {}, createsSymlinks }))
    call.files.push({ access: "read", path, walk });
}

function inspectMove(call: ProgramCall): void {
  for (const path of reportDestination(call, { walk: {}, createsSymlinks: true })) {
    call.files.push({ access: "read", path, walk: {} }, { access: "remove", path, walk: {} });
  }
}

function inspectRecursiveFlag(call: ProgramCall): void {
  if (!call.hasFlag("-R")) return;
  call.updateOperandFiles({ walk: { followsSymlinks: call.hasFlag("-L") } });
  call.suggestion = "exact";
}

export const FILE_CHANGES: ProgramEntry[] = [
  {
    names: "mkdir",
    category: "edits",
    style: "portable",
    flags: { harmless: "-p|--parents -m|--mode= -v|--verbose" },
    operands: "write...",
    inspect: (call) => call.updateOperandFiles({ isDirectory: true, changesDirectoryEntry: true }),
    examples: { edits: ["mkdir -p out/x"], asks: ["mkdir /marker", "mkdir -p /dev/fd/63"] },
  },
  {
    names: "touch",
    category: "edits",
    style: "portable",
    flags: { harmless: "-a -m -c|--no-create -h|--no-dereference -d|--date= -t= --time=", list: "-r|--reference=" },
    operands: "write...",
    inspect: (call) => call.updateOperandFiles({ changesDirectoryEntry: true }),
    examples: { edits: ["touch -d yesterday x"], asks: ["touch /marker", "touch /dev/null", "touch /dev/stdout"] },
  },
  {
    names: "tee",
    category: "edits",
    style: "portable",
    flags: { harmless: "-a|--append -i|--ignore-interrupts -p --output-error=?" },
    operands: "write...",
    output: "input",
    examples: { edits: ["tee -a out.txt"], asks: ["tee out.txt /marker"] },
  },
  {
    names: "cp",
    category: "edits",
    style: "getopt",
    flags: {
      harmless: `${TRANSFER_FLAGS} -R|-r|--recursive -a|--archive -d -H -L|--dereference -P|--no-dereference -n|--no-clobber -p
        --preserve=? --no-preserve= --reflink=? --sparse= -u --update=? -x|--one-file-system -c`,
      needsRule: `${RENAMING_FLAGS} -l|--link -s|--symbolic-link --parents --remove-destination`,
    },
    operands: "text...",
    inspect: inspectCopy,
    examples: {
      edits: ["cp a.txt c.txt", "cp -R src lib", "cp -t docs a.txt b.txt"],
      asks: [
        "cp /etc/passwd .",
        "cp a.txt /marker",
        "cp -t /etc a.txt",
        "cp -s a.txt c.txt",
        "cp *.txt",
        "cp -RT src .",
      ],
    },
  },
  {
    names: "mv",
    category: "edits",
    style: "getopt",
    flags: { harmless: `${TRANSFER_FLAGS} -n|--no-clobber -u --update=?`, needsRule: RENAMING_FLAGS },
    operands: "text...",
    inspect: inspectMove,
    examples: { edits: ["mv a.txt c.txt", "mv -f a.txt b.txt docs"], asks: ["mv a.txt /marker", "mv /etc/passwd ."] },
  },
  {
    names: "ln link",
    ...EXACT_RULE_PROGRAM,
    reason: "it makes a link",
    flags: {
      needsRule: `${TRANSFER_FLAGS} ${RENAMING_FLAGS} -s|--symbolic -n|-h|--no-dereference -r|--relative -L|--logical -P|--physical`,
    },
    inspect(call) {
      const sources = reportDestination(call, { createsSymlinks: true });
      // A hard link gives read and write access to the source under a path that rules may not match.
      if (!call.hasFlag("-s"))
        for (const path of sources) call.files.push({ access: "read", path }, { access: "write", path });
    },
    examples: { asks: ["ln -s a.txt c.txt", "ln a.txt c.txt"] },
  },
  {
    names: "install",
    ...EXACT_RULE_PROGRAM,
    reason: "it installs files",
    flags: {
      needsRule: `${TRANSFER_FLAGS} ${RENAMING_FLAGS} -c -C|--compare -d|--directory -D -g|--group= -m|--mode= -o|--owner=
        -p|--preserve-timestamps -s|--strip`,
      script: "--strip-program=",
    },
    operands: (call) => (call.hasFlag("-d") ? "write..." : "text..."),
    inspect(call) {
      if (!call.hasFlag("-d"))
        for (const path of reportDestination(call, {})) call.files.push({ access: "read", path });
    },
    examples: { asks: ["install -m 755 a.txt c.txt"] },
  },
  {
    names: "rm",
    ...EXACT_RULE_PROGRAM,
    reason: "it removes files",
    flags: {
      needsRule: `-r|-R|--recursive -f|--force -i -I --interactive=? -d|--dir -v|--verbose -x|--one-file-system -P
        --no-preserve-root --preserve-root=?`,
    },
    operands: "remove...",
    inspect: inspectRecursiveFlag,
    examples: { approved: ["rm --help"], asks: ["rm a.txt", "rm -rf src"] },
  },
  {
    names: "rmdir unlink",
    ...EXACT_RULE_PROGRAM,
    reason: "it removes files",
    flags: { needsRule: "-p|--parents -v|--verbose --ignore-fail-on-non-empty" },
    operands: "remove...",
    examples: { asks: ["rmdir src", "unlink a.txt"] },
  },
  {
    names: "trash trash-put rimraf del-cli srm",
    suggestion: "exact",
    reason: "it removes files",
    operands: "remove...",
    inspect: (call) => call.updateOperandFiles({ walk: {} }),
    examples: { asks: ["trash src", "rimraf src"] },
  },
  {
    names: "shred truncate",
    ...EXACT_RULE_PROGRAM,
    reason: "it destroys file contents",
    flags: {
      needsRule: "-s|--size= -n|--iterations= -u --remove=? -z|--zero -f|--force -c|--no-create",
      list: "-r|--reference=",
      read: "--random-source=",
    },
    operands: "write...",
    examples: { asks: ["truncate -s 0 a.txt", "shred -u a.txt"] },
  },
  {
    names: "chmod chown chgrp chcon",
    ...EXACT_RULE_PROGRAM,
    suggestion: "withOperand",
    reason: "it changes file permissions or ownership",
    flags: { needsRule: `${RECURSIVE_CHANGE_FLAGS} --no-preserve-root --preserve-root`, list: "--reference=" },
    // In `chmod -x file` the mode looks like a flag.
    operands: (call) =>
      call.parsed.flags.some(({ definition }) => definition?.kind !== "needsRule") ? "write..." : "text write...",
    inspect: inspectRecursiveFlag,
    examples: { asks: ["chmod +x a.txt", "chmod -x a.txt", "chown -R me src"] },
  },
  {
    names: "dd",
    ...EXACT_RULE_PROGRAM,
    reason: "it copies raw data",
    inspect(call) {
      for (const word of call.operands) {
        const prefix = getKnownPrefix(word);
        if (/^[io]f=/.test(prefix))
          call.files.push({ access: prefix[0] === "i" ? "read" : "write", path: getArgumentSuffix(word, 3) });
        else if (!prefix.includes("=")) call.reportUnknownArgument(word, "a file to write");
      }
    },
    examples: { asks: ["dd if=a.txt of=c.txt"] },
  },
  {
    names: "patch",
    ...EXACT_RULE_PROGRAM,
    suggestion: "prefix",
    reason: "it changes the files that a patch names",
    flags: {
      needsRule: `-p|--strip= -R|--reverse -N|--forward -F|--fuzz= -l|--ignore-whitespace -u|--unified -b|--backup
        -f|--force -t|--batch -s|--quiet|--silent -E|--remove-empty-files --dry-run --verbose -z|--suffix=`,
      read: "-i|--input=",
      output: "-o|--output= -r|--reject-file=",
      directory: "-d|--directory=",
    },
    operands: "write read",
    examples: { asks: ["patch -p1 -i a.txt"] },
  },
  {
    names: "split csplit",
    ...EXACT_RULE_PROGRAM,
    reason: "it splits a file into new files",
    flags: {
      needsRule: "-l|--lines|-NUM= -b|--bytes= -n|--number= -a|--suffix-length= -d",
      script: "--filter=",
      write: "-f|--prefix=",
    },
    operands: (call) => (call.name === "split" ? "read write" : "read text..."),
    examples: { asks: ["split -l 10 a.txt", "split --filter=sh a.txt"] },
  },
  {
    names: "mktemp",
    ...EXACT_RULE_PROGRAM,
    suggestion: "prefix",
    reason: "it makes a temporary file",
    flags: { harmless: "-d|--directory -u|--dry-run -q|--quiet -t -p= --tmpdir=? --suffix=" },
    inspect(call) {
      const pathPrefixes = [...call.operands, ...call.getFlagValues("-p", "--tmpdir")];
      if (pathPrefixes.every((word) => /^[^-]/.test(getKnownPrefix(word))))
        call.output = { kind: "word", isTemporaryPath: true };
    },
    examples: { asks: ["mktemp -d"] },
  },
  {
    names: "mkfifo mknod",
    ...EXACT_RULE_PROGRAM,
    reason: "it makes a special file",
    flags: { needsRule: "-m|--mode=" },
    operands: (call) => (call.name === "mkfifo" ? "write..." : "write text..."),
    examples: { asks: ["mkfifo pipe"] },
  },
  {
    names: "vi vim nvim view ex ed nano pico emacs sponge dos2unix unix2dos",
    suggestion: "exact",
    infoFlags: "--version",
    reason: "it edits files",
    flags: { runsCode: "-c|--cmd= --eval=", codeFile: "-S= -u= -l|--load= --script=" },
    operands: "read...",
    inspect(call) {
      for (const { path } of call.operandFiles) {
        if (/^\+\D/.test(path.text)) call.addRisk("runsCode", "a + operand is a command for the editor", path);
        else call.files.push({ access: "write", path });
      }
    },
    examples: { asks: ["vim a.txt", "vim -c '!id' a.txt", "ed -s a.txt"] },
  },
];
