// The reader and writer that vscode-jsonrpc uses for one client.
// Invariants: every request gets exactly one reply, in the request's framing, even after the client half-closes the
// connection; and memory per client is bounded, whatever it sends or fails to read.
import type { Readable, Writable } from "node:stream";
import {
  AbstractMessageReader,
  AbstractMessageWriter,
  type DataCallback,
  Disposable,
  Message,
  type MessageReader,
  type MessageWriter,
  type NotificationMessage,
  type RequestMessage,
} from "vscode-jsonrpc/node";
import {
  CANCEL_METHOD,
  encodeFrame,
  type Frame,
  FrameDecoder,
  type Framing,
  MAX_MESSAGE_BYTES,
} from "../../../protocol/wire/framing.ts";
import { isJsonObject } from "../../text/json.ts";
import { runTaskCooperatively, yieldToEventLoop } from "../../util/scheduler.ts";
import { type JsonRpcId, parseEnvelope } from "./envelope.ts";
import { createLongReplyEncodingTask } from "./long-reply.ts";

const PAUSE_AT_QUEUED_REQUESTS = 64;
export const PAUSE_AT_UNSENT_BYTES = 1024 * 1024;
/** Large enough to send all pending prompts to a newly registered approver. */
export const DROP_AT_UNSENT_BYTES = 4 * MAX_MESSAGE_BYTES;
export const DROP_AT_UNSENT_NOTIFICATIONS = 10_000;
const MIN_LARGE_MESSAGE_LENGTH = 250_000;
const PROBE_INTERVAL_MS = 250;
const RESOLVED_PROMISE = Promise.resolve();

export interface ChannelEvents {
  /** Called when the client's input ends. The client may still be waiting for replies. */
  onInputEnd(): void;
  onClose(): void;
}

class ChannelReader extends AbstractMessageReader implements MessageReader {
  deliver: DataCallback = () => {};

  listen(callback: DataCallback): Disposable {
    this.deliver = callback;
    return Disposable.create(() => {});
  }
}

class ChannelWriter extends AbstractMessageWriter implements MessageWriter {
  private readonly send: (message: Message) => void;

  constructor(send: (message: Message) => void) {
    super();
    this.send = send;
  }

  write(message: Message): Promise<void> {
    this.send(message);
    return RESOLVED_PROMISE;
  }

  end(): void {}
}

export class Channel {
  readonly reader = new ChannelReader();
  readonly writer = new ChannelWriter((message) => this.send(message));
  /** Unanswered requests, keyed by an internal id so that each gets a reply even if the client reuses an id. */
  private readonly pendingRequests = new Map<JsonRpcId, { id: JsonRpcId | undefined; framing: Framing }>();
  /** Messages queued while a long reply is being encoded, to preserve message order. */
  private deferredMessages: Message[] | undefined;
  /** Resolves once a large message, and the input that followed it, has been handled. */
  private inputBacklog: Promise<void> | undefined;
  private nextId = 0;
  private queuedRequestCount = 0;
  private unsentNotificationCount = 0;
  private latestFraming: Framing = "header";
  private state: "open" | "finishing" | "closed" = "open";
  private probeTimer: NodeJS.Timeout | undefined;
  private readonly input: Readable;
  private readonly output: Writable;
  private readonly events: ChannelEvents;

  constructor(input: Readable, output: Writable, events: ChannelEvents) {
    this.input = input;
    this.output = output;
    this.events = events;
  }

  start(): void {
    const decoder = new FrameDecoder((frame) => this.handleFrame(frame));
    this.input.on("data", (chunk: Buffer) => {
      if (this.state === "open") decoder.push(chunk);
      this.applyBackpressure();
    });
    this.input.on("end", () => {
      decoder.end();
      this.runInOrder(() => this.closeGracefully());
    });
    this.input.on("error", () => this.close());
    this.output.on("error", () => this.close());
    this.output.on("close", () => this.close());
    this.output.on("drain", () => this.applyBackpressure());
    this.input.resume();
  }

  /** To be called when a delivered message leaves the connection's queue. */
  markDequeued(): void {
    this.queuedRequestCount--;
    this.applyBackpressure();
  }

  /** Stops accepting requests, and closes once the pending ones are answered. */
  closeGracefully(): void {
    if (this.state !== "open") return;
    this.state = "finishing";
    // A disconnected client is indistinguishable from a half-closed one until a write fails, so write periodically.
    this.probeTimer = setInterval(() => this.write(""), PROBE_INTERVAL_MS).unref();
    this.events.onInputEnd();
    this.closeIfDone();
  }

  private handleFrame(frame: Frame): void {
    if (frame.kind !== "message" || frame.text.length < MIN_LARGE_MESSAGE_LENGTH)
      return this.runInOrder(() => this.handleEnvelope(parseEnvelope(frame), frame));
    // Decoding, parsing and handling a large message each block the event loop.
    this.runInOrder(async () => {
      await yieldToEventLoop();
      const envelope = parseEnvelope(frame);
      await yieldToEventLoop();
      this.handleEnvelope(envelope, frame);
    });
  }

  /** Runs `action` immediately, or after `inputBacklog` if earlier input is still being handled. */
  private runInOrder(action: () => void | Promise<void>): void {
    const backlog = this.inputBacklog ? this.inputBacklog.then(action) : action();
    if (!backlog) return;
    this.inputBacklog = backlog;
    void backlog.then(() => {
      if (this.inputBacklog === backlog) this.inputBacklog = undefined;
      this.applyBackpressure();
    });
  }

  private handleEnvelope(envelope: ReturnType<typeof parseEnvelope>, frame: Frame): void {
    if (this.state === "closed") return;
    const { framing } = frame;
    this.latestFraming = framing;
    if (envelope.kind === "response") return this.deliver(envelope.message);
    if (envelope.kind === "error") {
      const { id, code, message } = envelope;
      this.write(encodeFrame(JSON.stringify({ jsonrpc: "2.0", id, error: { code, message } }), framing));
      if (frame.kind === "broken") this.closeGracefully();
      return;
    }
    const { id, method, params } = envelope;
    if (method === CANCEL_METHOD && id === undefined)
      return this.cancelRequest(isJsonObject(params) ? params.id : undefined);
    this.pendingRequests.set(this.nextId, { id, framing });
    this.deliver({ jsonrpc: "2.0", id: this.nextId++, method, params } as RequestMessage);
  }

  private cancelRequest(clientId: unknown): void {
    for (const [id, request] of this.pendingRequests) {
      if (request.id !== clientId) continue;
      const notification: NotificationMessage = { jsonrpc: "2.0", method: CANCEL_METHOD, params: { id } };
      this.reader.deliver(notification);
    }
  }

  private deliver(message: Message): void {
    if (Message.isRequest(message)) this.queuedRequestCount++;
    this.reader.deliver(message);
  }

  private send(message: Message): void {
    if (this.deferredMessages) return void this.deferredMessages.push(message);
    if (!Message.isResponse(message)) return this.sendUnsolicitedMessage(message);
    const request = this.pendingRequests.get(message.id);
    if (request?.id === undefined) return this.sendReply(message.id);
    const { id, framing } = request;
    const { jsonrpc, result, error } = message;
    const encodingTask = createLongReplyEncodingTask(id, result, framing);
    const frame = encodingTask
      ? runTaskCooperatively(encodingTask)
      : encodeFrame(JSON.stringify({ jsonrpc, id, result, error }), framing);
    if (frame instanceof Promise) void this.sendReplyWhenEncoded(message.id, frame);
    else this.sendReply(message.id, frame);
  }

  private sendReply(id: JsonRpcId, frame?: string | Buffer): void {
    if (frame) this.write(frame);
    this.pendingRequests.delete(id);
    this.closeIfDone();
  }

  private async sendReplyWhenEncoded(id: JsonRpcId, frame: Promise<Buffer>): Promise<void> {
    const deferredMessages: Message[] = (this.deferredMessages = []);
    try {
      this.sendReply(id, await frame);
      this.deferredMessages = undefined;
      for (const message of deferredMessages) this.send(message);
      this.applyBackpressure();
    } catch {
      // Close the connection: otherwise the client would wait indefinitely for the reply.
      this.close();
    }
  }

  /** Pausing the input limits replies but not daemon-initiated messages, so these have a separate limit. */
  private sendUnsolicitedMessage(message: Message): void {
    const text = encodeFrame(JSON.stringify(message), this.latestFraming);
    if (++this.unsentNotificationCount > DROP_AT_UNSENT_NOTIFICATIONS) this.close();
    else this.write(text, () => this.unsentNotificationCount--);
  }

  private write(text: string | Buffer, onSent?: () => void): void {
    if (!this.output.writable) return;
    if (this.output.writableLength > DROP_AT_UNSENT_BYTES) this.close();
    else this.output.write(text, onSent);
  }

  private applyBackpressure(): void {
    const shouldPause =
      this.inputBacklog !== undefined ||
      this.deferredMessages !== undefined ||
      this.queuedRequestCount >= PAUSE_AT_QUEUED_REQUESTS ||
      this.output.writableLength > PAUSE_AT_UNSENT_BYTES;
    if (shouldPause) this.input.pause();
    else if (this.input.isPaused()) this.input.resume();
  }

  private closeIfDone(): void {
    if (this.state === "finishing" && this.pendingRequests.size === 0) this.output.end(() => this.close());
  }

  private close(): void {
    if (this.state === "closed") return;
    if (this.state === "open") this.events.onInputEnd();
    this.state = "closed";
    clearInterval(this.probeTimer);
    this.input.destroy();
    this.output.destroy();
    this.events.onClose();
  }
}
