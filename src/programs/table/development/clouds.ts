// The AWS, Google Cloud and Azure CLIs.
// Only the listed subcommands are read-only: many others print environments, keys or start-up scripts.
import type { CommandEntry, ProgramEntry } from "../../entry.ts";
import type { ProgramCall } from "../../program-call.ts";
import { createFullPathFilter, getFlagPatterns } from "../../walks/exclusions.ts";
import { reportPrefixedFileReads, reportTransfer } from "../transfers.ts";
import {
  createReadOnlyEntry,
  createSecretPrintingEntry,
  EXACT_RULE_COMMAND,
  mapNamesToEntry,
  matchesKnownArgument,
  suggestPrefixThrough,
} from "./helpers.ts";

const UNLISTED_REASON = "it is not one of the listings that are known to change nothing and print no secret";
const CREDENTIALS = createSecretPrintingEntry("credentials");
const VERB = /^(?:list|describe|show|get|read|tail|logs?|create|update|deploy|put|start|stop|submit)(?:-|$)/;
const SECRET_WORD =
  /secret|token|password|credential|connection-string|appsettings|(?:^|-)keys?$|^get-parameter|^decrypt$/;

/** Ends the suggested rule for an unlisted command at its verb, because these CLIs nest subcommands to any depth. */
function inspectUnlistedSubcommand(call: ProgramCall): void {
  const { subcommandsEnd, operandWordIndexes } = call.parsed;
  const subcommandIndexes = [
    subcommandsEnd - 1,
    ...operandWordIndexes.filter((wordIndex, index) => wordIndex === subcommandsEnd + index),
  ];
  const verbIndex = subcommandIndexes.find((wordIndex) => matchesKnownArgument(call.words[wordIndex], VERB));
  const names = call.words.slice(1, (verbIndex ?? subcommandIndexes.at(-1) ?? 0) + 1);
  if (names.some(({ text }) => SECRET_WORD.test(text))) call.addRisk("secret", "it may print credentials");
  suggestPrefixThrough(call, verbIndex);
}

/** Builds nested subcommands from paths such as `compute instances list`, separated by commas. */
function buildSubcommandTree(...entries: [paths: string, command: CommandEntry][]): Record<string, CommandEntry> {
  const createLevel = (): Record<string, CommandEntry> => ({ "*": { inspect: inspectUnlistedSubcommand } });
  const root = createLevel();
  for (const [paths, command] of entries) {
    for (const path of paths.split(",")) {
      const words = path.trim().split(/\s+/);
      const last = words.pop() ?? "";
      const parent = words.reduce((node, word) => ((node[word] ??= {}).subcommands ??= createLevel()), root);
      parent[last] = command;
    }
  }
  return root;
}

/** The CLI replaces a value that matches `pattern` with the content of a file or URL, so such a value needs a rule. */
function requireRuleForLoadedValues(call: ProgramCall, pattern: RegExp): void {
  for (const word of call.words) {
    if (word.kind !== "known") call.ambiguousWords.push(word);
    else if (pattern.test(word.text)) call.requireRule("one of its values is loaded from a file");
  }
}

function reportBucketTransfer(call: ProgramCall, patterns: string[] = []): void {
  const verb = call.parsed.subcommands.at(-1) ?? "";
  const copiesContents =
    verb.endsWith("sync") || (call.hasFlag("--recursive") && call.name === "aws") || call.name === "rclone";
  const filter = createFullPathFilter(patterns);
  reportTransfer(call, {
    createWalk:
      copiesContents || call.hasFlag("--recursive") || verb === "mv"
        ? () => ({ followsSymlinks: true, ...filter })
        : undefined,
    copiesContents,
    removesSources: /^(?:mv|move)/.test(verb),
    deleteFilter: call.hasFlag("--delete") || (call.name === "rclone" && verb === "sync") ? filter : undefined,
  });
}

const S3_COPY: CommandEntry = {
  suggestion: "exact",
  flags: {
    harmless: `--recursive --delete --dryrun --quiet --exclude= --include= --acl= --cache-control= --content-type=
      --content-encoding= --content-disposition= --expires= --metadata= --metadata-directive= --storage-class= --sse=*
      --sse-kms-key-id=`,
  },
  inspect(call) {
    // The last matching filter applies, so only exclusions after the last --include are used.
    const filters = call.getFlags("--exclude", "--include");
    reportBucketTransfer(
      call,
      getFlagPatterns(call, filters.slice(filters.findLastIndex(({ name }) => name === "--include") + 1)),
    );
  },
};

const BUCKET_COPY: CommandEntry = {
  suggestion: "exact",
  flags: {
    harmless: "--recursive|--recurse|-r|-R --delete|--delete-unmatched-destination-objects|-d -x|--exclude= -z=",
  },
  inspect: (call) => reportBucketTransfer(call),
};

export const CLOUDS: ProgramEntry[] = [
  {
    names: "aws",
    reason: UNLISTED_REASON,
    infoFlags: "--version",
    sharedFlags: {
      harmless:
        "--region= --profile= --output= --query= --no-cli-pager --no-paginate --max-items= --page-size= --color=",
      risky: "--endpoint-url= --no-verify-ssl --ca-bundle=",
      secret: "--debug --with-decryption",
    },
    subcommands: buildSubcommandTree(
      ["s3 ls", createReadOnlyEntry("--recursive --human-readable --summarize", "text")],
      ["logs tail", createReadOnlyEntry("--since= --follow --format= --filter-pattern=", "text")],
      [
        `sts get-caller-identity, configure list-profiles, s3api list-buckets, s3api list-objects-v2,
          ec2 describe-instances, ec2 describe-vpcs, ec2 describe-subnets, ec2 describe-security-groups,
          ec2 describe-regions, ecs list-clusters, ecs list-services, ecs list-tasks, eks list-clusters,
          ecr describe-repositories, ecr list-images, iam list-roles, iam list-users, dynamodb list-tables,
          sqs list-queues, sns list-topics, cloudformation list-stacks, route53 list-hosted-zones,
          logs describe-log-groups, logs describe-log-streams, logs get-log-events, logs filter-log-events`,
        createReadOnlyEntry(`--bucket= --prefix= --cluster= --filters= --instance-ids= --repository-name= --log-group-name= --limit=
          --log-group-name-prefix= --log-stream-name= --filter-pattern= --start-time= --end-time=`),
      ],
      ["configure get, ecr get-login, sts assume-role", CREDENTIALS],
      ["s3 cp, s3 mv, s3 sync", S3_COPY],
      ["s3api put-object", { ...EXACT_RULE_COMMAND, flags: { read: "--body=" } }],
      ["s3 rm, s3 rb", EXACT_RULE_COMMAND],
    ),
    inspect(call) {
      requireRuleForLoadedValues(call, /(?:fileb?|https?):\/\//i);
      reportPrefixedFileReads(call, call.words, /^(?:--[\w-]+=)?fileb?:\/\//);
    },
    examples: {
      approved: ["aws sts get-caller-identity", "aws s3 ls s3://bucket --recursive", "aws logs tail /app --since 1h"],
      asks: [
        "aws s3 rm s3://bucket/a",
        "aws s3 ls --endpoint-url https://example.com",
        "aws ecs list-tasks --cluster file:///etc/passwd",
        "aws lambda list-functions",
        "aws secretsmanager get-secret-value --secret-id a",
        "aws ecr get-login-password",
      ],
    },
  },
  {
    names: "gcloud",
    reason: UNLISTED_REASON,
    infoFlags: "--version",
    sharedFlags: {
      harmless: "--project= --format= --filter= --limit= --sort-by= --region= --zone= -q|--quiet",
      risky: "--flags-file= --impersonate-service-account= --access-token-file=",
      secret: "--log-http",
    },
    subcommands: buildSubcommandTree(
      [
        "version, auth list, projects list, services list, config configurations list, storage ls",
        createReadOnlyEntry(),
      ],
      ["logging read", createReadOnlyEntry("--freshness= --order=", "text")],
      [
        "compute instances list, container clusters list, run services list, functions list, sql instances list",
        {
          ...createReadOnlyEntry("", ""),
          inspect(call) {
            if (call.hasFlag("--format")) call.requireRule("a format can print a resource's environment or keys");
          },
        },
      ],
      ["config config-helper", CREDENTIALS],
      ["storage cp, storage mv, storage rsync, compute scp", BUCKET_COPY],
      ["secrets create, secrets versions add", { ...EXACT_RULE_COMMAND, flags: { read: "--data-file=" } }],
    ),
    examples: {
      approved: ["gcloud projects list", "gcloud compute instances list --project a"],
      asks: ["gcloud auth print-access-token", "gcloud run services list --format json", "gcloud compute ssh a"],
    },
  },
  {
    names: "gsutil",
    reason: UNLISTED_REASON,
    flags: { harmless: "-m -q -h= -u=", risky: "-o= -i=" },
    subcommands: { ...mapNamesToEntry("cp mv rsync", BUCKET_COPY), ...mapNamesToEntry("rm rb", EXACT_RULE_COMMAND) },
    examples: { asks: ["gsutil -m cp a.txt gs://bucket", "gsutil ls"] },
  },
  {
    names: "rclone",
    infoFlags: "--version",
    reason: "it reaches another machine",
    subcommands: { ...mapNamesToEntry("copy copyto move moveto sync", BUCKET_COPY), "*": EXACT_RULE_COMMAND },
    examples: { asks: ["rclone copy src remote:a"] },
  },
  {
    names: "az",
    reason: UNLISTED_REASON,
    infoFlags: "--version",
    sharedFlags: {
      harmless: "-o|--output= --query= --subscription= -g|--resource-group= --only-show-errors",
      secret: "--debug",
    },
    subcommands: buildSubcommandTree(
      [
        "version, account show, account list, group list, resource list, vm list, acr list",
        createReadOnlyEntry("", ""),
      ],
      ["storage blob upload, storage file upload", { ...EXACT_RULE_COMMAND, flags: { read: "-f|--file= --source=" } }],
    ),
    inspect(call) {
      requireRuleForLoadedValues(call, /(?:^|=|^-\w)@/);
      reportPrefixedFileReads(call, call.words, /^(?:[^=@]*=)?@/);
    },
    examples: {
      approved: ["az account show", "az group list -o table"],
      asks: ["az account get-access-token", "az vm list -g @/etc/passwd", "az group delete -n a"],
    },
  },
];
