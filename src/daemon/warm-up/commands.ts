// Generates the warm-up's commands from templates.
import { PROGRAMS } from "../../programs/table/index.ts";
import { COMMON_TEMPLATES, FILTER_TEMPLATES, MULTILINE_TEMPLATES, RARE_TEMPLATES } from "./templates.ts";

const ALL_TEMPLATES = [...RARE_TEMPLATES, ...MULTILINE_TEMPLATES, ...COMMON_TEMPLATES];
const OPERATORS = [" && ", " && ", "; ", " || ", "\n"];
const PARAMETER = /(?<![$\w])(?:FILE|DIRECTORY|PROJECT|NAME|TEXT|HASH)(?!\w)|NUMBER/g;
/** The values of each parameter. They may contain other parameters. */
const PARAMETER_VALUES: Record<string, readonly string[]> = {
  FILE: [
    "src/a.ts",
    "README.md",
    "NAME/NAME/NAME.py",
    "./src/lib/NAME.ts",
    '"a b.txt"',
    "PROJECT/src/a.ts",
    "~/a/NAME",
  ],
  DIRECTORY: ["src", "src/lib/", ".", "NAME/NAME", "src", "../other"],
  NAME: ["parser", "user_model", "apiClient", "itemNUMBER", "unit-NUMBER", "vNUMBER_migration"],
  TEXT: ["Fix the NAME", "Add NAME to NAME (#NUMBER)", "Don't read NAME twice – it is slow"],
  HASH: ["1aNUMBERc4f", "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"],
};

/**
 * Returns a deterministic line of one to three pipelines. Indexes below `ALL_TEMPLATES.length` use each template once.
 */
function createCommand(index: number, project: string): string {
  let hash = index;
  const pickNumber = (limit: number) => {
    hash = Math.imul(hash + 1, 0x9e3779b1) >>> 0;
    return (hash >>> 12) % limit;
  };
  const pickItem = (items: readonly string[] = []) => items[pickNumber(items.length)] ?? "";
  const expandParameter = (name: string): string => {
    if (name === "PROJECT") return project;
    if (name === "NUMBER") return String(1 + pickNumber(500));
    return pickItem(PARAMETER_VALUES[name]).replace(PARAMETER, expandParameter);
  };
  let line = ALL_TEMPLATES[index] ?? pickItem(pickNumber(4) === 0 ? ALL_TEMPLATES : COMMON_TEMPLATES);
  if (!/<<|&$/.test(line) && pickNumber(3) === 0) line += ` | ${pickItem(FILTER_TEMPLATES)}`;
  for (let count = pickNumber(7) - 4; count > 0; count--)
    line = `${pickItem(COMMON_TEMPLATES)}${pickItem(OPERATORS)}${line}`;
  return line.replace(PARAMETER, expandParameter);
}

/** Returns the program table's examples that name no path outside the working directory. */
function listExampleCommands(): string[] {
  return PROGRAMS.flatMap(({ examples }) =>
    [examples.approved ?? [], examples.edits ?? [], examples.asks].flat(),
  ).filter((command) => !/(?<![\w.*/])\/|\.\.|[~$]/.test(command));
}

/** The examples come early, so that most branches have run before V8 optimises the code. */
export function* generateWarmUpCommands(project: string): Generator<string, never> {
  const examples = listExampleCommands();
  for (let index = 0; ; index++) {
    yield createCommand(index, project);
    yield* examples.slice(index, index + 1);
  }
}
