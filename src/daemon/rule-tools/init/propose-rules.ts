// Proposes a project's first rules from its own files. Nothing is run, and no settings file contributes a rule.
import { join, relative } from "node:path";
import type { ProposedRule, RuleProposal } from "../../../../protocol/methods/init.ts";
import { NodeFileSystem } from "../../../files/node-file-system.ts";
import { maskSecrets } from "../../../programs/secrets.ts";
import { createLintTask } from "../../../rules/lint.ts";
import type { RuleEntry } from "../../../rules/matcher.ts";
import { getRuleIdentity } from "../../../text/rule-identity.ts";
import type { CooperativeTask } from "../../../util/scheduler.ts";
import type { SessionState } from "../session-target.ts";
import { TaskClassifier, type TaskRisk } from "./classify-task.ts";
import { proposeDeploymentScriptRules } from "./deployment-scripts.ts";
import { hasDeploymentName, hasDevelopmentName } from "./deployment-signs.ts";
import {
  createFileReader,
  detectPackageManager,
  type DirectoryTasks,
  findProjectTasks,
  listProjectDirectories,
  MAX_INIT_DIRECTORIES,
  type ProjectTask,
} from "./find-tasks.ts";
import { CREDENTIAL_STORES, GIT_COMMANDS, listPythonManagers, listToolchainCommands } from "./toolchains.ts";

export const MAX_INIT_TASKS = 5000;
const MAX_EVIDENCE_LENGTH = 80;
/** A name comes from the repository, so it must not be able to add a wildcard, a flag or a second word to a rule. */
const PLAIN_TASK_NAME = /^(?:\w[\w:+./%-]{0,79})?$/;
/** Runners that treat each operand as another task to run. */
const MULTI_TASK_RUNNER = /^(?:make|just|mise)$/;

const toPrefixRule = (command: string) => `Bash(${command} *)`;

/** Returns the usual ways to run `task`. */
function listTaskCommands({ runner, name, directory }: ProjectTask): string[] {
  if (runner === "make" || runner === "just")
    return [...new Set([name, name.replaceAll("::", " ")])].map((operands) => `${runner} ${operands}`.trim());
  if (runner === "poe") {
    const managers = listPythonManagers(createFileReader(directory, new NodeFileSystem()));
    return [`poe ${name}`, ...managers.map((manager) => `${manager} run poe ${name}`)];
  }
  const hasShortForm = /^(?:npm|bun)$/.test(runner)
    ? name === "test"
    : !/^(?:pdm|hatch)$/.test(runner) && name !== "ci";
  return [`${runner} run ${name}`, ...(hasShortForm ? [`${runner} ${name}`] : [])];
}

function listAllowRules(task: ProjectTask): string[] {
  const commands = listTaskCommands(task);
  if (!MULTI_TASK_RUNNER.test(task.runner) || task.isVariadic) return commands.map(toPrefixRule);
  // A wildcard would cover a second task, as in `make test deploy`.
  const argumentRules = task.runner === "mise" ? [toPrefixRule(`mise run ${task.name} --`)] : [];
  return [...commands.map((command) => `Bash(${command})`), ...argumentRules];
}

function listAskRules(task: ProjectTask): string[] {
  const { runner, name, file } = task;
  // The `%` of a pattern rule matches any stem.
  const commands = listTaskCommands({ ...task, name: name.replace("%", "*") });
  if (name === "") return commands.map((command) => `Bash(${command})`);
  // npm runs the scripts of any project.
  if (file.endsWith("package.json")) commands.push(`npm run ${name}`);
  if (!MULTI_TASK_RUNNER.test(runner)) return commands.map(toPrefixRule);
  const shortForms = runner === "mise" ? [`mise ${name}`] : commands;
  return [...shortForms, `${runner} * ${name.replace("%", "*")}`].map(toPrefixRule);
}

/** A name with a `.` or `%` is a file target, and a file name does not indicate what its recipe does. */
function isDevelopmentTask({ name, aliasOf, dependencies }: ProjectTask): boolean {
  return !/[.%]/.test(name) && (name === "" ? dependencies : [aliasOf ?? name]).some(hasDevelopmentName);
}

function* proposeTaskRules(
  tasks: ProjectTask[],
  root: string,
  classifier: TaskClassifier,
): CooperativeTask<RuleProposal> {
  const proposal: RuleProposal = { rules: [], skipped: [] };
  const namedTasks = tasks.filter(({ name }) => PLAIN_TASK_NAME.test(name));
  // One rule matches the tasks of that name in every directory, through flags such as `--filter` and `-C`.
  for (const group of Map.groupBy(namedTasks, ({ runner, name }) => `${runner} ${name}`).values()) {
    const results: { task: ProjectTask; risk: TaskRisk | undefined }[] = [];
    for (const task of group) results.push({ task, risk: yield* classifier.findRisk(task) });
    const decidingResult = results.find(({ risk }) => risk?.kind === "deploys") ?? results[0];
    if (!decidingResult) continue;
    const { task, risk } = decidingResult;
    const source = relative(root, task.file);
    const evidence = risk && maskSecrets(risk.evidence.replaceAll("\0", "…")).slice(0, MAX_EVIDENCE_LENGTH);
    const addRules = (behavior: "allow" | "ask", rules: string[]) =>
      proposal.rules.push(...rules.map((rule) => ({ behavior, rule, source, evidence })));
    // Without an ask rule, the sandbox would run a deployment without a prompt.
    if (risk?.kind === "deploys") addRules("ask", listAskRules(task));
    else if (!isDevelopmentTask(task)) continue;
    else if (evidence === undefined) addRules("allow", listAllowRules(task));
    else proposal.skipped.push({ command: listTaskCommands(task)[0] ?? task.name, source, evidence });
  }
  return proposal;
}

function* proposeProjectRules(root: string, home: string): CooperativeTask<RuleProposal> {
  // The subdirectories of the home directory are separate projects.
  if (root === new NodeFileSystem().resolveRealPath(home))
    return {
      rules: [],
      skipped: [{ command: "every task", source: ".", evidence: "the home directory is not a project" }],
    };
  const directories = listProjectDirectories(root, new NodeFileSystem());
  const tasksByDirectory = new Map<string, DirectoryTasks>();
  const readDirectory = (directory: string) =>
    tasksByDirectory.getOrInsertComputed(directory, () => findProjectTasks(directory, root, new NodeFileSystem()));
  const listTasks = (directory: string) => readDirectory(directory).tasks;
  const tasks: ProjectTask[] = [];
  const toolchainRules: ProposedRule[] = [];
  const unreadableFiles: RuleProposal["skipped"] = [];
  let taskDirectoryCount = 0;
  for (const directory of directories) {
    const fileSystem = new NodeFileSystem();
    const directoryTasks = listTasks(directory);
    if (directoryTasks.length > 0) taskDirectoryCount++;
    if (taskDirectoryCount > MAX_INIT_DIRECTORIES || tasks.length + directoryTasks.length > MAX_INIT_TASKS) {
      const evidence = `over the limit of ${MAX_INIT_TASKS} tasks in ${MAX_INIT_DIRECTORIES} directories`;
      return { rules: toolchainRules, skipped: [{ command: "every task", source: ".", evidence }] };
    }
    tasks.push(...directoryTasks);
    for (const { file, cause } of readDirectory(directory).unreadableFiles)
      unreadableFiles.push({ command: "every task", source: relative(root, file), evidence: cause });
    const packageManager = detectPackageManager([root, directory], fileSystem);
    const commandsByFile = listToolchainCommands(createFileReader(directory, fileSystem), packageManager);
    for (const [file, commands] of Object.entries(commandsByFile)) {
      const source = relative(root, join(directory, file));
      for (const command of commands) toolchainRules.push({ behavior: "allow", rule: toPrefixRule(command), source });
    }
    yield;
  }
  const { rules, skipped } = yield* proposeTaskRules(tasks, root, new TaskClassifier(directories, listTasks, home));
  return { rules: [...rules, ...toolchainRules], skipped: [...unreadableFiles, ...skipped] };
}

/** Omits the allow rules that lint would report as shadowed once they are saved. */
function* omitShadowedRules(rules: ProposedRule[], activeEntries: RuleEntry[]): CooperativeTask<ProposedRule[]> {
  const source = { scope: "session" } as const;
  const entries = rules.map(({ rule, behavior }): RuleEntry => ({ text: rule, behavior, source }));
  const findings = yield* createLintTask([...activeEntries, ...entries], {});
  const shadowedEntries = new Set(findings.flatMap(({ code, entry }) => (code === "shadowed" ? entry : [])));
  const shadowedTexts = new Set(entries.flatMap((entry) => (shadowedEntries.has(entry) ? entry.text : [])));
  return rules.filter(({ rule, behavior }) => behavior !== "allow" || !shadowedTexts.has(rule));
}

/**
 * Omits the rules that are already active with any behavior, because the user has decided on them. Exception: an ask
 * rule is proposed despite an allow rule if the task deploys but its name does not suggest that.
 */
export function* proposeRules({ settings }: SessionState): CooperativeTask<RuleProposal> {
  const { project, workspacePaths, ruleGroups, managedRulesOnly } = settings;
  const { rules, skipped } = yield* proposeProjectRules(project.root, workspacePaths.home);
  const candidates: ProposedRule[] = [
    ...rules,
    ...proposeDeploymentScriptRules(project.root, new NodeFileSystem()),
    ...GIT_COMMANDS.map((command): ProposedRule => ({ behavior: "allow", rule: toPrefixRule(command), source: "git" })),
    ...CREDENTIAL_STORES.map(
      (path): ProposedRule => ({ behavior: "deny", rule: `Read(~/${path})`, source: "credentials" }),
    ),
  ];
  const activeEntries = ruleGroups.flatMap(({ entries, isAwaitingTrust }) => (isAwaitingTrust ? [] : entries));
  const seenIdentities = new Set(activeEntries.map(({ text }) => getRuleIdentity(text)));
  const restrictedIdentities = new Set(
    activeEntries.flatMap(({ text, behavior }) => (behavior === "allow" ? [] : getRuleIdentity(text))),
  );
  const isNew = ({ rule, behavior }: ProposedRule) => {
    const identity = getRuleIdentity(rule);
    const overridesAllow = behavior === "ask" && !hasDeploymentName(rule);
    if ((overridesAllow ? restrictedIdentities : seenIdentities).has(identity)) return false;
    if (behavior !== "allow") restrictedIdentities.add(identity);
    return seenIdentities.add(identity);
  };
  const newRules = candidates.filter(({ behavior }) => behavior !== "allow" || !managedRulesOnly).filter(isNew);
  return { rules: yield* omitShadowedRules(newRules, activeEntries), skipped };
}
