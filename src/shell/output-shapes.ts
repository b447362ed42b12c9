// Determines the shape of a command's output, so that `$(nproc)` or `$(git merge-base a b)` needs no quotes.
import type { RunEffect } from "../effects/effects.ts";
import type { CanonicalCommand, RevisionQuery } from "../effects/invocation.ts";
import { findRepository } from "../files/git/repository.ts";
import { RevisionReader } from "../files/git/revisions.ts";
import type { AnalysisPass } from "./analysis-pass.ts";
import type { Location } from "./location.ts";
import { findToolchainPath } from "./toolchain-paths.ts";
import {
  createKnownValue,
  type OutputShape,
  PLAIN_WORD_VALUE,
  UNKNOWN_VALUE,
  type Value,
  WILDCARD_FREE_VALUE,
} from "./values.ts";

const NUMBER_QUERY =
  /^(?:getconf _?NPROCESSORS_(?:ONLN|CONF)|sysctl -n hw\.(?:n|logical|physical|active)cpu|id -[ug]|date(?: -u)? \+%s)$/;
const CURRENT_BRANCH_QUERY =
  /^git (?:branch --show-current|rev-parse --abbrev-ref (?:HEAD|@)|symbolic-ref(?: -q| --quiet)? --short(?: -q| --quiet)? HEAD)$/;
const COMMIT_QUERY = /^git (?:merge-base (\w\S*) (\w\S*)|rev-parse(?: --short| --verify)* ([\w@]\S*))$/;
const NAME_FORMAT = String.raw`--format=%\((?:ref|object)name(?::short)?\)`;
/** These commands print numbers, ids or ref names, in which git allows no wildcard. */
const WILDCARD_FREE_QUERY = new RegExp(
  `^(?:${[
    String.raw`seq(?: -w)?(?: -?[\d.]+){1,3}`,
    String.raw`git (?:remote|tag(?: -l| --list| --sort=\S+| --(?:no-)?(?:merged|contains)| [^\s\0-]\S*)*)`,
    String.raw`git branch(?: -r| --remotes)+`,
    String.raw`git (?:branch|for-each-ref)(?=.* ${NAME_FORMAT})(?: ${NAME_FORMAT}| -[ar]| --list| --sort=\S+| --count=\d+| --(?:no-)?(?:merged|contains)| [^\s\0-]\S*)+`,
    String.raw`git (?:rev-list|log(?=.* --(?:format|pretty)=%[hH](?: |$)))(?: --(?:format|pretty)=%[hH]| -n| -\d+| --(?:all|reverse|first-parent|(?:no-)?merges|(?:max-count|since|until|author|grep)=\S+)?| [^\s\0-]\S*)+`,
    String.raw`(?:docker|podman) (?:ps|images)(?: -a)? -(?:q|aq|qa|-quiet)`,
  ].join("|")})$`,
);
const OUTPUT_WITH_KNOWN_TEXT = /^(?:git (?:describe|symbolic-ref|branch)|whoami|logname|arch|hostid|uuidgen)$/;

/** For a command whose table entry declares its output as `word`. */
function getWordShape({ path, flags, operands }: CanonicalCommand): OutputShape | undefined {
  const name = path.slice(0, 2).join(" ");
  const hasFlag = (...names: string[]) => flags.some((flag) => names.includes(flag.name));
  const selectShape = (condition: boolean) => (condition ? "word" : "words");
  const argumentText = [...operands, ...flags.map(({ value = "" }) => value)].join("");
  if (name === "nproc" || /^[ef]?grep$/.test(name)) return "number";
  if (name === "wc") return flags.length === 1 && !hasFlag("--total") ? "paddedNumber" : "words";
  if (name === "git rev-list" && hasFlag("--count")) return "number";
  if (name === "git merge-base") return selectShape(!hasFlag("-a", "--independent"));
  // Except for `gh` and `pgrep`, the commands below may print parts of their arguments.
  if (/[\s*?[\0]/.test(argumentText) && path[0] !== "gh" && name !== "pgrep") return undefined;
  if (name === "git rev-parse") return selectShape(operands.length === 1 && !/\.\.|\^[@!-]/.test(argumentText));
  if (OUTPUT_WITH_KNOWN_TEXT.test(name)) return selectShape(operands.length <= 1);
  if (name === "date") return selectShape(/^\+(?:%[YmdHMSFTsyj]|[\w:.-])+$/.test(argumentText));
  return /^(?:pgrep|lsof|gh .*|git (?:log|rev-list|hash-object))$/.test(name) ? "words" : undefined;
}

/** The branch may change before the query runs, so its name is only checked against rules and guards. */
function getCurrentBranchValue({ directories: [directory = "/"] }: Location, pass: AnalysisPass): Value {
  const { fileSystem } = pass;
  const repository = findRepository(fileSystem, fileSystem.resolveRealPath("", directory));
  const branch = repository && new RevisionReader(fileSystem, repository.gitDirectory).readCurrentBranch();
  if (branch?.startsWith("-")) return UNKNOWN_VALUE;
  pass.hasDefaultValues ||= branch !== undefined;
  return { ...(branch && pass.defaultValues ? createKnownValue(branch) : PLAIN_WORD_VALUE), shape: "word" };
}

function findRevisionQuery({ text, gitWorkingDirectories = [] }: RunEffect): RevisionQuery | undefined {
  const [directory] = gitWorkingDirectories;
  if (directory === undefined || gitWorkingDirectories.length > 1) return undefined;
  if (CURRENT_BRANCH_QUERY.test(text)) return { kind: "branch", revisions: [], directory };
  const revisions = COMMIT_QUERY.exec(text)?.slice(1).filter(Boolean);
  return revisions && { kind: "commit", revisions, directory };
}

/** Rejects words that contain whitespace, because `text` does not preserve their boundaries. */
function isWildcardFreeQuery({ text, words }: RunEffect): boolean {
  return WILDCARD_FREE_QUERY.test(text) && words.every((word) => word.kind === "known" && !/\s/.test(word.text));
}

/** Returns undefined if the shape of the output is not known. */
export function findOutputValue(run: RunEffect, location: Location, pass: AnalysisPass): Value | undefined {
  const { text, invocation } = run;
  const revisionQuery = findRevisionQuery(run);
  if (CURRENT_BRANCH_QUERY.test(text)) return { ...getCurrentBranchValue(location, pass), revisionQuery };
  const isWord = invocation.output?.kind === "word";
  const shape = NUMBER_QUERY.test(text) ? "number" : isWord ? getWordShape(invocation.canonical) : undefined;
  if (shape) return { ...PLAIN_WORD_VALUE, shape, revisionQuery };
  if (!isWord && invocation.category === "readOnly" && isWildcardFreeQuery(run)) return WILDCARD_FREE_VALUE;
  return findToolchainPath(run, location, pass);
}
