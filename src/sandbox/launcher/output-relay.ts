// Passes a command's output back to its launcher unchanged, and keeps the lines that may report a blocked access.
import { Socket } from "node:net";
import { ACCESS_ERROR } from "../violations.ts";
import { readAvailableBytes } from "./fifo.ts";

const MAX_ERROR_LINES = 100;
const MAX_LINE_LENGTH = 2000;
/** The maximum capacity of a FIFO. After the command's exit, any further output comes from a background job. */
const MAX_DRAINED_BYTES = 1 << 20;

export class OutputRelay {
  readonly errorLines = new Set<string>();
  /** Resolves once the daemon buffers no more output. */
  readonly closed: Promise<void>;
  readonly #sourceFd: number;
  readonly #source: Socket;
  readonly #target: Socket;
  #partialLine = "";

  constructor(sourceFd: number, target: Socket) {
    this.closed = new Promise((resolve) => target.once("close", () => resolve()));
    this.#sourceFd = sourceFd;
    this.#source = new Socket({ fd: sourceFd, writable: false }).on("error", () => {});
    this.#source.on("data", (chunk: Buffer) => this.#relayChunk(chunk));
    // If `target` has no reader, close the FIFO, so that the command gets SIGPIPE as it would without the relay.
    this.#target = target.on("drain", () => this.#source.resume()).on("error", () => this.#source.destroy());
  }

  /** Relays what has been written so far. The launcher copies any later output itself. */
  finish(): void {
    // Each read emits a buffered chunk as `data`.
    while (this.#source.read());
    if (!this.#source.destroyed) this.#relayChunk(readAvailableBytes(this.#sourceFd, MAX_DRAINED_BYTES));
    this.#source.destroy();
    this.#target.destroySoon();
    this.#collectErrorLines("\n");
  }

  #relayChunk(chunk: Buffer): void {
    this.#collectErrorLines(chunk.toString());
    if (!this.#target.write(chunk)) this.#source.pause();
  }

  #collectErrorLines(chunk: string): void {
    const text = this.#partialLine + chunk;
    const end = text.lastIndexOf("\n") + 1;
    this.#partialLine = text.slice(end).slice(0, MAX_LINE_LENGTH);
    if (this.errorLines.size >= MAX_ERROR_LINES || !ACCESS_ERROR.test(text)) return;
    for (const line of text.slice(0, end).split("\n"))
      if (this.errorLines.size < MAX_ERROR_LINES && ACCESS_ERROR.test(line))
        this.errorLines.add(line.slice(0, MAX_LINE_LENGTH));
  }
}
