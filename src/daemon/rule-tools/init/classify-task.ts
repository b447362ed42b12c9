// Decides from a task's name and commands whether it is routine development work.
// Invariant: a task counts as a deployment if one of its dependencies, nested tasks or scripts deploys.
import type { Effect, RunEffect } from "../../../effects/effects.ts";
import { NodeFileSystem } from "../../../files/node-file-system.ts";
import { analyzeShellCommand } from "../../../shell/command-effects.ts";
import { listScriptCommands } from "../../../shell/tasks/embedded-commands.ts";
import type { CooperativeTask } from "../../../util/scheduler.ts";
import { hasDeploymentName, isDeployment, needsHost } from "./deployment-signs.ts";
import type { ProjectTask } from "./find-tasks.ts";
import { readScriptCommands } from "./script-commands.ts";

/**
 * `deploys`: the task gets an ask rule. `needsHost`: it needs access outside the sandbox, and gets no rule. `evidence`
 * is the command or task name that causes the risk.
 */
export interface TaskRisk {
  kind: "deploys" | "needsHost";
  evidence: string;
}

const TASK_RUNNER = /^(?:make|just|mise|poe|pdm|hatch)$/;

export class TaskClassifier {
  readonly #tasksByDirectory = new Map<string, Map<string, ProjectTask[]>>();
  readonly #effectsByCommand = new Map<string, Effect[]>();
  readonly #directories: string[];
  readonly #listTasks: (directory: string) => ProjectTask[];
  readonly #home: string;

  /** `listTasks` must return the same objects for a directory each time. */
  constructor(directories: string[], listTasks: (directory: string) => ProjectTask[], home: string) {
    this.#directories = directories;
    this.#listTasks = listTasks;
    this.#home = home;
  }

  /** Returns the most serious risk of `task`, or undefined if it has none. */
  *findRisk(task: ProjectTask): CooperativeTask<TaskRisk | undefined> {
    let risk: TaskRisk | undefined;
    // A worklist: the loop also visits the tasks that are added during iteration.
    const reachableTasks = new Set([task]);
    const seenScriptCommands = new Set<string>();
    for (const current of reachableTasks) {
      const { runner, name, directory, commands, dependencies } = current;
      // A Makefile's prerequisite may be a file, such as target/release/app.
      const mayBeFile = /[/.]/.test(name) && (current !== task || /\/release\//i.test(name));
      if (!mayBeFile && hasDeploymentName(name)) return { kind: "deploys", evidence: `the task ${name}` };
      for (const other of this.#findTasks(directory, runner, [name, ...dependencies])) reachableTasks.add(other);
      for (const command of commands.flatMap(listScriptCommands)) {
        for (const effect of yield* this.#analyzeCommand(command, directory)) {
          if (effect.kind === "opaque" && effect.exceedsLimit) risk ??= { kind: "needsHost", evidence: effect.reason };
          if (effect.kind !== "run") continue;
          if (isDeployment(effect)) return { kind: "deploys", evidence: effect.text };
          if (needsHost(effect)) risk ??= { kind: "needsHost", evidence: effect.text };
          for (const other of this.#findNestedTasks(effect, directory)) reachableTasks.add(other);
          const scriptCommands = readScriptCommands(effect, directory).filter(
            (text) => !seenScriptCommands.has(text) && seenScriptCommands.add(text),
          );
          if (scriptCommands.length > 0) reachableTasks.add({ ...current, commands: scriptCommands });
        }
      }
    }
    return risk;
  }

  #findTasks(directory: string, runner: string, names: string[]): ProjectTask[] {
    const tasksByName = this.#tasksByDirectory.getOrInsertComputed(directory, () =>
      Map.groupBy(this.#listTasks(directory), (task) => `${task.runner} ${task.name}`),
    );
    return names.flatMap((name) => tasksByName.get(`${runner} ${name}`) ?? []);
  }

  /** Returns the tasks that a command such as `make test` runs. The shell analysis already expands package scripts. */
  #findNestedTasks({ invocation: { canonical, packageScripts }, words, location }: RunEffect, cwd: string) {
    const [runner = "", ...subcommands] = canonical.path;
    if (packageScripts || !TASK_RUNNER.test(runner)) return [];
    const names = [...subcommands, ...canonical.operands].filter((name) => !name.includes("="));
    // `just module recipe` is the same as `just module::recipe`.
    const allNames = names.length > 0 ? [...names, names.join("::"), ...words.map(({ text }) => text)] : [""];
    // An unknown directory, as in `make -C $dir`, may be any directory of the project.
    const directories = location?.isKnown ? location.directories : [cwd, ...this.#directories];
    return directories.flatMap((directory) => this.#findTasks(directory, runner, allNames));
  }

  *#analyzeCommand(command: string, directory: string): CooperativeTask<Effect[]> {
    const key = `${directory}\0${command}`;
    const location = { directories: [directory], isKnown: true };
    const effects =
      this.#effectsByCommand.get(key) ??
      (yield* analyzeShellCommand(
        command.replaceAll("\r\n", "\n"),
        location,
        { home: this.#home },
        new NodeFileSystem(),
      ));
    this.#effectsByCommand.set(key, effects);
    yield;
    return effects;
  }
}
