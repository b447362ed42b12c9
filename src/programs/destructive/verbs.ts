// Finds a destructive verb, such as `delete`, in a subcommand, a task name or a flag name.
// Flag values and free text are ignored.
import { splitOnWhitespace } from "../argument.ts";
import type { CommandWords } from "./command-words.ts";
import type { DestructiveEntry } from "./entry.ts";

const createWordSet = (words: string) => new Set(splitOnWhitespace(words));

const DESTRUCTIVE_VERBS = createWordSet(`delete destroy drop purge reset wipe erase truncate terminate flush flushall
  flushdb obliterate nuke expunge unpublish yank teardown deprovision decommission deletion dropdb dropall deleteall`);
/** Verbs that also describe harmless actions. They count only in mode `service`, or with one of `DATA_NOUNS`. */
const AMBIGUOUS_VERBS = createWordSet(`rm rb rmr rmdir remove del prune clear forget empty revoke deregister unregister
  expire untag undeploy discard unsubscribe`);
const DATA_NOUNS = createWordSet(`all data db database schema table collection index indices indexes bucket volume disk
  snapshot backup cluster namespace queue topic stream secret vault repo repository stack instance vm machine server
  zone record domain account user tenant org storage blob partition pool dataset environment deployment prod
  production infra history migration migrate`);
/** Nouns for state that can be regenerated. */
const TRANSIENT_NOUNS = createWordSet("cache caches build dist tmp temp artifacts mock mocks branch console");
/** The words after these verbs are names or free text. */
const HARMLESS_VERBS = createWordSet(`help man list ls get show describe view create add new generate explain inspect
  info cancel undelete undo wait validate install completion completions comment`);
/** As `HARMLESS_VERBS`, except with `verbCheckMode: "service"`, where they may be nouns: `az search`, `aws logs`. */
const GENERAL_HARMLESS_VERBS = createWordSet(`test tests search find grep query log logs echo say print ask chat note
  commit build lint check format fmt open edit read watch doc docs why which bench send post notify`);
const TASK_VERBS = createWordSet("destroy nuke wipe teardown obliterate unpublish");

const SUBCOMMAND_WORD = /^[a-z][a-z\d]*(?:[-:_]+[a-z\d]+)*$/i;
const SCRIPT_EXTENSION = /\.(?:sh|bash|py|[cm]?[jt]s|rb|pl|php|jar|ya?ml)$/;
const DATA_LOSS_FLAG = /^--?(?:accept|allow|force)-data-?loss$|^--(?:yes-)?i-really-(?:really-)?mean-it$/;
const MAX_SUBCOMMAND_DEPTH = 7;
const MAX_SUBCOMMAND_LENGTH = 64;

function splitTokens(word: string): string[] {
  return word.split(/[-:_.]+|(?<=[a-z])(?=[A-Z])/).filter(Boolean);
}

function hasDataNoun(tokens: readonly string[]): boolean {
  return tokens.some((token) => [token, token.replace(/s$/, "")].some((noun) => DATA_NOUNS.has(noun.toLowerCase())));
}

function findToken(tokens: readonly string[], words: Set<string>): string | undefined {
  return tokens.find((token) => words.has(token.toLowerCase()));
}

/** Returns the destructive verb in the name of a task or script: `db:reset`, `drop_tables.sh`. */
function findTaskVerb(name: string): string | undefined {
  if (name.length > MAX_SUBCOMMAND_LENGTH) return undefined;
  const tokens = splitTokens(name);
  if (findToken(tokens, TRANSIENT_NOUNS) || tokens.some((token) => /^(?:tests?|spec|e2e)$/i.test(token)))
    return undefined;
  return findToken(tokens, hasDataNoun(tokens) ? DESTRUCTIVE_VERBS : TASK_VERBS);
}

/** A program named `reset` only resets the terminal. */
function findProgramVerb(name: string): string | undefined {
  return name !== "reset" && DESTRUCTIVE_VERBS.has(name.toLowerCase()) ? name : findTaskVerb(name);
}

function findSubcommandVerb({ positionals }: CommandWords, isService: boolean): string | undefined {
  const previousTokens: string[] = [];
  let depth = 0;
  for (const [index, { text, mayBeFlagValue }] of positionals.entries()) {
    const isSubcommand = text.length <= MAX_SUBCOMMAND_LENGTH && SUBCOMMAND_WORD.test(text);
    // In `nomad -detach delete job`, only the word after the flag can be the subcommand.
    const mayBeFirstSubcommand = isService && depth === 0 && positionals[index + 1]?.mayBeFlagValue !== true;
    if (mayBeFlagValue && !(isSubcommand && mayBeFirstSubcommand && DESTRUCTIVE_VERBS.has(text))) continue;
    if (++depth > MAX_SUBCOMMAND_DEPTH || !(isSubcommand || isService)) return undefined;
    if (!isSubcommand) continue;
    const tokens = splitTokens(text);
    const firstToken = tokens[0]?.toLowerCase() ?? "";
    if (HARMLESS_VERBS.has(firstToken) || (!isService && GENERAL_HARMLESS_VERBS.has(firstToken))) return undefined;
    previousTokens.push(...tokens);
    const nearbyTokens = [...previousTokens, positionals[index + 1]?.text ?? ""];
    if (!isService && findToken(nearbyTokens, TRANSIENT_NOUNS) && !hasDataNoun(nearbyTokens)) continue;
    const verb =
      findToken(tokens, DESTRUCTIVE_VERBS) ??
      (isService || hasDataNoun(previousTokens) ? findToken(tokens, AMBIGUOUS_VERBS) : undefined);
    if (verb) return verb;
  }
  return undefined;
}

/** Matches `--purge`, `--force-reset` and `--delete-data`, but not `--reset-cache` or `--no-delete`. */
function isDestructiveFlag(name: string): boolean {
  if (name.length > MAX_SUBCOMMAND_LENGTH) return false;
  if (DATA_LOSS_FLAG.test(name)) return true;
  const [verb = "", ...nouns] = splitTokens(name.replace(/^-+(?:force-)?/, ""));
  if (nouns.length === 0) return DESTRUCTIVE_VERBS.has(verb) && verb !== "flush" && verb !== "truncate";
  return (DESTRUCTIVE_VERBS.has(verb) || AMBIGUOUS_VERBS.has(verb)) && hasDataNoun(nouns.slice(-1));
}

function findFlagVerb({ flags }: CommandWords): string | undefined {
  return flags.find(({ text, value }) => value !== "false" && isDestructiveFlag(text))?.text;
}

/** Returns the word, or part of a word, that makes the command destructive. */
export function findDestructiveVerb(words: CommandWords, mode: DestructiveEntry["verbCheckMode"]): string | undefined {
  const { program, positionals } = words;
  switch (mode) {
    case undefined:
      return undefined;
    case "tasks":
      return positionals
        .slice(0, MAX_SUBCOMMAND_DEPTH)
        .filter(({ text, mayBeFlagValue }) => !mayBeFlagValue && SUBCOMMAND_WORD.test(text))
        .map(({ text }) => findTaskVerb(text))
        .find(Boolean);
    case "script": {
      const script = positionals[0]?.text ?? "";
      const scriptWords = { ...words, program: script.slice(script.lastIndexOf("/") + 1) };
      return script === "" || script === "-"
        ? undefined
        : findDestructiveVerb({ ...scriptWords, positionals: positionals.slice(1) }, "general");
    }
    case "general":
    case "service":
      return (
        findSubcommandVerb(words, mode === "service") ??
        findFlagVerb(words) ??
        findProgramVerb(program.replace(SCRIPT_EXTENSION, ""))
      );
  }
}
