// Requests one chat completion over HTTP. This is the only module that opens a network connection; it is loaded on
// demand.
// Invariants: requests go only to the configured URL and include no environment values; reply size is bounded.
import { APIConnectionError, APIError, OpenAI } from "openai";
import type { ChatCompletionCreateParamsNonStreaming as Body } from "openai/resources/chat/completions";
import type { ChatMessage } from "../../../protocol/methods/classifier.ts";
import { getErrorMessage } from "../../../protocol/wire/errors.ts";
import { isJsonObject } from "../../text/json.ts";
import { createReplyTooLargeError, MAX_REPLY_BYTES } from "./backend.ts";
import { REPLY_SCHEMA } from "./reply.ts";

/**
 * Parameters that make replies faster and more consistent, least important first. Some servers and models reject them.
 */
const OPTIONAL_PARAMETERS = {
  // Ollama enables reasoning by default, which would exceed the timeout.
  reasoning_effort: "none",
  temperature: 0,
  response_format: { type: "json_schema", json_schema: { name: "verdict", strict: true, schema: REPLY_SCHEMA } },
} satisfies Partial<Body>;

const NAME_PATTERNS: Record<string, RegExp> = {
  reasoning_effort: /reasoning[_. ]?effort|\bthink/i,
  temperature: /temperature/i,
  response_format: /response_format|json_schema/i,
};

const HINTS_BY_STATUS: Record<number, string> = {
  401: "; check apiKeyFile",
  404: "; check the model's name, and baseUrl, which usually ends in /v1",
  429: "; a rate limit or quota was reached",
};

export class ChatClient {
  /** The optional parameters of the last successful request. */
  private acceptedParameters: Partial<Body> = OPTIONAL_PARAMETERS;
  private readonly baseUrl: string;
  private readonly model: string;

  constructor(baseUrl: string, model: string) {
    this.baseUrl = baseUrl;
    this.model = model;
  }

  async complete(messages: ChatMessage[], apiKey: string | undefined, signal: AbortSignal): Promise<string> {
    // The openai library has no option to ignore this variable, and throws if it contains an invalid header line.
    delete process.env.OPENAI_CUSTOM_HEADERS;
    const client = new OpenAI({
      baseURL: this.baseUrl,
      // The library requires a key even if the server does not. `createRestrictedFetch` sends the real key.
      apiKey: "unused",
      maxRetries: 0,
      logLevel: "off",
      fetch: createRestrictedFetch(apiKey),
    });
    const sendRequest = (optionalParameters: Partial<Body>) =>
      client.chat.completions.create({ ...optionalParameters, model: this.model, messages }, { signal });
    const completion = await this.sendWithFallback(sendRequest).catch((error) => {
      throw new Error(this.describeError(error));
    });
    return extractReplyText(completion);
  }

  private async sendWithFallback(
    sendRequest: (optionalParameters: Partial<Body>) => Promise<unknown>,
    parameters = this.acceptedParameters,
  ): Promise<unknown> {
    try {
      const completion = await sendRequest(parameters);
      this.acceptedParameters = parameters;
      return completion;
    } catch (error) {
      const rejectedName = findRejectedParameter(error, Object.keys(parameters));
      if (rejectedName === undefined) throw error;
      return this.sendWithFallback(sendRequest, replaceRejectedParameter(parameters, rejectedName));
    }
  }

  private describeError(error: unknown): string {
    if (error instanceof SyntaxError) return "the endpoint's reply is not JSON";
    if (error instanceof APIConnectionError) {
      return `${new URL(this.baseUrl).host} could not be reached (${getRootCauseMessage(error)})`;
    }
    if (!(error instanceof APIError) || error.status === undefined) return getRootCauseMessage(error);
    if (error.status < 400) return `the endpoint redirects (HTTP ${error.status}); set baseUrl to the final address`;
    return `the endpoint answered HTTP ${error.message}${HINTS_BY_STATUS[error.status] ?? ""}`;
  }
}

/** Returns the item of `names` that `error` mentions, or `names[0]` if an HTTP 400 or 422 error mentions none. */
function findRejectedParameter(error: unknown, names: string[]): string | undefined {
  if (!(error instanceof APIError)) return undefined;
  const mentionedName = names.find((name) => NAME_PATTERNS[name]?.test(error.param ?? error.message));
  return mentionedName ?? (error.status === 400 || error.status === 422 ? names[0] : undefined);
}

/** A model that cannot turn reasoning off may still accept a low effort. Any other rejected parameter is omitted. */
function replaceRejectedParameter(parameters: Partial<Body>, rejectedName: string): Partial<Body> {
  if (rejectedName === "reasoning_effort" && parameters.reasoning_effort === "none")
    return { ...parameters, reasoning_effort: "low" };
  return Object.fromEntries(Object.entries(parameters).filter(([name]) => name !== rejectedName));
}

function getRootCauseMessage(error: unknown): string {
  if (error instanceof AggregateError) return getRootCauseMessage(error.errors[0]);
  return error instanceof Error && error.cause ? getRootCauseMessage(error.cause) : getErrorMessage(error);
}

/** Replaces all of the library's headers, which it fills from `OPENAI_*` variables intended for other servers. */
function createRestrictedFetch(apiKey: string | undefined): typeof fetch {
  const headers = {
    accept: "application/json",
    "content-type": "application/json",
    "user-agent": "permd",
    ...(apiKey && { authorization: `Bearer ${apiKey}` }),
  };
  return async (url, init) => {
    const response = await fetch(url, { ...init, headers, redirect: "manual" });
    return new Response(response.body?.pipeThrough(createSizeLimitStream()), response);
  };
}

function createSizeLimitStream(): TransformStream<Uint8Array, Uint8Array> {
  let byteCount = 0;
  return new TransformStream({
    transform(chunk, stream) {
      byteCount += chunk.length;
      if (byteCount > MAX_REPLY_BYTES) stream.error(createReplyTooLargeError());
      else stream.enqueue(chunk);
    },
  });
}

/** Validates `completion`, because the library does not validate responses. */
function extractReplyText(completion: unknown): string {
  const choice: unknown = isJsonObject(completion) && Array.isArray(completion.choices) && completion.choices[0];
  if (!isJsonObject(choice) || !isJsonObject(choice.message))
    throw new Error("the endpoint's reply is not a chat completion");
  const { content, refusal } = choice.message;
  if (typeof refusal === "string" && refusal) throw new Error(`the model refused: ${refusal}`);
  if (choice.finish_reason === "content_filter") throw new Error("a content filter withheld the model's reply");
  if (choice.finish_reason === "length") throw new Error("the model's reply was cut off at its token limit");
  if (typeof content !== "string") throw new Error("the model's reply holds no text");
  return content;
}
