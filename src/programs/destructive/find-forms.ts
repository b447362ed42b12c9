// Finds a command's destructive forms, the ways in which it loses data, from its arguments and standard input.
import type { DestructiveForm } from "../../effects/destructive-form.ts";
import { splitOnWhitespace } from "../argument.ts";
import type { ProgramCall } from "../program-call.ts";
import { DESTRUCTIVE_PROGRAMS } from "../table/destructive/index.ts";
import { type CommandWords, splitCommandWords } from "./command-words.ts";
import type { DestructiveEntry, FormDefinition, StatementLanguage } from "./entry.ts";
import { findRequestForm } from "./http.ts";
import { findCodeForms, listCodeCommands } from "./inline-code.ts";
import { type CompiledPattern, compilePatterns, matchPattern } from "./pattern.ts";
import { findStatementForm } from "./statements.ts";
import { findDestructiveVerb } from "./verbs.ts";

interface CompiledEntry {
  entry: Omit<DestructiveEntry, "names" | "examples">;
  forms: (FormDefinition & { compiledPatterns: CompiledPattern[] })[];
  harmlessPatterns: CompiledPattern[];
  remoteCommands: CompiledPattern[];
}

const UNLISTED_ENTRY: CompiledEntry = {
  entry: { verbCheckMode: "general" },
  forms: [],
  harmlessPatterns: [],
  remoteCommands: [],
};
const PREVIEW_FLAG = /^--?(?:help|dry-?run|what-?if|preview-only|generate-cli-skeleton)$/i;
const STATEMENT_FLAG = /^--?(?:sql|query|query-string|command|execute|statement|ddl)$/;
const STATEMENT_SUBCOMMAND = /^(?:sql|query|execute|exec|shell|(?:pg:)?psql|dbshell)$/;
const REQUEST_SUBCOMMAND = /^(?:api|rest|invoke|raw-request)$/;
/** Form kinds that apply even with a preview flag: on macOS, `rm` treats a trailing `--help` as a file name. */
const PATH_KINDS = new Set(["removal", "overwrite", "permissions"]);

let entriesByName: Map<string, { entry: DestructiveEntry; compiled?: CompiledEntry }> | undefined;

function findEntry(name: string): CompiledEntry | undefined {
  entriesByName ??= new Map(
    DESTRUCTIVE_PROGRAMS.flatMap((entry) => {
      const cachedEntry = { entry };
      return splitOnWhitespace(entry.names).map((programName) => [programName, cachedEntry]);
    }),
  );
  const cachedEntry =
    entriesByName.get(name) ??
    entriesByName.get(name.replace(/\.(?:sh|exe)$|@.*/, "")) ??
    entriesByName.get(name.replace(/(?:[.\d_].*)?$/, "*"));
  if (!cachedEntry) return undefined;
  const { entry } = cachedEntry;
  return (cachedEntry.compiled ??= {
    entry,
    forms: (entry.forms ?? []).map((form) => ({ ...form, compiledPatterns: compilePatterns(form.patterns) })),
    harmlessPatterns: entry.harmlessPatterns === undefined ? [] : compilePatterns(entry.harmlessPatterns),
    remoteCommands: entry.remoteCommands === undefined ? [] : compilePatterns(entry.remoteCommands),
  });
}

function isPreview({ flags, positionals }: CommandWords): boolean {
  return (
    positionals[0]?.text === "help" ||
    flags.some(({ text, value }) => PREVIEW_FLAG.test(text) && !/^(?:false|none|no|0)$/i.test(value ?? ""))
  );
}

/** Returns the texts that may contain statements. `isClient`: the program's main purpose is to run statements. */
function listStatementTexts({ positionals, flags }: CommandWords, isClient: boolean): string[] {
  const takesStatements = isClient || positionals.some(({ text }) => STATEMENT_SUBCOMMAND.test(text));
  return [
    ...flags.flatMap(({ text, value }) => ((takesStatements || STATEMENT_FLAG.test(text)) && value) || []),
    ...(takesStatements ? positionals.map(({ text }) => text) : []),
  ];
}

function findLanguageForms(
  language: StatementLanguage,
  words: CommandWords,
  inputText: string | undefined,
  isClient: boolean,
): DestructiveForm[] {
  if (language === "http") return [findRequestForm(words) ?? []].flat();
  const findForms = (text: string) =>
    language === "code" ? findCodeForms(text) : [findStatementForm(language, text) ?? []].flat();
  const forms = [...new Set(listStatementTexts(words, isClient))].flatMap(findForms);
  const readsStatements = isClient || words.positionals.some(({ text }) => STATEMENT_SUBCOMMAND.test(text));
  const inputForms = inputText !== undefined && readsStatements ? findForms(inputText) : [];
  return [...forms, ...inputForms.map((form) => ({ ...form, isTriggeredByStdin: true }))];
}

function findVerbForms({ entry, harmlessPatterns }: CompiledEntry, words: CommandWords): DestructiveForm[] {
  const verb = findDestructiveVerb(words, entry.verbCheckMode);
  if (verb === undefined || harmlessPatterns.some((pattern) => matchPattern(pattern, words))) return [];
  const description = entry.description ?? `whatever \`${verb}\` removes`;
  return [{ kind: "irreversible", description, triggers: [verb] }];
}

/** Adds the commands that inline code or a `remoteCommands` flag runs. Only deny and ask rules apply to them. */
export function addInlineCommands(call: ProgramCall, inputText: string | undefined): void {
  if (call.category === "readOnly" || call.category === "wrapper") return;
  const { entry, remoteCommands = [] } = findEntry(call.name) ?? {};
  if (entry?.embeddedLanguages?.includes("code")) {
    const texts = [...call.words.map(({ text }) => text), inputText ?? ""];
    for (const text of texts.flatMap((code) => listCodeCommands(call.name, code))) {
      const script = { kind: "known", text, span: undefined } as const;
      call.addSpeculativeCommand({ kind: "script", script });
    }
  }
  if (remoteCommands.length === 0) return;
  const words = splitCommandWords(call);
  for (const pattern of remoteCommands) {
    const text = matchPattern(pattern, words)?.at(-1);
    if (text) call.addNestedScript([{ kind: "known", text, span: undefined }], { isRemote: true });
  }
}

/**
 * `hasEntry`: the program table lists the program. Verbs such as `delete` then count only if
 * `DESTRUCTIVE_PROGRAMS` lists the program too.
 */
export function findDestructiveForms(
  call: ProgramCall,
  hasEntry: boolean,
  inputText: string | undefined,
): DestructiveForm[] | undefined {
  if (call.category === "readOnly" || call.category === "wrapper") return undefined;
  const compiled = findEntry(call.name) ?? (hasEntry ? undefined : UNLISTED_ENTRY);
  if (!compiled) return undefined;
  const words = splitCommandWords(call);
  const { embeddedLanguages, verbCheckMode } = compiled.entry;
  const forms: DestructiveForm[] = [];
  for (const { kind, description, compiledPatterns } of compiled.forms) {
    for (const pattern of compiledPatterns) {
      const triggers = matchPattern(pattern, words);
      if (!triggers) continue;
      forms.push({ kind, description, triggers });
      break;
    }
  }
  if (forms.length === 0) forms.push(...findVerbForms(compiled, words));
  // A service program sends a raw request only through a subcommand such as `gh api`.
  const usesLanguages =
    verbCheckMode !== "service" || words.positionals.slice(0, 2).some(({ text }) => REQUEST_SUBCOMMAND.test(text));
  for (const language of (usesLanguages && embeddedLanguages) || [])
    forms.push(...findLanguageForms(language, words, inputText, true));
  if (verbCheckMode === "general" || verbCheckMode === "service")
    forms.push(...findLanguageForms("sql", words, inputText, false));
  const activeForms = forms.length > 0 && isPreview(words) ? forms.filter(({ kind }) => PATH_KINDS.has(kind)) : forms;
  return activeForms.length > 0 ? activeForms : undefined;
}
