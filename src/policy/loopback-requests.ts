// `WebFetch(domain:localhost)` also allows a `curl` or HTTPie request to this machine. The files that the command reads
// or writes are separate effects, which that rule does not cover.
import type { Behavior } from "../../protocol/decision.ts";
import type { RunEffect } from "../effects/effects.ts";
import { type Argument, UNKNOWN_TEXT } from "../effects/invocation.ts";
import { getKnownPrefix } from "../programs/argument.ts";
import type { RuleMatch } from "../rules/matcher.ts";
import type { EvaluationContext } from "./evaluation-context.ts";

const LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"];
/** A connection to 0.0.0.0 also goes to this machine. */
const HOST_SOURCE = String.raw`localhost|127(?:\.(?:1?\d?\d|2[0-4]\d|25[0-5])){3}|0\.0\.0\.0|\[::1\]`;
const LOOPBACK_HOST = new RegExp(`^(?:${HOST_SOURCE})$`);
const LOOPBACK_URL = new RegExp(String.raw`^(?:https?://)?(?:${HOST_SOURCE})(?::\d+)?(?=[/?#]|$)`, "i");
/** With one of these flags, an unknown value could be `@file`, which curl reads and sends. */
const MAY_NAME_FILE = /^(?:(?:-[dH]|--data-binary|--json) |(?:-b|--data-urlencode|--url-query) [^=]*|-F (?:[^=]*=)?)\0/;
/** curl flags that cannot change the host, unlike `-L`, `-x`, `--resolve`, `--unix-socket` and `-K`. */
const REQUEST_FLAGS = new Set(
  `-X -H -d --data-binary --data-raw --data-urlencode --json --url-query -F --form-string -u -A -e -b -c -D -w -m -r -o -s -S -f
  -i -I -G -k -v -N -g -4 -6 -# -q --connect-timeout --retry --retry-delay --retry-max-time --retry-connrefused
  --retry-all-errors --fail-with-body --compressed --oauth2-bearer --url --noproxy --no-progress-meter --http1.1
  --http2`.split(/\s+/),
);
const HTTPIE_FLAGS = new Set("-a -p -j -f -b -h -v -q -I --timeout --check-status --pretty".split(" "));

export const isLoopbackHost = (host: string): boolean => LOOPBACK_HOST.test(host);

/** A rule that names one loopback host applies to all of them. */
export function findHostRule(
  behavior: Behavior,
  host: string,
  { layeredRules }: EvaluationContext,
): RuleMatch | undefined {
  const findRule = (name: string) => layeredRules.findRule(behavior, ({ rules }) => rules.matchHost(behavior, name));
  const aliasRules = isLoopbackHost(host) ? LOOPBACK_HOSTS.map(findRule) : [];
  return aliasRules.find((rule) => rule?.specificity === "exact") ?? findRule(host);
}

export function isLoopbackUrl(url: Argument): boolean {
  if (url.kind === "paths") return url.paths.length > 0 && url.paths.every((path) => LOOPBACK_URL.test(path));
  const prefix = getKnownPrefix(url);
  const origin = LOOPBACK_URL.exec(prefix)?.[0];
  // An unknown suffix directly after the origin could be `@example.com`.
  return (
    origin !== undefined && (url.kind === "known" || (url.kind === "unknown" && !url.maySplit && prefix !== origin))
  );
}

/** Whether `run` is a `curl`, `http`, `https` or `xh` command that can only connect to this machine. */
export function isLoopbackRequest(run: RunEffect): boolean {
  const { urls, canonical } = run.invocation;
  const program = /^(?:(?:\/usr)?\/bin\/)?(curl|https?|xh)$/.exec(run.words[0]?.text ?? "")?.[1];
  if (!program || canonical.mayHaveUnknownFlags || urls.length === 0 || !urls.every(isLoopbackUrl)) return false;
  if (run.environment.some(({ text }) => /^\w*(?:proxy|CURL_HOME|CONFIG_DIR)=/i.test(text))) return false;
  return program === "curl" ? hasOnlyCurlRequestArguments(run) : hasOnlyHttpieRequestArguments(run);
}

/** An operand that contains `@` may upload a file. */
function hasOnlyHttpieRequestArguments({ words, invocation: { canonical } }: RunEffect): boolean {
  return (
    words.every(({ kind }) => kind === "known") &&
    canonical.flags.every(({ name }) => HTTPIE_FLAGS.has(name)) &&
    canonical.operands.every((operand) => !operand.includes("@"))
  );
}

function hasOnlyCurlRequestArguments({ invocation: { urls, canonical } }: RunEffect): boolean {
  // `-w` writes to a file with `%output{…}`, which may come from a format file.
  const writesFile = ({ name, value = "" }: (typeof canonical.flags)[number]) =>
    name === "-w" && (value.includes(UNKNOWN_TEXT) || /^@|%output/.test(value));
  return (
    urls.length === canonical.operands.length + canonical.flags.filter(({ name }) => name === "--url").length &&
    canonical.flags.every(
      (flag) => REQUEST_FLAGS.has(flag.name) && !writesFile(flag) && !MAY_NAME_FILE.test(`${flag.name} ${flag.value}`),
    )
  );
}

/** Ignores wildcard host rules: they are intended for the fetch tool, not for requests that change a local server. */
export function findLoopbackAllowRule(run: RunEffect, context: EvaluationContext): RuleMatch | undefined {
  const rule = isLoopbackRequest(run) ? findHostRule("allow", "localhost", context) : undefined;
  // The rule does not contain the command, so it must not be `exact`, which would override guards.
  return rule?.specificity === "exact" ? { ...rule, specificity: "pattern" } : undefined;
}
