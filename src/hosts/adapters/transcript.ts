// Finds the user's latest request in the transcript that Claude Code or Qwen Code keeps, one JSON record a line.
// Invariant: nothing that the model or a tool wrote is taken for the user's words.
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { isFields, parseJson } from "../../text/json.js";
import { textsOf } from "./fields.js";

const TAIL_BYTES = 2 * 1024 * 1024;
/** Agents file these under the user's name: summaries, a subagent's orders, notifications. */
const MARKS = ["isMeta", "isSidechain", "isCompactSummary", "subtype"];
/** And likewise these: an editor's state, a command's output. A slash command is the user's own. */
const INSERTED = /^\s*(?:<(?!command-)|\[Request interrupted)/;

/** Undefined if the file cannot be read, or its end holds no request. */
export async function latestRequest(transcript: string): Promise<string | undefined> {
  const tail = await tailOf(transcript).catch(() => "");
  for (const line of tail.split("\n").reverse()) {
    const request = line.includes('"user"') && !line.includes('"tool_result"') && requestIn(parseJson(line));
    if (request) return request;
  }
  return undefined;
}

async function tailOf(file: string): Promise<string> {
  const stats = await stat(file);
  return stats.isFile() ? text(createReadStream(file, { start: Math.max(0, stats.size - TAIL_BYTES) })) : "";
}

function requestIn(record: unknown): string {
  if (!isFields(record) || record.type !== "user" || !isFields(record.message)) return "";
  if (MARKS.some((mark) => record[mark])) return "";
  const parts = [record.message.content ?? record.message.parts].flat();
  return textsOf(parts.map((part) => (isFields(part) ? part.text : part)))
    .filter((part) => !INSERTED.test(part))
    .join("\n");
}
