// Finds random-looking values with no recognized name or format. Commit ids, digests, UUIDs and paths are excluded.
import { findAllMatches } from "./matches.ts";
import type { TextRange } from "./secrets.ts";

const MIN_LENGTH = 20;
/** The minimum for the longest run of letters and digits, which excludes dates, versions and slugs. */
const MIN_RUN_LENGTH = 12;
const MAX_WORD_FRACTION = 0.5;
const CONTEXT_LENGTH = 200;

const CANDIDATE = new RegExp(String.raw`(?<![\w+/-])[\w+/-]{${MIN_LENGTH},}(?:={1,2}(?![\w"'$]))?`, "g");
const URL_SEGMENT = /[\w+=-]+/g;
const WORD = /[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])/g;
const UNPRONOUNCEABLE = /^[^aeiouy]+$|[^aeiouy]{5}|q[^ul]|[jvxz][^aeiouyptc]|[^aeiounrbd][jz]/i;
/** Integrity hashes, SSH public keys, and GitHub's node ids. */
const PUBLIC_VALUE = /^(?:sha\d+-|AAAA[BCE]|[A-Z]{1,6}_[kl][A-Za-z]D)/;
const PUBLIC_NAME =
  /(?:(?:\b|_)(?:id|ID)|Id|[Hh]ash|sha\d*|SHA\d*|digest|[Cc]ursor|after|sum)s?\\?["']?[ :=]{1,3}\\?["']?$/;
/** 128 and 192 bits. Git's object ids and SHA digests have other lengths. */
const HEX_KEY = /^(?=.*\d)(?=.*[a-f])(?:[\da-f]{32}|[\da-f]{48})$/i;
const HEX_ID_COMMAND = /\b(?:git|gist|md5\w*)\b/;
/** Matches the text after base64-encoded shell code. That code is not masked, so that users can review it. */
const DECODED_INTO_SHELL = /^["']? ?\| ?base64 (?:-[dD]|--decode) ?\| ?(?:ba|z|da)?sh\b/;
const PATH_SEGMENT = /(?:^|\/)(?:[a-z_-]{3,}|[A-Z][a-z]{3,})\/|\/[a-z_-]{4,}$/;

function isRandom(value: string): boolean {
  if (value.length < MIN_LENGTH || PUBLIC_VALUE.test(value)) return false;
  const alphanumericRuns = value.split(/[^a-z\d]+/i).filter((run) => !/^(?:0x|[a-z])?[\da-f]*$|^[\dTZ]+$/i.test(run));
  const characters = alphanumericRuns.join("");
  const isMixedCase = /[a-z]/.test(characters) && /[A-Z]/.test(characters);
  const digitGroupCount = characters.match(/\d+/g)?.length ?? 0;
  if (alphanumericRuns.every((run) => run.length < MIN_RUN_LENGTH) || (!isMixedCase && digitGroupCount < 2))
    return false;
  const words = alphanumericRuns.flatMap((run) => run.match(WORD) ?? []).filter((word) => !UNPRONOUNCEABLE.test(word));
  return words.join("").length < MAX_WORD_FRACTION * characters.length;
}

export function findHighEntropyRanges(text: string): TextRange[] {
  const ranges: TextRange[] = [];
  for (const { 0: value, index: start } of findAllMatches(text, CANDIDATE)) {
    const end = start + value.length;
    const before = text.slice(Math.max(0, start - CONTEXT_LENGTH), start);
    const hasExtension = /^\.[a-z]\w{0,9}\b/.test(text.slice(end, end + 12));
    if (value.includes("/") && /:\/\/[^\s"'?]*$/.test(before)) {
      for (const { 0: segment, index } of value.matchAll(URL_SEGMENT)) {
        const range: TextRange = [start + index, start + index + segment.length];
        if (isRandom(segment) && !(hasExtension && range[1] === end)) ranges.push(range);
      }
      continue;
    }
    const isPath = hasExtension || PATH_SEGMENT.test(value) || /(?:\/[^\s"'=:?]*|[~$])$/.test(before);
    if (isPath || value.startsWith("--") || PUBLIC_NAME.test(before.slice(-24))) continue;
    if (DECODED_INTO_SHELL.test(text.slice(end, end + CONTEXT_LENGTH))) continue;
    if (HEX_KEY.test(value) ? !HEX_ID_COMMAND.test(before) : isRandom(value)) ranges.push([start, end]);
  }
  return ranges;
}
