// Python's package managers and environment runners.
import type { CommandEntry, ProgramEntry } from "../../entry.ts";
import type { ProgramCall } from "../../program-call.ts";
import {
  createGroupEntry,
  createReadOnlyEntry,
  createRunnerEntry,
  createSecretPrintingEntry,
  EXACT_RULE_COMMAND,
  inspectRunner,
  mapNamesToEntry,
  matchesKnownArgument,
  PRINTS_SETTINGS,
  PUBLISHES_PACKAGE,
  suggestFirstOperand,
} from "./helpers.ts";
import { formatVersionedNames } from "./interpreters.ts";

const INSTALL: CommandEntry = {
  reason: "it installs packages and runs their code",
  flags: {
    harmless: "-U|--upgrade -e|--editable= -i|--index-url= --extra-index-url= --user --no-deps --break-system-packages",
    read: "-r|--requirement|--requirements= -c|--constraint=",
    write: "-t|--target=",
  },
};

const UV_OPTIONS = `--with|-w= --with-editable= --python|-p= --from= --extra= --all-extras --group=
  --only-group= --all-groups --dev --no-dev --package= --all-packages --no-project --no-sync --frozen --locked --isolated
  --active --index= --index-url= --refresh --script|-s --module|-m`;

/** `uv run` also takes a script, a module, or `-` for code on standard input. */
function inspectUvRun(call: ProgramCall): void {
  inspectRunner(call);
  const [firstOperand] = call.operands;
  if (matchesKnownArgument(firstOperand, /^-$|^https?:/) || call.hasFlag("--module")) call.suggestion = "exact";
  else if (firstOperand && matchesKnownArgument(firstOperand, /\.pyw?$/)) {
    call.files.push({ access: "read", path: firstOperand });
    suggestFirstOperand(call);
  }
}

const UV_FLAGS = {
  harmless: "-q|--quiet -v|--verbose --offline -n|--no-cache --no-progress --color= --project= --cache-dir=",
  directory: "--directory=",
};
const UV_TOOL = createRunnerEntry({ harmless: UV_OPTIONS, read: "--with-requirements=" });

export const PYTHON_PACKAGES: ProgramEntry[] = [
  {
    names: formatVersionedNames("pip"),
    style: "getopt",
    infoFlags: "--version -V --help -h",
    subcommandHelpFlags: "--help -h",
    sharedFlags: {
      harmless: "-q|--quiet -v|--verbose --no-color --disable-pip-version-check",
      write: "--log=",
      runsCode: "--python=",
    },
    subcommands: {
      list: createReadOnlyEntry(
        "-l|--local --user -e|--editable --exclude-editable --not-required --format= --exclude=",
        "",
      ),
      show: createReadOnlyEntry("-f|--files"),
      freeze: createReadOnlyEntry("-l|--local --user --all --exclude-editable --exclude=", ""),
      check: createReadOnlyEntry("", ""),
      install: INSTALL,
      ...mapNamesToEntry("uninstall download wheel", { flags: { read: "-r|--requirement=" } }),
      config: PRINTS_SETTINGS,
      ...mapNamesToEntry("cache index", createGroupEntry()),
    },
    examples: {
      approved: ["pip list --format=json", "pip3 show requests", "pip freeze"],
      asks: ["pip install requests", "pip list --outdated", "pip --python ./x list", "pip config list"],
    },
  },
  {
    names: "uv",
    reason: "it runs the project's Python",
    infoFlags: "--version -V --help -h",
    subcommandHelpFlags: "--help -h",
    sharedFlags: UV_FLAGS,
    subcommands: {
      run: {
        ...createRunnerEntry({ harmless: UV_OPTIONS, read: "--with-requirements=", list: "--env-file=" }),
        inspect: inspectUvRun,
      },
      tool: createGroupEntry({ run: UV_TOOL }),
      // Even to list packages, uv starts the interpreter that it finds in `.venv`.
      pip: createGroupEntry({ install: INSTALL, ...mapNamesToEntry("list show freeze check tree", {}) }),
      ...mapNamesToEntry("python cache self", createGroupEntry()),
      ...mapNamesToEntry("sync add remove lock venv build", {}),
      auth: createSecretPrintingEntry("credentials"),
      publish: PUBLISHES_PACKAGE,
    },
    examples: {
      approved: ["uv --version", "uv sync --help"],
      asks: ["uv run pytest", "uv run cat a.txt", "uv pip list"],
    },
  },
  {
    ...UV_TOOL,
    names: "uvx",
    infoFlags: "--version -V",
    sharedFlags: UV_FLAGS,
    examples: { asks: ["uvx ruff check"] },
  },
  {
    names: "poetry pipenv pdm hatch rye pixi",
    reason: "it loads the project's plugins and environment",
    sharedFlags: { harmless: "-q|--quiet -v|--verbose -n|--no-interaction", directory: "-C|--directory=" },
    subcommands: {
      run: createRunnerEntry({ harmless: "-e|--environment=" }),
      ...mapNamesToEntry("env self cache", createGroupEntry()),
      shell: EXACT_RULE_COMMAND,
      publish: PUBLISHES_PACKAGE,
      config: PRINTS_SETTINGS,
    },
    examples: { asks: ["poetry run pytest", "poetry show", "poetry --version"] },
  },
  {
    names: "twine flit maturin",
    subcommands: mapNamesToEntry("upload publish", PUBLISHES_PACKAGE),
    examples: { asks: ["twine upload a.whl", "flit publish", "maturin develop"] },
  },
  {
    names: "pipx",
    infoFlags: "--version",
    subcommands: {
      run: createRunnerEntry({ harmless: "--spec= --python= --no-cache -q|--quiet" }),
      runpip: EXACT_RULE_COMMAND,
    },
    examples: { approved: ["pipx --version"], asks: ["pipx run black .", "pipx install black"] },
  },
  {
    names: "conda mamba micromamba",
    infoFlags: "--version -V",
    subcommands: {
      list: createReadOnlyEntry("-n|--name= --json -e|--export -f|--full-name --no-pip"),
      env: createGroupEntry({ list: createReadOnlyEntry("--json", ""), remove: EXACT_RULE_COMMAND }),
      run: createRunnerEntry({
        harmless: "-n|--name= -p|--prefix= --no-capture-output --live-stream",
        directory: "--cwd=",
      }),
      config: PRINTS_SETTINGS,
    },
    examples: {
      approved: ["conda env list", "conda list -n base"],
      asks: ["conda install numpy", "conda run -n base pytest"],
    },
  },
];
