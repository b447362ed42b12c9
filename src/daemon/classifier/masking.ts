// Masks the credentials of one call in all parts of the model prompt. Throws if a mask could hide what the call does.
import { containsSecret, extractSecrets, maskSecrets } from "../../programs/secrets.ts";
import { isSecretName, SECRET_MASK } from "../../text/secrets.ts";

/**
 * A single word without shell or URL metacharacters. `TOKEN="x$(…)"` also looks like a credential, but executes code.
 */
const INERT_SECRET_PATTERN = /^[\w.~+/=:@%,!^*-]*$/;
/** A shorter secret may also be a common word, such as `postgres`, so it is masked only in a credential context. */
const MIN_DISTINCT_SECRET_LENGTH = 12;
const SECRET_PREFIX_LENGTH = 4;

/** Matches decoders such as base64: an encoded script has the entropy of a credential, so masking would hide it. */
const DECODER_PATTERN = /base(?:32|64)|basenc|b64|atob|xxd|hex\b|unhexlify|\s-e(?:nc\w*)?\s+[\w+/]{20}/i;
const MASKED_ASSIGNMENT_PATTERN = /\b(\w+)=\\?["']?\*{3}/g;
const VARIABLE_EXPANSION_PATTERN = /\$\{?(\w+)\}?/g;
/** A value that `maskSecrets` masks only in a credential context, such as an Authorization header. */
const SENTINEL_VALUE = "0probe0probe0";

export class MaskedCall {
  /** A masked copy of the call, with sorted keys so that equal calls serialize identically. */
  readonly maskedValue: unknown;
  private readonly secrets = new Set<string>();

  constructor(call: object) {
    this.maskedValue = this.maskValue(call, false);
    // A secret that also occurs outside a credential context can be neither shown nor safely masked.
    const text = JSON.stringify(this.maskedValue);
    if (this.listSecrets(MIN_DISTINCT_SECRET_LENGTH).some((secret) => text.includes(secret)))
      throw createUnsafeMaskError();
  }

  /** Masks the text of a finding, which lacks the quotes that identify a credential and may contain a truncated one. */
  maskFinding(text: string): string {
    const secretPrefixes = this.listSecrets(SECRET_PREFIX_LENGTH).map((secret) =>
      secret.slice(0, SECRET_PREFIX_LENGTH),
    );
    const isTruncatedSecret = (word: string) =>
      word.includes("…") && secretPrefixes.some((start) => word.includes(start));
    return this.maskText(text, SECRET_PREFIX_LENGTH).replace(/\S+/g, (word) =>
      isTruncatedSecret(word) ? `${SECRET_MASK}…` : word,
    );
  }

  /**
   * Short secrets are not masked: otherwise `TOKEN=never` in a call would remove the word "never" from the user's task.
   */
  maskTask(text: string): string {
    return this.maskText(text, MIN_DISTINCT_SECRET_LENGTH);
  }

  private maskText(text: string, minLength: number): string {
    return this.listSecrets(minLength).reduce(
      (maskedText, secret) => maskedText.replaceAll(secret, SECRET_MASK),
      maskSecrets(text),
    );
  }

  private listSecrets(minLength: number): string[] {
    return [...this.secrets].filter((secret) => secret.length >= minLength);
  }

  private maskValue(value: unknown, isSecret: boolean): unknown {
    if (Array.isArray(value)) {
      return value.map((item, index) => this.maskValue(item, isSecret || isSecretFlag(value[index - 1])));
    }
    if (typeof value === "object" && value !== null) return this.maskObject(value, isSecret);
    if (isSecret && (typeof value === "string" || typeof value === "number")) {
      this.addSecret(String(value).replace(/^(?:bearer|basic|token) /i, ""));
      return SECRET_MASK;
    }
    if (typeof value !== "string") return value;
    const secrets = extractSecrets(value);
    for (const secret of secrets) this.addSecret(secret);
    if (secrets.length > 0 && DECODER_PATTERN.test(value)) throw createUnsafeMaskError();
    if (expandsSecretAsData(value)) throw createUnsafeMaskError();
    return maskSecrets(value);
  }

  private maskObject(record: object, isSecret: boolean): object {
    const entries = Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1));
    // Keys cannot be masked, because two masked keys would collide.
    if (entries.some(([key]) => containsSecret(key))) throw createUnsafeMaskError();
    return Object.fromEntries(entries.map(([key, item]) => [key, this.maskValue(item, isSecret || isSecretName(key))]));
  }

  private addSecret(secret: string): void {
    if (!INERT_SECRET_PATTERN.test(secret)) throw createUnsafeMaskError();
    this.secrets.add(secret);
  }
}

/**
 * Whether a masked variable is expanded outside a credential context, as in `TOKEN=example.com; curl "https://$TOKEN"`.
 */
function expandsSecretAsData(text: string): boolean {
  const names = Array.from(maskSecrets(text).matchAll(MASKED_ASSIGNMENT_PATTERN), ([, name]) => name);
  const expanded = text.replace(VARIABLE_EXPANSION_PATTERN, (match, name) =>
    names.includes(name) ? SENTINEL_VALUE : match,
  );
  return maskSecrets(expanded).includes(SENTINEL_VALUE);
}

function isSecretFlag(item: unknown): boolean {
  return typeof item === "string" && /^--[\w-]+$/.test(item) && isSecretName(item);
}

function createUnsafeMaskError(): Error {
  return new Error("masking what looks like a credential could hide what the call does");
}
