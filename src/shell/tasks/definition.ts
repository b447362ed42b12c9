// A task of a task runner such as make or just.

export interface TaskDefinition {
  /** Empty for the task that the runner runs without an operand. */
  name: string;
  /** The shell code that the task runs. */
  commands: string[];
  /** The names of the tasks that this task runs, in the same runner and directory. */
  dependencies: string[];
  /** If this task is an alias, the name of its target. */
  aliasOf?: string;
  /** The recipe of a justfile takes all later operands as its arguments. */
  isVariadic?: boolean;
}

/** Returns the text of `path`, which is relative to the task's directory. Empty if it cannot be read. */
export type ReadFile = (path: string) => string;

export function createAlias(name: string, aliasOf: string): TaskDefinition {
  return { name, aliasOf, commands: [], dependencies: [aliasOf] };
}
