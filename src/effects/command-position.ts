/** A statement that encloses a command. Following `parent` leads to the whole call, through nested shells too. */
export interface CommandPosition {
  parent: CommandPosition | undefined;
  /** The statement is item `index` of the list with the identity `list`, and follows `operator`. */
  item?: {
    list: object;
    index: number;
    operator: "|" | "&&" | "||" | ";" | "&";
    /** In a list of `&&` and `||`: its items from index 0, which follow the first command. */
    chain?: readonly { operator: string }[];
  };
  /** The kind of a compound statement in the AST, such as `while` or `not`. */
  statementKind?: string;
  /** The statement may run during or after later commands, as a process substitution or the action of a `trap` does. */
  mayRunLater?: boolean;
  /** The text of a simple command. */
  sourceText?: string;
  /** The statement's file redirections, after expansion. */
  redirections?: readonly FileRedirection[];
}

export interface FileRedirection {
  operator: "<" | ">";
  descriptor: number;
  target: string;
  /** `target` is an absolute or real path that the analysis has derived from the operand. */
  isResolved?: boolean;
}

/** Returns `position` and its ancestors, innermost first. */
export function listPositions(position: CommandPosition | undefined): CommandPosition[] {
  const positions: CommandPosition[] = [];
  for (let current = position; current; current = current.parent) positions.push(current);
  return positions;
}
