import type { Verdict } from "../../../../protocol/decision.ts";
import type { Prompt, ReplacedFile } from "../../../../protocol/methods/prompts.ts";
import { createCallView } from "../../../client/views/call.ts";
import { DIFF_SIGNS, type DiffLine } from "../../../client/views/diff.ts";
import { shortenPath } from "../../../client/views/labels.ts";
import { diffMessages } from "../../../text/messages/diffs.ts";
import { promptMessages } from "../../../text/messages/prompts.ts";
import { createIndentedLine, type Line, splitSpansIntoLines, type Style, type TextSpan } from "../page.ts";
import type { ScreenContext } from "../screen.ts";

const DIFF_STYLES: Record<DiffLine["kind"], Style | undefined> = {
  added: "added",
  removed: "removed",
  same: undefined,
  heading: "bold",
  gap: "dim",
};

/** Renders the whole call: its command with the unapproved parts marked, its other fields, and its diff. */
export function renderCallLines(
  prompt: Pick<Prompt, "call" | "project" | "cwd"> & { verdict: Pick<Verdict, "reason" | "findings"> },
  files: readonly ReplacedFile[],
  { locale, home }: ScreenContext,
): Line[] {
  const { call, verdict, project } = prompt;
  const { command, fields, diff, notes } = createCallView(call, verdict.findings, files);
  const translate = promptMessages(locale);
  const directory = call.cwd === undefined ? prompt.cwd : call.cwd;
  const directoryLabel =
    directory === null
      ? translate("unknownDirectory")
      : translate("directory", { directory: shortenPath(directory, { home }) });
  const commandSpans = command.map(({ text, mark }): TextSpan => ({ text, style: mark && "marked" }));
  // The page shows the main reason. Also list the reasons of the other ask and deny findings, except `no-rule`.
  const notableFindings = verdict.findings.filter(
    ({ behavior, reason }) => behavior !== "allow" && reason.code !== "no-rule",
  );
  const reasons = new Set(
    notableFindings.map(({ reason }) => reason.message).filter((text) => !verdict.reason.message.includes(text)),
  );
  return [
    ...(commandSpans.length > 0 ? renderCodeLines(commandSpans, "$ ") : []),
    ...(directory === project ? [] : [createIndentedLine(directoryLabel, "dim")]),
    ...fields.flatMap(({ name, value }) =>
      renderCodeLines([{ text: `${name}: `, style: "dim" }, { text: value }], "  "),
    ),
    ...notes.map(({ kind, path }) =>
      createIndentedLine(diffMessages(locale)(kind, { path: shortenPath(path, { home, project }) }), "warning"),
    ),
    ...diff.map(renderDiffLine),
    ...Array.from(reasons, (reason) => createIndentedLine(reason, "warning")),
  ];
}

function renderCodeLines(spans: TextSpan[], gutter: string): Line[] {
  return splitSpansIntoLines(spans).map((lineSpans, index) => ({
    spans: lineSpans,
    gutter: { text: index === 0 ? gutter : "  ", style: "dim" },
    isCode: true,
  }));
}

export function renderDiffLine({ kind, text }: DiffLine): Line {
  const style = DIFF_STYLES[kind];
  return { gutter: { text: `${DIFF_SIGNS[kind]} `, style }, spans: [{ text, style }], isCode: true };
}
