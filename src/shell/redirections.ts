import type { FileRedirection } from "../effects/command-position.ts";
import { type Effect, getUrlHost, isPathEffect } from "../effects/effects.ts";
import type { Argument, FileUse } from "../effects/invocation.ts";
import { mayArgumentMatch } from "../programs/argument.ts";
import type { AnalysisPass, ExecutionContext } from "./analysis-pass.ts";
import { evaluateWord } from "./expansions.ts";
import { addFileUses } from "./file-uses.ts";
import { getArgumentTexts } from "./path-effects.ts";
import type { ShellState } from "./state.ts";
import { createUnknownStream, type Stream } from "./streams.ts";
import type { Redirection } from "./syntax/ast.ts";
import { getValueText } from "./values.ts";
import { listPossibleArguments } from "./word-variants.ts";
import { expandWords } from "./words.ts";

export interface RedirectionResult {
  input: Stream | undefined;
  /** Standard output contains exactly what the command writes to it. */
  preservesOutput: boolean;
  /** A redirection may fail, and then the command does not run. */
  mayFail: boolean;
  secret?: string | undefined;
  files: FileRedirection[];
}

/**
 * Other shells parse `10>f` as an argument followed by `>f`, and bash fails on a descriptor above the open file limit.
 */
const HIGHEST_DESCRIPTOR = 9;

const isOutputDescriptor = (descriptor: number) => descriptor === 1 || descriptor === 2;

export function applyRedirections(
  redirections: readonly Redirection[],
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
): RedirectionResult {
  const redirected: RedirectionResult = {
    input: context.input,
    preservesOutput: true,
    mayFail: false,
    secret: undefined,
    files: [],
  };
  for (const redirection of redirections) {
    const { kind, descriptor, target, span } = redirection;
    if (descriptor > HIGHEST_DESCRIPTOR) pass.addOpaqueEffect(`it redirects descriptor ${descriptor}`, span, context);
    if (descriptor === 1) redirected.preservesOutput = false;
    if (descriptor === 0) redirected.input = undefined;
    if (kind === "text") {
      const value = evaluateWord(target, state, context, pass);
      redirected.secret ??= value.secret;
      if (isOutputDescriptor(descriptor)) pass.addOpaqueEffect("it closes an output", span, context);
      // For an empty here-document bash opens /dev/null, and `rg` then searches the working directory.
      if (descriptor === 0 && getValueText(value) !== "") redirected.input = { kind: "text", value, isDocument: true };
    } else if (kind === "descriptor") {
      analyzeDescriptorCopy(
        redirection,
        getValueText(evaluateWord(target, state, context, pass)),
        redirected,
        context,
        pass,
      );
    } else analyzeFileRedirection(redirection, redirected, state, context, pass);
  }
  // zsh concatenates a command's inputs, where bash uses only the last.
  const inputCount = redirections.filter(({ descriptor }) => descriptor === 0).length;
  if (redirected.input && inputCount > (redirections === context.pipedRedirections ? 0 : 1))
    redirected.input = createUnknownStream();
  if (redirected.mayFail) pass.possibleFailureCount++;
  return redirected;
}

function analyzeDescriptorCopy(
  { descriptor, span }: Redirection,
  source: string,
  redirected: RedirectionResult,
  context: ExecutionContext,
  pass: AnalysisPass,
): void {
  if (source === "1") redirected.preservesOutput = false;
  if (source === "1" || source === "2") return;
  // With stdout or stderr closed, a later `>&2` fails, and the next file that is opened becomes `/dev/stdout`.
  if (/^[12]-$/.test(source) || (source === "-" && isOutputDescriptor(descriptor)))
    pass.addOpaqueEffect("it closes an output", span, context);
  else if (source !== "-") {
    // `1<&0 >/dev/stdout` would open a file for writing that the analysis recorded only as read.
    if (isOutputDescriptor(descriptor)) pass.addOpaqueEffect(`it sends output to descriptor ${source}`, span, context);
    if (context.input) context.input.isPartlyConsumed = true;
    redirected.mayFail = true;
  }
}

function analyzeFileRedirection(
  { kind, descriptor, target, span, isAppend }: Redirection,
  redirected: RedirectionResult,
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
): void {
  const expanded = expandWords([target], state, context, pass);
  for (const effect of [...expanded.listEffects, ...expanded.braceEffects]) pass.addEffect(effect, context);
  const uses: FileUse[] = [];
  const operator = kind === "read" ? "<" : ">";
  for (const argument of listPossibleArguments(expanded.arguments, expanded.variants)) {
    const path: Argument =
      argument.kind === "known" ? { kind: "known", text: argument.text, span } : { ...argument, span };
    if (kind !== "write") uses.push({ access: "read", path });
    if (kind !== "read" || isOutputDescriptor(descriptor)) uses.push({ access: "write", path });
    for (const text of getArgumentTexts(path)) redirected.files.push({ operator, descriptor, target: text });
    if (path.text === "/dev/null") continue;
    redirected.mayFail = true;
    const mayMatchPath = (pattern: RegExp) => mayArgumentMatch(path, pattern);
    if (descriptor === 2 && mayMatchPath(/\/dev\/(?:stdout|fd\/1)$/)) redirected.preservesOutput = false;
    if (context.input && mayMatchPath(/\/dev\/(?:stdin|fd\/0)$/)) context.input.isPartlyConsumed = true;
    if (descriptor === 0 && kind !== "write" && !mayMatchPath(/^\/(?:dev|proc)\//))
      redirected.input = { kind: "unknown", isFile: true };
    const host = getUrlHost(/^\/dev\/(?:tcp|udp)\/([^/]+)/.exec(path.text)?.[1] ?? "");
    if (host) pass.addEffect({ kind: "fetch", host, span, isRestrictionOnly: true }, context);
  }
  const firstEffectIndex = pass.effects.length;
  addFileUses(uses, undefined, state.location, context, pass);
  const effects = pass.effects.slice(firstEffectIndex).filter(isPathEffect);
  for (const effect of effects) {
    if (effect.kind === "write" && kind === "write" && !isAppend) effect.truncatesFile = true;
    for (const path of [effect.lexicalPath, effect.realPath])
      redirected.files.push({ operator, descriptor, target: path, isResolved: true });
  }
  // `grep -r x /dev/stdin <.` searches a directory that none of its arguments names.
  const isDirectoryRead = (effect: Effect) =>
    effect.kind === "read" && pass.fileSystem.getType(effect.realPath) === "directory";
  if (effects.some(isDirectoryRead)) pass.addOpaqueEffect("it takes its input from a directory", span, context);
}
