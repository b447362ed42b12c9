// Settings are resolved synchronously, so that they are fresh when they are used, but parsing a large file would block
// other clients. A resolution that reads a large file is therefore aborted, and repeated once the file has been parsed.
// Invariant: a parsed result is used only for the text that it was parsed from.
import { BoundedCache } from "../util/bounded-cache.ts";
import { runTaskCooperatively, yieldToEventLoop } from "../util/scheduler.ts";
import type { FileScope, ParsedSettings } from "./content.ts";
import { parseSettings, parseSettingsCooperatively } from "./parse.ts";

const MIN_DEFERRED_LENGTH = 50_000;
/** After this many deferrals, a file that keeps changing is parsed synchronously. */
const MAX_DEFERRALS = 4;

interface SettingsSource {
  path: string;
  scope: FileScope;
}

interface DeferredParse {
  text: string;
  /** Undefined once parsing has finished. */
  completion: Promise<void> | undefined;
  /** Undefined if `text` is invalid, so that `takeParsedSettings` parses it again and throws the error. */
  content?: ParsedSettings | undefined;
}

class ParseDeferral extends Error {
  readonly completion: Promise<void>;

  constructor(completion: Promise<void>) {
    super("a settings file is being parsed");
    this.completion = completion;
  }
}

const deferredParses = new BoundedCache<string, DeferredParse>(MAX_DEFERRALS);
let mayDefer = false;

const getKey = ({ scope, path }: SettingsSource) => `${scope}:${path}`;

/** Returns the result of `resolveSettings`, which must be safe to abort with an exception and to repeat. */
export function runWithDeferredParsing<Value>(resolveSettings: () => Value, deferralCount = 0): Value | Promise<Value> {
  mayDefer = deferralCount < MAX_DEFERRALS;
  try {
    return resolveSettings();
  } catch (error) {
    if (!(error instanceof ParseDeferral)) throw error;
    return error.completion.then(() => runWithDeferredParsing(resolveSettings, deferralCount + 1));
  } finally {
    mayDefer = false;
  }
}

/** Call this inside `runWithDeferredParsing` before a side effect, after which the callback must not be aborted. */
export function forbidDeferral(): void {
  mayDefer = false;
}

/** Aborts the current `runWithDeferredParsing`, if there is one, until a large `text` has been parsed. */
export function deferUntilParsed(source: SettingsSource, text: unknown): void {
  // The policy loader cannot be aborted between two of its files.
  if (!mayDefer || source.scope === "policy" || typeof text !== "string" || text.length < MIN_DEFERRED_LENGTH) return;
  let parse = deferredParses.get(getKey(source));
  if (parse?.text !== text) {
    parse = { text, completion: undefined };
    parse.completion = completeParse(source, parse);
    deferredParses.set(getKey(source), parse);
  }
  if (parse.completion) throw new ParseDeferral(parse.completion);
}

async function completeParse({ path, scope }: SettingsSource, parse: DeferredParse): Promise<void> {
  await yieldToEventLoop();
  try {
    parse.content = await runTaskCooperatively(parseSettingsCooperatively(path, scope, parse.text));
  } catch {
    // `takeParsedSettings` reports the error.
  }
  await yieldToEventLoop();
  parse.completion = undefined;
}

/** Like `parseSettings`, but uses the result of a deferred parse. */
export function takeParsedSettings(source: SettingsSource, text: string): ParsedSettings | undefined {
  const parse = deferredParses.take(getKey(source));
  return (parse?.text === text && parse.content) || parseSettings(source.path, source.scope, text);
}
