// Kubernetes, Terraform and systemd.
import { createKnownArgument } from "../../argument.ts";
import type { CommandEntry, ProgramEntry } from "../../entry.ts";
import type { ProgramCall } from "../../program-call.ts";
import { reportPrefixedFileReads } from "../transfers.ts";
import { CONTAINER_COPY } from "./containers.ts";
import {
  addCommandAfterDoubleDash,
  createGroupEntry,
  createReadOnlyEntry,
  createSecretPrintingEntry,
  EXACT_RULE_COMMAND,
  mapNamesToEntry,
  matchesKnownArgument,
  suggestFirstOperand,
} from "./helpers.ts";

const CHANGES_CLUSTER_REASON = "it may change a cluster";
const SELECTOR_FLAGS = "-A|--all-namespaces -l|--selector= --field-selector=";
/** Resource kinds whose full description contains no environment variables or configuration values. */
const NON_SENSITIVE_KIND =
  /^(?:no|nodes?|ns|namespaces?|svc|services?|ep|endpoints?|ing|ingress(?:es)?|ev|events?|pvc?|hpa)(?:\/[^/]+)?$/i;

function inspectResources(call: ProgramCall, printsFullDescription: boolean): void {
  const [first, ...rest] = call.operands;
  const kinds = [first, ...rest.filter(({ text }) => text.includes("/"))];
  const secret = kinds.find((kind) => /(?:^|,)secrets?(?:$|[,./])/i.test(kind?.text ?? ""));
  if (secret) call.addRisk("secret", "it prints a cluster's secrets", secret);
  if (first && first.kind !== "known") call.reportUnknownArgument(first, "a secret");
  // After `pod/a`, each further word names its own kind.
  if (first?.text.includes("/")) call.ambiguousWords.push(...rest.filter(({ kind }) => kind !== "known"));
  if (printsFullDescription && !kinds.every((kind) => matchesKnownArgument(kind, NON_SENSITIVE_KIND)))
    call.requireRule("it may print a workload's environment");
  suggestFirstOperand(call);
}

const POD_COMMAND: CommandEntry = {
  reason: "it runs a command in a cluster",
  flags: { harmless: "-c|--container= -i|--stdin -t|--tty -q|--quiet --image= --rm --restart= --env=" },
  isRemote: true,
  inspect: addCommandAfterDoubleDash,
};

const CREATE_FROM_FILES: CommandEntry = {
  flags: { harmless: "--from-file= --from-literal= --type=", read: "--from-env-file= --cert= --key=" },
  inspect: (call) => reportListedFiles(call, "--from-file"),
};

/**
 * Each value of `flag` is a comma-separated list of `path` or `key=path`. For a directory, its direct children are
 * read.
 */
function reportListedFiles(call: ProgramCall, flag: string): void {
  const items = call
    .getFlagValues(flag)
    .flatMap((value) =>
      value.kind === "known" ? value.text.split(",").map((text) => createKnownArgument(text, value)) : value,
    );
  reportPrefixedFileReads(call, items, /^(?:[^=]*=)?/, { maxDepth: 1 });
}

const KUBECTL: ProgramEntry = {
  names: "kubectl oc",
  reason: CHANGES_CLUSTER_REASON,
  subcommandHelpFlags: "--help -h",
  infoFlags: "--help -h",
  sharedFlags: {
    harmless: "-n|--namespace= --context= --request-timeout=",
    risky: "-s|--server= --token= --as= --as-group= --user= --cluster= --insecure-skip-tls-verify",
    runsCode: "--kubeconfig=",
  },
  subcommands: {
    get: {
      category: "readOnly",
      flags: {
        harmless: `${SELECTOR_FLAGS} -o|--output= -w|--watch --no-headers --show-labels --show-kind -L|--label-columns=
          --sort-by= --ignore-not-found --chunk-size=`,
        secret: "--raw= -f|--filename= -k|--kustomize=",
      },
      operands: "text...",
      inspect(call) {
        const formats = call.getFlagValues("--output");
        if (
          formats.some(
            (format) => !matchesKnownArgument(format, /^(?:wide|name|json|yaml|(?:jsonpath|custom-columns)=.*)$/s),
          )
        ) {
          call.requireRule("its output format may read a file");
        }
        inspectResources(
          call,
          formats.some((format) => !matchesKnownArgument(format, /^(?:wide|name)$/)),
        );
      },
    },
    describe: {
      ...createReadOnlyEntry(`${SELECTOR_FLAGS} --show-events=?`),
      inspect: (call) => inspectResources(call, true),
    },
    logs: createReadOnlyEntry(`-l|--selector= -c|--container= -f|--follow -p|--previous --tail= --since= --since-time= --timestamps
      --all-containers=? --prefix --limit-bytes= --max-log-requests=`),
    top: createReadOnlyEntry(`${SELECTOR_FLAGS} --containers --sort-by= --no-headers`),
    events: createReadOnlyEntry("-A|--all-namespaces --for= --types= -w|--watch", ""),
    explain: createReadOnlyEntry("--recursive --api-version="),
    version: createReadOnlyEntry("--client=? --short -o|--output=", ""),
    ...mapNamesToEntry(
      "api-resources api-versions cluster-info",
      createReadOnlyEntry("--namespaced=? --api-group= -o|--output=", ""),
    ),
    auth: createGroupEntry({
      "can-i": createReadOnlyEntry("--list -A|--all-namespaces"),
      whoami: createReadOnlyEntry("", ""),
    }),
    rollout: createGroupEntry({
      status: createReadOnlyEntry("-w|--watch=? --timeout="),
      history: createReadOnlyEntry(),
    }),
    config: createGroupEntry({
      ...mapNamesToEntry("current-context get-contexts get-clusters", createReadOnlyEntry("-o|--output= --no-headers")),
      // kubectl does not redact the fields of `exec` and `auth-provider`.
      view: createSecretPrintingEntry("the arguments and environment of credential plugins"),
      "use-context|use": { suggestion: "withOperand" },
      "*": EXACT_RULE_COMMAND,
    }),
    ...mapNamesToEntry("exec run debug", POD_COMMAND),
    cp: CONTAINER_COPY,
    create: {
      ...createGroupEntry({
        token: createSecretPrintingEntry("an access token"),
        secret: { ...CREATE_FROM_FILES, ...EXACT_RULE_COMMAND },
        "configmap|cm": CREATE_FROM_FILES,
      }),
      flags: { read: "-f|--filename=" },
    },
    ...mapNamesToEntry("apply diff replace", { flags: { read: "-f|--filename=" } }),
    delete: { flags: { harmless: `${SELECTOR_FLAGS} --all --force`, read: "-f|--filename=" }, suggestion: "exact" },
    ...mapNamesToEntry("drain edit patch proxy port-forward", EXACT_RULE_COMMAND),
  },
  note: "Never secrets. `describe` and `-o yaml` only for kinds that hold no environment, such as nodes and services.",
  examples: {
    approved: ["kubectl get pods -n web -o wide", "kubectl -n web logs -f api", "kubectl describe node a"],
    asks: [
      "kubectl get secret a -o yaml",
      "kubectl get pods,Secrets.v1",
      "kubectl get svc/a secret/b -o json",
      "kubectl get pods -o yaml",
      "kubectl get nodes -o go-template-file=/etc/passwd",
      "kubectl get --raw /api/v1/secrets",
      "kubectl get pods --server https://example.com",
      "kubectl --kubeconfig a.txt get pods",
      "kubectl config view",
      "kubectl cluster-info dump",
      "kubectl exec a -- ls",
    ],
  },
};

const HELM_CHART_COMMAND: CommandEntry = {
  flags: { harmless: "--set= --set-file=", read: "-f|--values=", script: "--post-renderer=" },
  inspect: (call) => reportListedFiles(call, "--set-file"),
};
const PRINTS_STATE = createSecretPrintingEntry("state, which may hold secrets");

export const CLUSTERS: ProgramEntry[] = [
  KUBECTL,
  {
    names: "helm",
    reason: CHANGES_CLUSTER_REASON,
    sharedFlags: {
      harmless: "-n|--namespace= --kube-context=",
      risky: "--kube-apiserver= --kube-token=",
      runsCode: "--kubeconfig=",
    },
    subcommands: {
      "list|ls": createReadOnlyEntry(
        "-A|--all-namespaces -a|--all -q|--short -f|--filter= -o|--output= --deployed --failed --pending",
        "",
      ),
      "history|hist": createReadOnlyEntry("--max= -o|--output="),
      version: createReadOnlyEntry("--short", ""),
      search: createGroupEntry({ repo: createReadOnlyEntry("-l|--versions --version= --devel -o|--output=") }),
      ...mapNamesToEntry("get status", createSecretPrintingEntry("a release's values or notes")),
      ...mapNamesToEntry("install upgrade template lint", HELM_CHART_COMMAND),
      ...mapNamesToEntry("repo dependency|dep", createGroupEntry()),
      ...mapNamesToEntry("uninstall|delete|del|un rollback plugin", EXACT_RULE_COMMAND),
    },
    examples: {
      approved: ["helm list -A", "helm history web"],
      asks: ["helm get values web", "helm template .", "helm uninstall web"],
    },
  },
  {
    names: "terraform tofu",
    reason: "it runs the project's providers",
    style: "singleDash",
    infoFlags: "-version --version -v",
    flags: { directory: "-chdir=" },
    subcommands: {
      version: createReadOnlyEntry("-json", ""),
      workspace: createGroupEntry({ show: createReadOnlyEntry("", ""), delete: EXACT_RULE_COMMAND }),
      ...mapNamesToEntry("init plan validate fmt", { reason: "it runs the project's providers or rewrites its files" }),
      ...mapNamesToEntry("output show console", PRINTS_STATE),
      state: createGroupEntry({ ...mapNamesToEntry("pull show", PRINTS_STATE), list: {}, "*": EXACT_RULE_COMMAND }),
      ...mapNamesToEntry("apply destroy", { flags: { harmless: "-auto-approve" }, suggestion: "exact" }),
      ...mapNamesToEntry("import taint force-unlock", EXACT_RULE_COMMAND),
    },
    examples: {
      approved: ["terraform version", "terraform workspace show"],
      asks: ["terraform plan", "terraform output", "terraform destroy"],
    },
  },
  {
    names: "launchctl",
    subcommands: { list: createReadOnlyEntry("", ""), "*": EXACT_RULE_COMMAND },
    examples: { approved: ["launchctl list"], asks: ["launchctl load a.plist", "launchctl getenv PATH"] },
  },
  {
    names: "systemctl",
    style: "getopt",
    infoFlags: "--version",
    sharedFlags: {
      harmless: `--user --system --no-pager --no-legend --plain -l|--full -a|--all -q|--quiet -t|--type= --state= --failed
        -n|--lines=`,
      risky: "-H|--host= -M|--machine= --root=",
    },
    category: "readOnly",
    subcommands: {
      ...mapNamesToEntry(
        `status is-active is-enabled is-failed is-system-running list-units list-unit-files list-timers list-sockets
          list-dependencies list-jobs get-default`,
        createReadOnlyEntry(),
      ),
      ...mapNamesToEntry("show cat show-environment", createSecretPrintingEntry("a service's environment")),
      ...mapNamesToEntry("start stop restart reload", { suggestion: "withOperand" }),
      "*": EXACT_RULE_COMMAND,
    },
    examples: {
      approved: ["systemctl status nginx --no-pager", "systemctl --user list-units --failed"],
      asks: ["systemctl restart nginx", "systemctl show nginx", "systemctl -H example.com status"],
    },
  },
  {
    names: "journalctl",
    category: "readOnly",
    flags: {
      harmless: `-u|--unit= --user-unit= --user --system -t|--identifier= -p|--priority= -S|--since= -U|--until= -g|--grep=
        -n|--lines=* -b|--boot=* -NUM= -f|--follow -e|--pager-end -x|--catalog -r|--reverse -k|--dmesg -o|--output= -a|--all
        -l|--full -q|--quiet --no-pager --no-hostname --utc --list-boots --disk-usage`,
    },
    operands: "text...",
    suggestion: "exact",
    examples: {
      approved: ["journalctl -xeu nginx -n 50 --no-pager", "journalctl -b -1"],
      asks: ["journalctl --vacuum-time=1d", "journalctl -n --rotate", "journalctl --file /etc/passwd"],
    },
  },
];
