// The GitHub CLI.
import { type Argument, UNKNOWN_TEXT } from "../../../../effects/invocation.ts";
import { createKnownArgument } from "../../../argument.ts";
import type { CommandEntry, ProgramEntry } from "../../../entry.ts";
import type { ProgramCall } from "../../../program-call.ts";
import { checkScriptLength } from "../../../scripts/findings.ts";
import { inspectJq } from "../../../scripts/jq.ts";
import { reportPrefixedFileReads } from "../../transfers.ts";
import {
  createGroupEntry,
  createReadOnlyEntry,
  createSecretPrintingEntry,
  EXACT_RULE_COMMAND,
  mapNamesToEntry,
  matchesKnownArgument,
} from "../helpers.ts";
import { GH_API } from "./api.ts";

const FORMAT_FLAGS = "--json= -q|--jq= -t|--template=";
const LIST_FLAGS = `${FORMAT_FLAGS} -L|--limit=`;
const FILTER_FLAGS = `${LIST_FLAGS} --app= -a|--assignee= -A|--author= -l|--label= -S|--search= -s|--state=`;
const SEARCH_FLAGS = `${LIST_FLAGS} --order= --sort= --owner= --visibility= --language= --match= --created= --updated= --archived`;
const SEARCH_ISSUES_FLAGS = `${SEARCH_FLAGS} --app= --assignee= --author= --closed= --commenter= --comments= --interactions=
  --involves= --label= --locked --mentions= --milestone= --no-assignee --no-label --no-milestone --no-project
  --project= --reactions= --state= --team-mentions=`;

const REPOSITORY = /^(?:(?:https:\/\/)?github\.com\/)?[\w.-]+(?:\/[\w.-]+)?$/;
/** A number, a branch, `owner:branch`, or a URL on github.com. */
const ITEM_REFERENCE = /^(?:https:\/\/github\.com\/.*|(?!https?:)(?!.*:\/\/).*)$/is;
/** A jq filter that selects one field whose value cannot start with a dash. */
const SINGLE_WORD_FILTER = /^(?:\.\[\d*\])?\.(?:number|databaseId|headRefOid|headSha|nameWithOwner)$/;

function checkGitHubHost(call: ProgramCall, words: Argument[], pattern: RegExp): void {
  if (!words.every((word) => matchesKnownArgument(word, pattern)))
    call.requireRule("it may reach another host", "exact");
}

/** Creates a read-only entry whose operand may be a URL. An operand that does not match `pattern` needs a rule. */
function createViewEntry(pattern: RegExp, harmlessFlags: string): CommandEntry {
  return {
    ...createReadOnlyEntry(harmlessFlags, "text"),
    inspect(call) {
      // A fully unknown word that cannot be a flag is a number or a branch that another command printed.
      const operandsToCheck = call.operands.filter(({ text }) => pattern !== ITEM_REFERENCE || text !== UNKNOWN_TEXT);
      checkGitHubHost(call, operandsToCheck, pattern);
    },
  };
}

function inspectGh(call: ProgramCall): void {
  // Flags at every subcommand depth apply, so they are looked up by name.
  const getValuesByName = (name: string) =>
    call.parsed.flags.flatMap((flag) => (flag.name === name ? flag.values : []));
  checkGitHubHost(call, getValuesByName("-R"), REPOSITORY);
  checkGitHubHost(call, getValuesByName("--hostname"), /^github\.com$/);
  const filters = call.parsed.flags.flatMap((flag) => (flag.definition?.aliases.includes("--jq") ? flag.values : []));
  for (const filter of checkScriptLength(call, filters) ? filters : []) {
    if (filter.kind !== "known") call.reportUnknownArgument(filter, "a filter that prints the environment");
    else if (inspectJq(filter.text).readsEnvironment)
      call.addRisk("secret", "the filter reads the environment", filter);
  }
  if (call.parsed.subcommands[0] !== "api" && matchesKnownArgument(filters.at(-1), SINGLE_WORD_FILTER))
    call.output = { kind: "word" };
}

/** After the tag, each operand is `file` or `file#label`. */
function reportAssetReads(call: ProgramCall): void {
  for (const word of call.operands.slice(1)) {
    call.files.push({
      access: "read",
      path: word.kind === "known" ? createKnownArgument(word.text.replace(/#.*/s, ""), word) : word,
    });
  }
}

const SET_FROM_FILE: CommandEntry = {
  ...EXACT_RULE_COMMAND,
  flags: { harmless: "-b|--body=", read: "-f|--env-file=" },
};

const ISSUE_OR_PULL_WRITE: CommandEntry = {
  flags: {
    harmless: `-t|--title= -b|--body= -B|--base= -H|--head= -a|--assignee= -l|--label= -m|--milestone= -p|--project=
      -r|--reviewer= -d|--draft -f|--fill --add-label= --remove-label= --add-assignee= --add-reviewer=`,
    read: "-F|--body-file=",
  },
};

const PULL_REQUESTS = createGroupEntry({
  view: createViewEntry(ITEM_REFERENCE, `${FORMAT_FLAGS} -c|--comments`),
  "list|ls": createReadOnlyEntry(`${FILTER_FLAGS} -B|--base= -H|--head= --draft=? -d`, ""),
  checks: createViewEntry(ITEM_REFERENCE, `${FORMAT_FLAGS} --required --watch=? --fail-fast -i|--interval=`),
  diff: createViewEntry(ITEM_REFERENCE, "--color= --name-only --patch -e|--exclude="),
  status: createReadOnlyEntry(`${FORMAT_FLAGS} -c|--conflict-status`, ""),
  "create|new": ISSUE_OR_PULL_WRITE,
  edit: ISSUE_OR_PULL_WRITE,
  comment: ISSUE_OR_PULL_WRITE,
  review: { flags: { harmless: "-a|--approve -c|--comment -r|--request-changes -b|--body=", read: "-F|--body-file=" } },
  merge: {
    flags: {
      harmless: "-m|--merge -r|--rebase -s|--squash --auto -d|--delete-branch -t|--subject= -b|--body=",
      read: "-F|--body-file=",
      risky: "--admin",
    },
  },
  close: { flags: { harmless: "-c|--comment= -d|--delete-branch" } },
  "checkout|co": {},
  ...mapNamesToEntry("ready reopen", {}),
});

const SECRETS = createGroupEntry({
  "list|ls": createReadOnlyEntry(`${FORMAT_FLAGS} -e|--env= -o|--org= -a|--app=`, ""),
  set: SET_FROM_FILE,
  "delete|remove": EXACT_RULE_COMMAND,
});

export const GH: ProgramEntry = {
  names: "gh",
  reason: "it may change something on GitHub",
  infoFlags: "--version --help",
  subcommandHelpFlags: "--help",
  sharedFlags: { harmless: "-R|--repo=", needsRule: "--web" },
  subcommands: {
    api: GH_API,
    pr: PULL_REQUESTS,
    issue: createGroupEntry({
      view: createViewEntry(ITEM_REFERENCE, `${FORMAT_FLAGS} -c|--comments`),
      "list|ls": createReadOnlyEntry(`${FILTER_FLAGS} --mention= -m|--milestone=`, ""),
      status: createReadOnlyEntry(FORMAT_FLAGS, ""),
      "create|new": ISSUE_OR_PULL_WRITE,
      ...mapNamesToEntry("edit comment", ISSUE_OR_PULL_WRITE),
      close: { flags: { harmless: "-c|--comment= -r|--reason=" } },
      ...mapNamesToEntry("delete transfer", EXACT_RULE_COMMAND),
    }),
    run: createGroupEntry({
      "list|ls": createReadOnlyEntry(
        `${LIST_FLAGS} -b|--branch= -u|--user= -w|--workflow= -e|--event= -s|--status= -c|--commit= --created= -a|--all`,
        "",
      ),
      view: createReadOnlyEntry(
        `${FORMAT_FLAGS} -j|--job= -a|--attempt= --log --log-failed --exit-status -v|--verbose`,
      ),
      watch: createReadOnlyEntry("--exit-status --compact -i|--interval="),
      download: { flags: { harmless: "-n|--name= -p|--pattern=", write: "-D|--dir=" } },
      ...mapNamesToEntry("rerun cancel", {}),
      delete: EXACT_RULE_COMMAND,
    }),
    workflow: createGroupEntry({
      "list|ls": createReadOnlyEntry(`${LIST_FLAGS} -a|--all`, ""),
      view: createReadOnlyEntry("-r|--ref= -y|--yaml"),
      run: {
        flags: { harmless: "-r|--ref= -f|--raw-field= -F|--field=" },
        suggestion: "withOperand",
        inspect: (call) => reportPrefixedFileReads(call, call.getFlagValues("--field"), /^[^=]*=@/),
      },
    }),
    repo: createGroupEntry({
      view: createViewEntry(REPOSITORY, `${FORMAT_FLAGS} -b|--branch=`),
      "list|ls": createViewEntry(
        /^[\w-]+$/,
        `${LIST_FLAGS} --archived --no-archived --fork --source -l|--language= --topic= --visibility=`,
      ),
      ...mapNamesToEntry("delete archive rename edit create|new clone deploy-key", EXACT_RULE_COMMAND),
    }),
    release: createGroupEntry({
      "list|ls": createReadOnlyEntry(`${LIST_FLAGS} --exclude-drafts --exclude-pre-releases -O|--order=`, ""),
      view: createReadOnlyEntry(FORMAT_FLAGS),
      "create|new": {
        flags: { harmless: "-t|--title= -n|--notes= --target= -d|--draft -p|--prerelease", read: "-F|--notes-file=" },
        inspect: reportAssetReads,
      },
      upload: { inspect: reportAssetReads },
      download: { flags: { harmless: "-p|--pattern= -A|--archive=", write: "-D|--dir=", output: "-O|--output=" } },
      ...mapNamesToEntry("delete delete-asset", EXACT_RULE_COMMAND),
    }),
    search: createGroupEntry({
      issues: createReadOnlyEntry(`${SEARCH_ISSUES_FLAGS} --include-prs`),
      prs: createReadOnlyEntry(`${SEARCH_ISSUES_FLAGS} -B|--base= -H|--head= --checks= --draft --merged --merged-at= --review=
        --review-requested= --reviewed-by=`),
      repos: createReadOnlyEntry(
        `${SEARCH_FLAGS} --followers= --forks= --include-forks= --license= --size= --stars= --topic=`,
      ),
      commits:
        createReadOnlyEntry(`${SEARCH_FLAGS} --author= --author-date= --author-email= --author-name= --committer= --committer-date=
        --hash= --merge --parent= --tree=`),
      code: createReadOnlyEntry(`${SEARCH_FLAGS} --extension= --filename= --size=`),
    }),
    label: createGroupEntry({
      "list|ls": createReadOnlyEntry(`${LIST_FLAGS} -S|--search= --order= --sort=`, ""),
      delete: EXACT_RULE_COMMAND,
    }),
    cache: createGroupEntry({
      "list|ls": createReadOnlyEntry(`${LIST_FLAGS} -k|--key= -r|--ref= -O|--order= -S|--sort=`, ""),
      delete: EXACT_RULE_COMMAND,
    }),
    gist: createGroupEntry({
      "list|ls": createReadOnlyEntry("-L|--limit= --public --secret", ""),
      "create|new": {
        flags: { harmless: "-d|--desc= -f|--filename= -p|--public" },
        operands: "read...",
        suggestion: "exact",
      },
      edit: {
        ...EXACT_RULE_COMMAND,
        flags: { harmless: "-d|--desc= -f|--filename= -r|--remove=", read: "-a|--add=" },
        operands: "text read",
      },
      delete: EXACT_RULE_COMMAND,
    }),
    secret: SECRETS,
    variable: createGroupEntry({
      ...mapNamesToEntry("list|ls get", createSecretPrintingEntry("the values of variables")),
      set: SET_FROM_FILE,
      "delete|remove": EXACT_RULE_COMMAND,
    }),
    auth: createGroupEntry({
      status: { category: "readOnly", flags: { harmless: "--hostname|-h= -a|--active", secret: "-t|--show-token" } },
      ...mapNamesToEntry("token git-credential", createSecretPrintingEntry("an access token")),
      ...mapNamesToEntry("login logout refresh setup-git switch", EXACT_RULE_COMMAND),
    }),
    "extension|extensions|ext": createGroupEntry({ "list|ls": createReadOnlyEntry("", ""), "*": EXACT_RULE_COMMAND }),
    ...mapNamesToEntry("alias config codespace|cs ssh-key gpg-key", createGroupEntry({ "*": EXACT_RULE_COMMAND })),
    status: createReadOnlyEntry("-e|--exclude= -o|--org=", ""),
    version: createReadOnlyEntry("", ""),
    help: createReadOnlyEntry(),
    "*": createGroupEntry(),
  },
  inspect: inspectGh,
  note: "Only on github.com. `gh api` only for a GET, or a literal GraphQL query that holds no mutation.",
  examples: {
    approved: [
      "gh pr view 12 --json title,state --jq .title",
      "gh pr checks --watch -R octo/cat",
      "gh run view 7 --log-failed",
      "gh search issues crash --repo octo/cat",
      "gh auth status",
      "gh pr merge --help",
      "gh api 'repos/{owner}/{repo}/pulls?state=open' --paginate",
      "gh api -X GET search/issues -f q=crash",
      "gh api graphql -f query='{ viewer { login } }' -F count=3",
    ],
    asks: [
      "gh pr merge 1",
      "gh pr view --web",
      "gh pr view https://example.com/octo/cat/pull/1",
      "gh -R example.com/octo/cat pr list",
      "gh repo view example.com/octo/cat",
      "gh pr list --json title --jq env",
      "gh auth status -t",
      "gh auth token",
      "gh api repos/octo/cat/issues -f title=x",
      "gh api -X GET -X DELETE repos/octo/cat",
      "gh api -X GET search/issues -F q=@a.txt",
      "gh api https://example.com/user",
      "gh api --hostname example.com user",
      "gh api user -H 'X-HTTP-Method-Override: DELETE'",
      "gh api graphql -f query='mutation { x }'",
      "gh api graphql -F query=@a.txt",
      "gh api graphql --input a.txt",
    ],
  },
};
