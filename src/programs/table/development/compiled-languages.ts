// The toolchains of Rust, Go, C, Java and .NET.
import { CWD_ARGUMENT } from "../../argument.ts";
import type { CommandEntry, ProgramEntry } from "../../entry.ts";
import type { ProgramCall } from "../../program-call.ts";
import {
  createGroupEntry,
  createReadOnlyEntry,
  createSecretPrintingEntry,
  createTaskEntry,
  EXACT_RULE_COMMAND,
  inspectRunner,
  mapNamesToEntry,
  matchesKnownArgument,
  PRINTS_SETTINGS,
  PUBLISHES_PACKAGE,
  RUNS_PROJECT_REASON,
  suggestPrefixThrough,
} from "./helpers.ts";

const PROJECT_TOOLCHAIN_REASON = "the project can choose the toolchain that runs, and its build scripts";

/** rustup runs a toolchain from any `path` in the project's configuration, and downloads a missing toolchain. */
const RUSTUP_PROXY = {
  infoFlags: "--version -V -vV -Vv",
  configFiles: ["rust-toolchain", "rust-toolchain.toml", ".cargo/config", ".cargo/config.toml"].map((file) => ({
    file,
    unsafePattern: /^/,
  })),
  note: "Only while the project has no toolchain file and no Cargo configuration.",
};

function reportCwdListing(call: ProgramCall): void {
  if (call.category === "readOnly") call.files.push({ access: "list", path: CWD_ARGUMENT });
}

function inspectCrateName(call: ProgramCall): void {
  if (!matchesKnownArgument(call.operands[0], /^[\w-]+(?:@[\w.+-]+)?$/))
    call.requireRule("it may reach a host that the command names");
}

const CARGO_BUILD: CommandEntry = {
  reason: PROJECT_TOOLCHAIN_REASON,
  flags: {
    harmless: `-p|--package= -F|--features= -r|--release -j|--jobs= --bin= --test= --example= --target= --profile=
      --manifest-path= --target-dir= --workspace --all-features --all-targets`,
  },
};
const CARGO_COMMANDS: Record<string, CommandEntry> = {
  ...mapNamesToEntry("build|b check|c test|t run|r doc|d bench clippy fmt fix tree", CARGO_BUILD),
  // Resolving dependencies may rewrite Cargo.lock.
  metadata: {
    reason: PROJECT_TOOLCHAIN_REASON,
    flags: { readOnly: "--no-deps", harmless: "--format-version=" },
    inspect: reportCwdListing,
  },
  search: createReadOnlyEntry("--limit="),
  info: { ...createReadOnlyEntry("", "name"), inspect: inspectCrateName },
  publish: PUBLISHES_PACKAGE,
  ...mapNamesToEntry("yank owner login logout", EXACT_RULE_COMMAND),
  ...mapNamesToEntry("nextest deny insta", createGroupEntry()),
  "remove|rm": {},
  install: createTaskEntry({ harmless: "--locked -f|--force --path= --git= --version=" }),
  config: PRINTS_SETTINGS,
};

/** The first argument may select a toolchain (`+nightly`). It is removed so that deny rules match the subcommand. */
function inspectUnlistedCargoSubcommand(call: ProgramCall): void {
  const { subcommands, subcommandsEnd } = call.parsed;
  if (call.category === "readOnly") call.requireRule(PROJECT_TOOLCHAIN_REASON);
  if (subcommands[0]?.startsWith("+")) subcommands.shift();
  else if (subcommands.length === 1) suggestPrefixThrough(call, subcommandsEnd - 1);
}

const GO_BUILD = {
  harmless:
    "-tags= -run= -skip= -bench= -count= -timeout= -ldflags= -gcflags= -mod= -p= -v -x -race -short -cover -json",
  directory: "-C=",
  write: "-o= -coverprofile= -cpuprofile= -memprofile=",
  runsCode: "-overlay=",
  script: "-exec= -toolexec= -vettool=",
};
/** `GOPROXY`, `GOAUTH` and variables such as `GOFLAGS` may contain credentials. */
const NON_SENSITIVE_GO_VARIABLE =
  /^(?:GO(?:PATH|ROOT|BIN|OS|ARCH|HOSTOS|HOSTARCH|VERSION|MOD|MODCACHE|CACHE|WORK|EXE|TOOLCHAIN|TOOLDIR|PRIVATE|111MODULE)|CGO_ENABLED|CC|CXX)$/;

function inspectGoEnvironment(call: ProgramCall): void {
  if (call.hasFlag("-w", "-u")) return;
  if (
    call.operands.length === 0 ||
    !call.operands.every((name) => matchesKnownArgument(name, NON_SENSITIVE_GO_VARIABLE))
  ) {
    call.addRisk("secret", "Go's environment may hold a proxy's credentials");
  }
}

const PUBLISHING_GOAL = /^(?:deploy(?::deploy(?:-file)?)?|release:perform|(?:[\w:-]*:)?publish)$/;

/** Each operand is a goal or a task. The suggested rule is exact, because a wildcard would cover any further goal. */
const JVM_BUILD: CommandEntry = {
  reason: RUNS_PROJECT_REASON,
  suggestion: "exact",
  inspect(call) {
    if (call.operands.some(({ text }) => PUBLISHING_GOAL.test(text))) call.reason = PUBLISHES_PACKAGE.reason;
  },
};

export const COMPILED_LANGUAGES: ProgramEntry[] = [
  {
    names: "cargo",
    ...RUSTUP_PROXY,
    reason: PROJECT_TOOLCHAIN_REASON,
    sharedFlags: {
      harmless: "-q|--quiet -v|--verbose --color= --locked --offline --frozen",
      needsRule: "-Z=",
      directory: "-C=",
      runsCode: "--config=",
    },
    subcommands: {
      ...CARGO_COMMANDS,
      "*": {
        reason: PROJECT_TOOLCHAIN_REASON,
        subcommands: CARGO_COMMANDS,
        operands: "text...",
        inspect: inspectUnlistedCargoSubcommand,
      },
    },
    examples: {
      approved: [
        "cargo --version",
        "cargo search serde --limit 5",
        "cargo info serde",
        "cargo metadata --no-deps --format-version 1",
      ],
      asks: [
        "cargo metadata",
        "cargo search a --index https://a.test",
        "cargo +nightly search a",
        "cargo check",
        "cargo tree",
        "cargo +nightly fmt --check",
      ],
    },
  },
  {
    names: "rustc rustfmt rustdoc",
    ...RUSTUP_PROXY,
    reason: "the project can choose the toolchain that runs",
    flags: { harmless: "--edition= -C|--codegen= --crate-type= --print= --target=", write: "-o= --out-dir=" },
    inspect(call) {
      const commandText = call.words.map(({ text }) => text).join(" ");
      if (call.words.length <= 3 && /^rustc --print[ =]sysroot$/.test(commandText)) call.setCategory("readOnly");
    },
    examples: { approved: ["rustc -Vv", "rustc --print sysroot"], asks: ["rustc a.rs", "rustc --print sysroot a.rs"] },
  },
  {
    names: "rustup",
    infoFlags: "--version -V",
    // `rustup --version` also runs the project's compiler to print that version.
    configFiles: (call) => (call.parsed.subcommands.length === 0 ? RUSTUP_PROXY.configFiles : []),
    reason: "it may install or run a toolchain that the project chooses",
    subcommands: {
      toolchain: createGroupEntry({
        list: createReadOnlyEntry("-v|--verbose", ""),
        "uninstall|remove": EXACT_RULE_COMMAND,
      }),
      override: createGroupEntry({ list: createReadOnlyEntry("", "") }),
      ...mapNamesToEntry("target component", createGroupEntry()),
      run: { flags: { harmless: "--install" }, operands: "text command", inspect: inspectRunner },
      self: EXACT_RULE_COMMAND,
      "*": {
        inspect: (call) =>
          call.parsed.subcommands[0]?.startsWith("+") ? call.requireRule(PROJECT_TOOLCHAIN_REASON, "exact") : undefined,
      },
    },
    examples: {
      approved: ["rustup toolchain list", "rustup --version"],
      asks: ["rustup show", "rustup update", "rustup run stable cargo test"],
    },
  },
  {
    names: "go",
    style: "singleDash",
    flags: { directory: "-C=" },
    subcommands: {
      version: createReadOnlyEntry("", ""),
      help: createReadOnlyEntry(),
      env: {
        category: "readOnly",
        flags: { harmless: "-json", risky: "-w -u" },
        operands: "text...",
        inspect: inspectGoEnvironment,
      },
      ...mapNamesToEntry("build test vet install generate", { reason: RUNS_PROJECT_REASON, flags: GO_BUILD }),
      ...mapNamesToEntry("list doc", { reason: "it may download the modules that the project names", flags: GO_BUILD }),
      run: createTaskEntry(GO_BUILD),
      tool: createTaskEntry(),
      ...mapNamesToEntry("mod work", createGroupEntry()),
    },
    note: "`go env` only for named variables that hold no credentials.",
    examples: {
      approved: ["go version", "go env GOPATH GOOS"],
      asks: ["go env", "go env GOPROXY", "go env -w GOOS=linux", "go test ./...", "go vet ./...", "go list -m all"],
    },
  },
  {
    names: "gcc g++ cc c++ clang clang++",
    reason: "it writes a program, and its source may include any file",
    style: "singleDash",
    infoFlags: "--version -v -dumpversion -dumpmachine",
    flags: { harmless: "-I= -L= -D= -l= -x= -c -g", write: "-o=", runsCode: "-wrapper= -fplugin= -specs= -B=" },
    operands: "read...",
    examples: { approved: ["gcc --version"], asks: ["gcc -o a a.c", "clang -E a.c"] },
  },
  {
    names: "javac",
    style: "singleDash",
    infoFlags: "-version --version",
    flags: { harmless: "-cp|-classpath|--class-path= --release=", write: "-d=" },
    examples: { approved: ["javac -version"], asks: ["javac A.java"] },
  },
  {
    ...JVM_BUILD,
    names: "mvn mvnw",
    style: "plain",
    flags: {
      harmless: `-q|--quiet -B|--batch-mode -o|--offline -U|--update-snapshots -e|--errors -X|--debug -D|--define=
        -P|--activate-profiles= -pl|--projects= -am|--also-make -ntp|--no-transfer-progress -T|--threads=`,
      read: "-f|--file= -s|--settings=",
    },
    examples: { asks: ["mvn test", "mvn --version"] },
  },
  {
    ...JVM_BUILD,
    names: "gradle gradlew",
    flags: {
      harmless: `-q|--quiet -i|--info -s|--stacktrace --offline --no-daemon --parallel --max-workers= --continue --console= --tests=
        -x|--exclude-task= -D|--system-prop= -P|--project-prop=`,
      directory: "-p|--project-dir=",
      runsCode: "-I|--init-script=",
    },
    examples: { asks: ["gradle tasks", "./gradlew test"] },
  },
  {
    names: "dotnet",
    reason: PROJECT_TOOLCHAIN_REASON,
    infoFlags: "--list-sdks --list-runtimes",
    subcommands: {
      ...mapNamesToEntry("build test run restore format publish", { reason: RUNS_PROJECT_REASON }),
      ...mapNamesToEntry("add remove list new sln workload", createGroupEntry()),
      tool: createGroupEntry({ run: createTaskEntry(), exec: createTaskEntry() }),
      ef: createGroupEntry({ "*": createGroupEntry() }),
      "user-secrets": createSecretPrintingEntry("the project's secrets"),
      ...mapNamesToEntry("nuget fsi exec", EXACT_RULE_COMMAND),
    },
    examples: { approved: ["dotnet --list-sdks"], asks: ["dotnet build", "dotnet user-secrets list"] },
  },
  {
    names: "swift zig dart flutter mix",
    reason: RUNS_PROJECT_REASON,
    subcommands: {
      ...mapNamesToEntry("pub package", createGroupEntry()),
      ...mapNamesToEntry("run eval repl do cmd", EXACT_RULE_COMMAND),
    },
    examples: { asks: ["swift build", "mix test"] },
  },
];
