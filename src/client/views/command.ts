import type { Finding } from "../../../protocol/decision.ts";

export interface CommandSegment {
  /** Unescaped text from the agent: escape its control characters before displaying it. */
  text: string;
  /** Set on a part that needs approval or is denied. */
  mark: "ask" | "deny" | undefined;
}

/** Splits `command` where its verdict changes. The concatenated `text` of the segments always equals `command`. */
export function splitCommandByVerdict(command: string, findings: readonly Finding[]): CommandSegment[] {
  const boundaries = findings
    .flatMap(({ span, behavior }) =>
      span && behavior !== "allow"
        ? [
            { offset: span.start, behavior, delta: 1 },
            { offset: span.end, behavior, delta: -1 },
          ]
        : [],
    )
    .sort((a, b) => a.offset - b.offset);
  const segments: CommandSegment[] = [];
  const openSpanCounts = { ask: 0, deny: 0 };
  let start = 0;
  const appendSegment = (end: number) => {
    const text = command.slice(start, end);
    const mark = openSpanCounts.deny > 0 ? "deny" : openSpanCounts.ask > 0 ? "ask" : undefined;
    const lastSegment = segments.at(-1);
    if (lastSegment && lastSegment.mark === mark) lastSegment.text += text;
    else if (text !== "") segments.push({ text, mark });
    start = end;
  };
  for (const { offset, behavior, delta } of boundaries) {
    appendSegment(offset);
    openSpanCounts[behavior] += delta;
  }
  appendSegment(command.length);
  return segments;
}
