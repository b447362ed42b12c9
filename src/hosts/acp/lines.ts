// The Agent Client Protocol's framing: one JSON-RPC message or batch per line.
import { once } from "node:events";
import type { Writable } from "node:stream";
import { type JsonObject, parseJson } from "../../text/json.ts";

const NEWLINE = 0x0a;

/** Yields the bytes of each line, including its newline. The last line may have no newline. */
export async function* readLines(source: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let parts: Buffer[] = [];
  try {
    for await (const chunk of source) {
      let start = 0;
      for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
        yield Buffer.concat([...parts, chunk.subarray(start, end + 1)]);
        [parts, start] = [[], end + 1];
      }
      if (start < chunk.length) parts.push(chunk.subarray(start));
    }
  } catch {
    // Treat a stream error as the end of the stream.
  }
  if (parts.length > 0) yield Buffer.concat(parts);
}

/** Returns undefined if `line` is not JSON, or exceeds the maximum string length. */
export function parseLine(line: Buffer): unknown {
  try {
    return parseJson(line.toString());
  } catch {
    return undefined;
  }
}

export function serializeLine(message: JsonObject): Buffer {
  return Buffer.from(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
}

/** Writes `line` immediately, and resolves when `sink` can take more data. Drops `line` if `sink` is closed. */
export async function writeLine(sink: Writable, line: Buffer): Promise<void> {
  if (!sink.writable || sink.write(line)) return;
  const abortController = new AbortController();
  const events = ["drain", "close"].map((event) => once(sink, event, abortController));
  await Promise.race(events).catch(() => {});
  abortController.abort();
}
