// Programs that compare files, or show their bytes.
import { mayArgumentMatch } from "../argument.ts";
import type { ProgramEntry } from "../entry.ts";
import { createNameExclusionFilter, getFlagPatterns } from "../walks/exclusions.ts";
import { PORTABLE_READER } from "./common.ts";
import { reportPrefixedFileReads } from "./transfers.ts";

export const FILE_READERS: ProgramEntry[] = [
  {
    names: "diff",
    category: "readOnly",
    style: "getopt",
    flags: {
      harmless: `--normal -q|--brief -s|--report-identical-files -c -C= --context=? -u -U= --unified=? -e|--ed -n|--rcs
        -y|--side-by-side -W|--width= --left-column --suppress-common-lines -p|--show-c-function -F|--show-function-line=
        -L|--label= -t|--expand-tabs -T|--initial-tab --tabsize= -r|--recursive --no-dereference -N|--new-file
        -x|--exclude= -i|--ignore-case -E|--ignore-tab-expansion -Z|--ignore-trailing-space -b|--ignore-space-change
        -w|--ignore-all-space -B|--ignore-blank-lines -I|--ignore-matching-lines= -a|--text --strip-trailing-cr
        -d|--minimal --color=? --line-format= --old-line-format= --new-line-format= --unchanged-line-format=`,
      read: "-X|--exclude-from=",
      needsRule: "--from-file= --to-file=",
    },
    operands: "read...",
    inspect(call) {
      // Even without -r, two directories are compared file by file.
      const walk = { followsSymlinks: !call.hasFlag("--no-dereference"), maxDepth: call.hasFlag("-r") ? undefined : 1 };
      const filter = createNameExclusionFilter(getFlagPatterns(call, call.getFlags("-x")));
      const fileUse = { walk: { ...walk, ...filter }, printsNoContent: call.hasFlag("-q") };
      call.updateOperandFiles(fileUse);
      for (const path of call.getFlagValues("--from-file", "--to-file"))
        call.files.push({ access: "read", path, ...fileUse });
    },
    examples: {
      approved: ["diff -u a.txt b.txt", "diff -rq src docs"],
      asks: ["diff a.txt /etc/passwd", "diff --to-file=/etc/passwd a.txt"],
    },
  },
  {
    names: "cmp",
    ...PORTABLE_READER,
    flags: { harmless: "-b|--print-bytes -i|--ignore-initial= -l|--verbose -n|--bytes= -s|--quiet|--silent" },
    operands: (call) => (call.hasFlag("-b", "-l") ? "read..." : "digest..."),
    examples: { approved: ["cmp -s a.txt b.txt"], asks: ["cmp -l a.txt /etc/passwd"] },
  },
  {
    names: "file",
    category: "readOnly",
    style: "getopt",
    flags: {
      harmless: `-b|--brief -i|--mime -I --mime-type --mime-encoding --extension -k|--keep-going -L|--dereference
        -h|--no-dereference -N|--no-pad -0|--print0 -r|--raw -F|--separator= -e|--exclude=`,
      needsRule: "-C|--compile -z|--uncompress",
      guardedRead: "-m|--magic-file= -M= -f|--files-from=",
    },
    operands: "digest...",
    examples: { approved: ["file -b --mime-type a.txt"], asks: ["file -C -m a.txt", "file -f a.txt"] },
  },
  {
    names: "md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum cksum sum shasum",
    ...PORTABLE_READER,
    flags: {
      harmless: "-b|--binary -t|--text --tag -z|--zero -a|--algorithm= -l|--length=",
      needsRule: "-c|--check",
    },
    operands: "digest...",
    examples: {
      approved: ["shasum -a 256 a.txt", "sha256sum a.txt"],
      asks: ["sha256sum -c a.txt", "md5sum /etc/passwd"],
    },
  },
  {
    names: "md5",
    ...PORTABLE_READER,
    flags: { harmless: "-q -r -s=" },
    operands: "digest...",
    examples: { approved: ["md5 -q a.txt"], asks: ["md5 /etc/passwd"] },
  },
  {
    names: "base64 base32 basenc",
    ...PORTABLE_READER,
    flags: {
      // BSD's -i takes the input file, which this entry parses as the operand.
      harmless: "-d|-D|--decode -i|--ignore-garbage -w|--wrap= -b|--break= --base64 --base64url --base32 --base16",
      output: "-o|--output=",
    },
    operands: "read",
    examples: { approved: ["base64 --decode", "base64 -i a.txt"], asks: ["base64 -o marker", "base64 -i /etc/passwd"] },
  },
  {
    names: "xxd",
    category: "readOnly",
    flags: { harmless: "-a -b -C -E -e -i -p|-ps|-plain -r|-revert -u -d -c|-cols= -g= -l|-len= -o= -s|-seek=" },
    flagsEndAfter: 1,
    operands: "read output",
    inspect(call) {
      // xxd parses only the first letter of a bundle, so in `-pl 5` it treats `5` as a file.
      if (call.parsed.flags.some(({ isBundled }) => isBundled)) call.requireRule("xxd does not read bundled flags");
    },
    examples: { approved: ["xxd -l 64 a.txt", "xxd -r -p"], asks: ["xxd a.txt marker", "xxd -pl 5 marker"] },
  },
  {
    names: "od",
    ...PORTABLE_READER,
    flags: {
      harmless: `-A|--address-radix= -j|--skip-bytes= -N|--read-bytes= -t|--format= -v|--output-duplicates -w|--width=?
        -a -b -c -d -f -h -i -l -o -s -x`,
    },
    operands: "read...",
    examples: { approved: ["od -An -tx1 a.txt"], asks: ["od -c /etc/passwd"] },
  },
  {
    names: "hexdump hd",
    ...PORTABLE_READER,
    flags: {
      harmless: "-b -c -C|--canonical -d -o -x -v|--no-squeezing -e|--format= -n|--length= -s|--skip=",
      guardedRead: "-f|--format-file=",
    },
    operands: "read...",
    examples: { approved: ["hexdump -C -n 32 a.txt"], asks: ["hexdump -f /etc/passwd"] },
  },
  {
    names: "strings",
    ...PORTABLE_READER,
    flags: { harmless: "-a|--all -f|--print-file-name -n|--bytes|-NUM= -t|--radix= -e|--encoding= -o" },
    operands: "read...",
    inspect(call) {
      if (call.words.some((word) => mayArgumentMatch(word, /^@/)))
        call.requireRule("it takes further arguments from a file");
      reportPrefixedFileReads(call, call.operands, /^@/);
    },
    examples: { approved: ["strings -n 8 a.txt"], asks: ["strings @a.txt"] },
  },
];
