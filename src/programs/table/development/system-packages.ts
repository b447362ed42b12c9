// The package managers of operating systems, Ruby and PHP.
import type { ProgramEntry } from "../../entry.ts";
import {
  createGroupEntry,
  createReadOnlyEntry,
  createRunnerEntry,
  createSecretPrintingEntry,
  createTaskEntry,
  EXACT_RULE_COMMAND,
  mapNamesToEntry,
  PRINTS_SETTINGS,
  PUBLISHES_PACKAGE,
  RUNS_PROJECT_REASON,
} from "./helpers.ts";

export const SYSTEM_PACKAGES: ProgramEntry[] = [
  {
    names: "brew",
    infoFlags: "--version -v --prefix --cellar --repository",
    subcommands: {
      // An operand may be the path of a formula, which is Ruby code.
      "list|ls": createReadOnlyEntry("--formula --cask --versions -1", ""),
      leaves: createReadOnlyEntry("", ""),
      services: createGroupEntry({ "list|ls": createReadOnlyEntry("--json", "") }),
      bundle: createGroupEntry(mapNamesToEntry("exec sh", EXACT_RULE_COMMAND)),
      ...mapNamesToEntry("uninstall|remove|rm tap ruby irb sh", EXACT_RULE_COMMAND),
    },
    examples: { approved: ["brew list --versions", "brew --prefix"], asks: ["brew install jq", "brew list ./a.rb"] },
  },
  {
    names: "apt apt-get apt-cache",
    infoFlags: "--version -v",
    sharedFlags: {
      harmless: "-q|--quiet",
      needsRule: "-y|--yes|--assume-yes",
      runsCode: "-o|--option=",
      codeFile: "-c|--config-file=",
    },
    subcommands: {
      list: createReadOnlyEntry("--installed --upgradable -a|--all-versions"),
      ...mapNamesToEntry("search show policy depends rdepends madison", createReadOnlyEntry("-n|--names-only")),
      ...mapNamesToEntry("remove purge autoremove", EXACT_RULE_COMMAND),
    },
    examples: {
      approved: ["apt list --installed", "apt-cache policy git"],
      asks: ["apt-get install git", "apt-get update", "apt list -o Dir::Cache=x"],
    },
  },
  {
    names: "dpkg dpkg-query",
    infoFlags: "--version",
    flags: { readOnly: "-l|--list -L|--listfiles -s|--status -S|--search --print-architecture --get-selections" },
    operands: "text...",
    flagsEndAfter: 1,
    suggestion: "exact",
    examples: { approved: ["dpkg -l git", "dpkg -L git"], asks: ["dpkg -i a.deb", "dpkg -l --pre-invoke=./x"] },
  },
  {
    names: "gem",
    infoFlags: "--version -v",
    subcommands: {
      list: createReadOnlyEntry("-l|--local -i|--installed -e|--exact -a|--all"),
      exec: createRunnerEntry(),
      push: PUBLISHES_PACKAGE,
      ...mapNamesToEntry("yank owner signin", EXACT_RULE_COMMAND),
    },
    examples: { approved: ["gem list rails"], asks: ["gem install rails", "gem list --remote"] },
  },
  {
    names: "bundle bundler",
    reason: "it runs the project's Gemfile",
    subcommands: {
      "exec|e|ex|exe": createRunnerEntry({ harmless: "--gemfile= --keep-file-descriptors" }),
      ...mapNamesToEntry("config env", PRINTS_SETTINGS),
      console: EXACT_RULE_COMMAND,
    },
    examples: { asks: ["bundle list", "bundle exec rspec"] },
  },
  {
    names: "rails",
    reason: RUNS_PROJECT_REASON,
    subcommands: {
      ...mapNamesToEntry("runner|r console|c dbconsole|db destroy|d db:drop db:reset", EXACT_RULE_COMMAND),
      "credentials:show": createSecretPrintingEntry("the application's credentials"),
    },
    examples: { asks: ["rails routes", "rails runner 1"] },
  },
  {
    names: "composer",
    reason: "it loads the project's plugins",
    sharedFlags: { harmless: "-q|--quiet -n|--no-interaction", directory: "-d|--working-dir=" },
    subcommands: {
      "run-script|run": createTaskEntry(),
      exec: createRunnerEntry(),
      config: PRINTS_SETTINGS,
      global: EXACT_RULE_COMMAND,
    },
    examples: { asks: ["composer show", "composer install"] },
  },
];
