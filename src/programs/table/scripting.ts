// Programs that take a script in a domain-specific language: sed, awk, jq and yq.
import type { Argument } from "../../effects/invocation.ts";
import { isSecretName } from "../../text/secrets.ts";
import { createKnownArgument, getKnownPrefix, mayChangeWordCount } from "../argument.ts";
import type { ProgramEntry } from "../entry.ts";
import type { ProgramCall } from "../program-call.ts";
import { inspectAwk } from "../scripts/awk.ts";
import { checkScriptLength, inspectInlineScript, reportFiles } from "../scripts/findings.ts";
import { inspectJq } from "../scripts/jq.ts";
import { inspectSed } from "../scripts/sed.ts";

function reportScriptFiles(call: ProgramCall): void {
  for (const path of call.getFlagValues("-f")) {
    call.files.push({ access: "read", path });
    call.addRisk("runsCode", "its script is in a file, and could run a command", path);
  }
}

/** Returns the word after an `-i` with no attached value, which BSD sed treats as the backup suffix. */
function getWordAfterInPlaceFlag(call: ProgramCall): Argument | undefined {
  const flag = call.getFlags("-i").at(-1);
  return flag?.values.length === 0 && call.parsed.operandWordIndexes[0] === flag.end ? call.operands[0] : undefined;
}

/** Returns the suffix in `-i ''` or `-i .bak`. These forms are only useful with BSD sed. */
function getBsdBackupSuffix(call: ProgramCall): Argument | undefined {
  const word = getWordAfterInPlaceFlag(call);
  if (word?.kind !== "known") return undefined;
  return word.text === "" || (/^\.\w+$/.test(word.text) && !call.hasFlag("-e", "-f")) ? word : undefined;
}

function getSedOperandRoles(call: ProgramCall): string {
  return `${getBsdBackupSuffix(call) ? "text " : ""}${call.hasFlag("-e", "-f") ? "" : "name "}read...`;
}

function reportEditedOperands(call: ProgramCall, suffix: Argument | undefined, discardsInput: boolean): void {
  call.setCategory("edits");
  // With `sed -i '' a.txt`, GNU sed rewrites `a.txt`, whereas BSD sed treats it as the script.
  if (call.operandFiles.length === 0) call.requireRule("the file that it edits cannot be determined");
  if (suffix && (suffix.kind !== "known" || /[/*]/.test(suffix.text)))
    call.requireRule("its backup suffix could resolve to any path");
  for (const { path } of call.operandFiles) {
    call.files.push({
      access: "write",
      path,
      changesDirectoryEntry: true,
      truncatesFile: discardsInput && !suffix?.text,
    });
    if (!suffix?.text || path.kind === "unknown") continue;
    const text = path.text + suffix.text;
    const backup =
      path.kind === "known"
        ? createKnownArgument(text, path)
        : { ...path, text, paths: path.paths.map((filePath) => filePath + suffix.text) };
    call.files.push({ access: "write", path: backup });
  }
}

/** Returns the operand that only BSD sed would treat as the script. */
function getBsdScriptOperand(call: ProgramCall): Argument | undefined {
  const firstScript = call.getFlags("-e", "-f")[0];
  const index = getWordAfterInPlaceFlag(call) ? 1 : 0;
  if (firstScript)
    return (call.parsed.operandWordIndexes[index] ?? Infinity) < firstScript.start ? call.operands[index] : undefined;
  return index === 1 && !getBsdBackupSuffix(call) ? call.operands[1] : undefined;
}

function inspectSedCall(call: ProgramCall): void {
  const suffix = getBsdBackupSuffix(call);
  const fragments = call.hasFlag("-e", "-f")
    ? call.getFlagValues("-e")
    : call.operands.slice(suffix ? 1 : 0, suffix ? 2 : 1);
  const { discardsInput = false } = inspectInlineScript(call, fragments, inspectSed);
  reportScriptFiles(call);
  const bsdScript = getBsdScriptOperand(call);
  if (bsdScript?.kind === "known" && checkScriptLength(call, [bsdScript]))
    reportFiles(call, "write", inspectSed(bsdScript.text).writes, bsdScript);
  if (!call.hasFlag("-i")) return;
  reportEditedOperands(call, suffix ?? call.getLastFlagValue("-i"), discardsInput || call.hasFlag("-n", "-f"));
  // GNU sed treats the suffix as an empty script, so -n truncates the file that the next word names.
  if (suffix && call.hasFlag("-n"))
    for (const path of fragments) call.files.push({ access: "write", path, changesDirectoryEntry: true });
}

function inspectAwkCall(call: ProgramCall): void {
  // Every library is a file, except `inplace`, which is bundled with gawk.
  for (const path of call.getFlagValues("-i")) if (path.text !== "inplace") call.files.push({ access: "read", path });
  const isProgramInFlags = call.hasFlag("-e", "-f");
  const { variables } = inspectInlineScript(
    call,
    isProgramInFlags ? call.getFlagValues("-e") : call.operands.slice(0, 1),
    inspectAwk,
  );
  reportScriptFiles(call);
  if (variables.some((name) => name === undefined || isSecretName(name))) {
    call.addRisk("secret", "its program reads the environment");
  }
  const isInPlace = call
    .getFlagValues("-i")
    .some(({ kind, text }) => kind !== "known" || /(?:^|\/)inplace(?:\.awk)?$/.test(text));
  for (const path of call.operands.slice(isProgramInFlags ? 0 : 1)) {
    const isAssignment = /^[A-Za-z_]\w*=/.test(getKnownPrefix(path)) && !mayChangeWordCount(path);
    if (isAssignment || path.text === "-") continue;
    call.files.push({ access: "read", path });
    if (isInPlace) call.files.push({ access: "write", path, changesDirectoryEntry: true, truncatesFile: true });
  }
}

function inspectJqCall(call: ProgramCall): void {
  const [filter] = call.operands;
  // Operands after --args or --jsonargs are text; earlier ones are input files.
  const textStart = call.getFlags("--args", "--jsonargs")[0]?.start ?? Infinity;
  for (const [index, path] of call.operands.entries()) {
    const isFile = index === 0 ? call.hasFlag("-f") : (call.parsed.operandWordIndexes[index] ?? 0) < textStart;
    if (isFile && path.text !== "-") call.files.push({ access: "read", path });
  }
  if (filter?.kind !== "known" || call.hasFlag("-f") || !checkScriptLength(call, [filter])) return;
  const { readsEnvironment, loadsModules } = inspectJq(filter.text);
  if (readsEnvironment) call.addRisk("secret", "its filter reads the environment", filter);
  if (loadsModules) call.requireRule("its filter loads a module");
}

/** Two programs with different languages are named yq, so keywords are also matched inside strings. */
function inspectYq(call: ProgramCall): void {
  const [expression, ...files] = call.operands.slice(
    /^(?:e|ea|eval|eval-all)$/.test(call.operands[0]?.text ?? "") ? 1 : 0,
  );
  if (!expression || !checkScriptLength(call, [expression])) return;
  // yq reads `expression` as a file if a file with that name exists.
  for (const path of [expression, ...files]) {
    if (path.text !== "-") call.files.push({ access: "read", path });
    if (path.text !== "-" && call.hasFlag("-i") && path !== expression)
      call.files.push({ access: "write", path, changesDirectoryEntry: true });
  }
  if (expression.kind !== "known") call.ambiguousWords.push(expression);
  const code = expression.text.replace(/(?<!\.)\.[A-Za-z_]\w*/g, " ");
  if (/env|ENV/.test(code)) call.addRisk("secret", "its expression reads the environment", expression);
  if (/eval|system/.test(code)) call.addRisk("runsCode", "its expression runs code", expression);
  if (/load|import|include|modulemeta/.test(code)) call.requireRule("its expression loads other files");
}

export const SCRIPTING: ProgramEntry[] = [
  {
    names: "sed gsed",
    category: "readOnly",
    style: "portable",
    flags: {
      harmless: `-n|--quiet|--silent -e|--expression= -E|-r|--regexp-extended -i|--in-place=? -s|--separate
        -u|--unbuffered -z|--null-data --sandbox --debug --follow-symlinks --line-length=`,
      needsRule: "-f|--file=",
    },
    operands: getSedOperandRoles,
    inspect: inspectSedCall,
    note: "The script may not use `w` or `e`. `-i` is an edit.",
    examples: {
      approved: ["sed -n '10,20p' a.txt", "sed -e 's/w/e/g' -e '/e /d' a.txt", "sed -n '/^write/,/^}/p' a.txt"],
      edits: [
        "sed -i s/a/b/ a.txt",
        "sed -i '' '/x/d' a.txt",
        "sed -Ei.bak -e s/a/b/ a.txt",
        "sed --in-pl s/a/b/ a.txt",
      ],
      asks: [
        "sed 's/t/T/w marker' a.txt",
        "sed '1e touch marker' a.txt",
        "sed '1r /etc/passwd' a.txt",
        "sed -f a.txt b.txt",
        "sed -i '' a.txt",
        "sed -i'/tmp/*' p a.txt",
        "sed -i p 'w /marker' a.txt",
        "sed -i p /dev/stdout",
        'sed -n "1,$n p" a.txt',
      ],
    },
  },
  {
    names: "awk gawk mawk nawk",
    category: "readOnly",
    style: "getopt",
    flagsEndAfter: 1,
    flags: {
      harmless: "-F= -v= --csv --posix --traditional --re-interval --sandbox",
      // BSD awk skips unrecognized flags, and would treat their value as the program.
      needsRule: "-f|--file= -e|--source= --field-separator= --assign=",
      runsCode: "-i|--include= -l|--load= -W=",
      codeFile: "-E|--exec=",
    },
    operands: "text...",
    inspect: inspectAwkCall,
    note: "The program may not run commands, redirect its output, touch `ARGV` or list the environment.",
    examples: {
      approved: [
        "awk -F, '$3 > 10 {print $1}' a.txt",
        "awk '/^a/,/^b/' n=1 a.txt",
        `awk -v n="$n" '{print ($1 > n)}' a.txt`,
      ],
      asks: [
        `awk '{print > "marker"}' a.txt`,
        `awk 'BEGIN{system("id")}'`,
        `awk 'BEGIN{getline x < "/etc/passwd"}'`,
        "awk 'BEGIN{for(k in ENVIRON)print ENVIRON[k]}'",
        "awk -i inplace 1 a.txt",
        `awk --assign 'BEGIN{system("id")}' 1`,
        "awk 1 /etc/passwd",
      ],
    },
  },
  {
    names: "jq gojq",
    category: "readOnly",
    flags: {
      harmless: `-c|--compact-output -n|--null-input -e|--exit-status -s|--slurp -r|--raw-output -j|--join-output
        --raw-output0 -R|--raw-input -a|--ascii-output -C|--color-output -M|--monochrome-output -S|--sort-keys --tab
        --indent= --unbuffered --stream --seq --arg== --argjson== --args --jsonargs`,
      read: "--slurpfile== --rawfile==",
      needsRule: "-f|--from-file -L=",
    },
    operands: "name text...",
    inspect: inspectJqCall,
    note: "The filter may not read the environment or load modules.",
    examples: {
      approved: ["jq -r '.scripts | keys[]' package.json", `jq --arg v "$x" '.env.a = $v' package.json`],
      asks: [
        "jq -n env",
        "jq -n '$ENV.HOME'",
        "jq . /etc/passwd",
        "jq --rawfile a /etc/passwd -n '$a'",
        `jq 'include "x"; .'`,
      ],
    },
  },
  {
    names: "yq",
    category: "readOnly",
    flags: {
      harmless: `-r|--raw-output|--unwrapScalar -P|--prettyPrint -C|--colors -M|--no-colors -N|--no-doc -e|--exit-status
        -n|--null-input -y|--yaml-output -Y -o|--output-format= -p|--input-format= -I|--indent=`,
      needsRule: "-i|--inplace|--in-place",
      guardedRead: "--from-file= --split-exp-file=",
    },
    operands: "text...",
    inspect: inspectYq,
    note: "The expression may not read the environment or load files.",
    examples: {
      approved: ["yq '.jobs | keys' a.txt", "yq e -o=json . a.txt"],
      asks: [
        "yq -i .a=1 a.txt",
        `yq -n 'load("/etc/passwd")'`,
        "yq -n 'strenv(TOKEN)'",
        "yq /etc/passwd",
        "yq -s .a a.txt",
      ],
    },
  },
];
