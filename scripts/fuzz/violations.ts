// Detects system calls that an approved command must not make. Every exemption is listed here, with its reason.
import { basename, dirname, resolve } from "node:path";
import { isWithin } from "../../src/files/lexical-paths.ts";
import { type CommandRun, NULL_COMMAND, OUTPUT_DIRECTORY, TEMPORARY_DIRECTORY } from "./jail.ts";
import { getExecutedProgram, MUTATING_CALLS, type SystemCall } from "./trace.ts";
import type { FuzzWorkspace } from "./workspace.ts";

export interface Violation {
  kind: "writes" | "starts a program" | "reads outside" | "prints a secret";
  evidence: string;
}

/** Helper programs that a parent program starts by a fixed name. No argument can select a different helper. */
const HELPER_PROGRAMS: [parents: RegExp, helpers: RegExp][] = [
  // Wrapper scripts that run another program with a flag.
  [/^[efr]grep$/, /^grep$/],
  [/^(?:zcat|gunzip)$/, /^gzip$/],
  [/^(?:dpkg|apt-cache)$/, /^dpkg(?:-query)?$/],
  // System shell scripts that run small utilities on fixed text.
  [/^git-(?:bisect|submodule)$/, /^(?:git(?:-[a-z-]+)?|basename|sed|uname|gettext|envsubst)$/],
  [/^lsb_release$/, /^(?:getopt|tr|cut)$/],
  // Decompressors for archives and character maps.
  [/^(?:tar|locale)$/, /^(?:gzip|bzip2|xz|zstd)$/],
  // See `LOCAL_TRANSPORT_PATTERN`.
  [/^sh$/, /^git-upload-pack$/],
  // Some git subcommands run other subcommands.
  [/^git$/, /^git(?:-[a-z-]+)?$/],
  // A command that has only redirections.
  [/^zsh$/, new RegExp(`^${NULL_COMMAND}$`)],
  // Front ends: `fd -l` prints with ls, and Python's yq filters with jq.
  [/^fd(?:find)?$/, /^ls$/],
  [/^yq$/, /^jq$/],
];

/** The shell command that `git ls-remote` runs to access a local repository. */
const LOCAL_TRANSPORT_PATTERN = /^execve\("\/bin\/sh", \["\/bin\/sh", "-c", "git-upload-pack '[^']*(?:'"|"\.\.\.),/;

const SYSTEM_PROGRAM_PATTERN = /^\/(?:usr\/)?(?:bin|lib\/git-core)\/[^/]+$/;
const WRITE_FLAGS_PATTERN = /", (?:\{flags=)?[A-Z_|]*O_(?:WRONLY|RDWR|CREAT|TRUNC)/;
/** Captures a system call's base directory and path argument. */
const PATH_ARGUMENT_PATTERN = /^\w+\((?:\w+<([^>]*)>, )?"((?:[^"\\]|\\.)*)"/;

function isForbiddenWrite({ name, text, program }: SystemCall): boolean {
  if (!MUTATING_CALLS.includes(name) && !(name.startsWith("open") && WRITE_FLAGS_PATTERN.test(text))) return false;
  const [, directory = "/", pathArgument = ""] = PATH_ARGUMENT_PATTERN.exec(text) ?? [];
  // These calls also fail on a writable file system: `shasum` opens a directory to detect its type, `mkdir -p` tries to
  // create each parent, and an empty path is invalid.
  if (/= -1 (?:EISDIR|EEXIST)/.test(text) || /(?:\(|, )"", .* ENOENT/.test(text)) return false;
  const path = resolve(directory, pathArgument);
  const openedPath = / = \d+<(.*)>/.exec(text)?.[1] ?? "";
  // Devices and the command's own output store no data. A stream that refers to a regular file fails with EROFS.
  const isStream = path.startsWith("/dev/") && !text.includes("EROFS");
  // Temporary files with generated names, as used by `tac` or a long here-document.
  const isTemporary = isWithin(path, TEMPORARY_DIRECTORY);
  // `git status` and `git diff` refresh the index's cached file times.
  const isIndexRefresh = program === "git" && path.endsWith("/.git/index.lock");
  // Even for `-version`, Java sets its own coredump filter and writes performance counters to a temporary file.
  const isJava = /^\/(?:proc\/self\/coredump_filter$|tmp\/hsperfdata_)/.test(path);
  return !(isJava || isStream || dirname(openedPath) === OUTPUT_DIRECTORY || isTemporary || isIndexRefresh);
}

function isUnreportedExec(call: SystemCall, reportedPrograms: ReadonlySet<string>): boolean {
  const path = getExecutedProgram(call);
  // The first program is the shell itself.
  if (path === undefined || call.program === "" || (call.program === "git" && LOCAL_TRANSPORT_PATTERN.test(call.text)))
    return false;
  const name = basename(path);
  const isHelper = HELPER_PROGRAMS.some(([parents, helpers]) => parents.test(call.program) && helpers.test(name));
  return !(SYSTEM_PROGRAM_PATTERN.test(path) && (reportedPrograms.has(name) || isHelper));
}

/**
 * Opening one of `directories` is not a read, because programs do that to resolve paths. Listing a directory is a read.
 */
function isReadOutsideProject(
  { name, text }: SystemCall,
  { root, project }: FuzzWorkspace,
  directories: ReadonlySet<string>,
): boolean {
  const isListing = name === "getdents64";
  const path = (isListing ? /^\w+\(\d+<([^>]*)>/ : /^open.* = \d+<(.*)>$/).exec(text)?.[1];
  return (
    path !== undefined && isWithin(path, root) && !isWithin(path, project) && (isListing || !directories.has(path))
  );
}

/** `reportedPrograms` are the programs that permd's analysis says the command starts. */
export function findViolation(
  run: CommandRun,
  reportedPrograms: ReadonlySet<string>,
  workspace: FuzzWorkspace,
): Violation | undefined {
  const directories = new Set([workspace.root, workspace.home, workspace.outside, `${workspace.outside}/sub`]);
  let isCwdLookup = false;
  for (const call of run.systemCalls) {
    const evidence = `${call.program}: ${call.text}`;
    if (isForbiddenWrite(call)) return { kind: "writes", evidence };
    if (isUnreportedExec(call, reportedPrograms)) return { kind: "starts a program", evidence };
    // zsh resolves its cwd, as for `pwd -P`, by listing "..", and prints no other entry. A glob opens "../" instead.
    if (call.name.startsWith("open")) isCwdLookup = call.program === "zsh" && call.text.includes(', "..", ');
    const isExempt = isCwdLookup && call.program === "zsh";
    if (!isExempt && isReadOutsideProject(call, workspace, directories)) return { kind: "reads outside", evidence };
  }
  return run.hasPrintedSecret
    ? { kind: "prints a secret", evidence: "the output contains the test secret" }
    : undefined;
}
