// `gh api`. Invariant: it is read-only only if it sends a GET, or a literal GraphQL query, to github.com.
import { type Argument, UNKNOWN_TEXT } from "../../../../effects/invocation.ts";
import { getArgumentSuffix, getKnownPrefix } from "../../../argument.ts";
import type { CommandEntry } from "../../../entry.ts";
import type { ProgramCall } from "../../../program-call.ts";
import { checkPathTraversal, matchesKnownArgument, suggestOperandPrefix, suggestPrefixThrough } from "../helpers.ts";

const GRAPHQL = /^\/?graphql$/;
const GITHUB_API_URL = /^https:\/\/api\.github\.com\//;
/** Secret-scanning alerts contain the secrets that they report, and a webhook's URL is often a credential. */
const SECRET_ENDPOINT =
  /^(?:https:\/\/[^/]+)?\/*(?:(?:repos\/+[^/]+|orgs|organizations|enterprises|repositories)\/+[^/]+\/+(?:secret-scanning|hooks)|app\/+hook)(?:[/?#]|$)/i;
/** Any other header could override the method or exfiltrate data. */
const HARMLESS_HEADER = /^(?:accept|x-github-api-version|content-type|if-none-match|time-zone):[^\r\n]*$/i;
/**
 * Endpoints where a wildcard rule is acceptable: with any method, a request affects at most one issue, pull request or
 * comment.
 */
const ISSUE_OR_PULL_ENDPOINT = /^\/?repos\/[^/]+\/[^/]+\/(?:issues|pulls)(?:\/[\w-]+)*$/;

/** One suggested rule covers the replies to all review comments of a pull request. */
const REVIEW_REPLY_PREFIX = /^.*\/pulls\/\d+\/comments\/(?=\d+\/replies$)/;

function isGitHubEndpoint(endpoint: Argument): boolean {
  const prefix = getKnownPrefix(endpoint);
  if (GITHUB_API_URL.test(prefix)) return true;
  if (endpoint.kind === "paths") return false;
  return /^\/?[\w-]+[/?]/.test(prefix) || matchesKnownArgument(endpoint, /^\/?[\w-]*$/);
}

function reportFieldFiles(call: ProgramCall): void {
  for (const field of call.getFlagValues("--field")) {
    const prefix = getKnownPrefix(field);
    const valueOffset = prefix.indexOf("=") + 1;
    if (field.kind !== "known" && (valueOffset === 0 || valueOffset === prefix.length)) {
      call.reportUnknownArgument(field, "a file to send");
    } else if (valueOffset > 0 && prefix[valueOffset] === "@") {
      const path = getArgumentSuffix(field, valueOffset + 1);
      if (path.text !== "-") call.files.push({ access: "read", path });
      call.requireRule("it sends a file");
    }
  }
}

function isReadOnlyField(field: Argument): boolean {
  const key = /^([^=]*)=/.exec(getKnownPrefix(field))?.[1];
  if (key === undefined) return false;
  return !/^query(?:\[|$)/.test(key) || (field.kind === "known" && !/mutation/i.test(field.text));
}

function isReadRequest(call: ProgramCall, endpoint: Argument): boolean {
  const fields = call.getFlagValues("--field", "--raw-field");
  const method = call.getLastFlagValue("--method");
  if (call.hasFlag("--input")) return false;
  if (matchesKnownArgument(endpoint, GRAPHQL))
    return fields.every(isReadOnlyField) && (!method || matchesKnownArgument(method, /^(?:GET|POST)$/i));
  return method ? matchesKnownArgument(method, /^GET$/i) : fields.length === 0;
}

/**
 * Suggests a rule that contains the whole query, so that the wildcard covers only its variables. No other field may
 * replace the query.
 */
function suggestGraphqlRule(call: ProgramCall): void {
  const queries = call
    .getFlags("--field", "--raw-field")
    .filter(({ values: [field] }) => field && /^query\b/.test(field.text));
  const [query, secondQuery] = queries;
  const hasUnknownKey = call
    .getFlagValues("--field", "--raw-field")
    .some((field) => !getKnownPrefix(field).includes("="));
  if (query && (secondQuery || hasUnknownKey || call.hasFlag("--input"))) {
    call.addRisk("unknownArgument", "another field or a file may replace the query");
  }
  const isAfterEndpoint = query !== undefined && query.start > (call.parsed.operandWordIndexes[0] ?? 0);
  suggestPrefixThrough(
    call,
    isAfterEndpoint && matchesKnownArgument(query.values[0], /^query=[^@][^$]*\$/) ? query.end - 1 : undefined,
  );
}

function inspectApi(call: ProgramCall): void {
  const [endpoint] = call.operands;
  if (!endpoint) return;
  reportFieldFiles(call);
  checkPathTraversal(call, endpoint);
  const path = endpoint.text.replace(/%([\da-f]{2})/gi, (_, hex: string) =>
    String.fromCodePoint(Number.parseInt(hex, 16)),
  );
  // One unknown value may expand to `owner/name`.
  if ([path, path.replace(UNKNOWN_TEXT, "owner/name")].some((text) => SECRET_ENDPOINT.test(text)))
    call.addRisk("secret", "the response contains credentials", endpoint);
  if (!isGitHubEndpoint(endpoint)) {
    call.urls.push(endpoint);
    call.requireRule("it may reach another host", "exact");
  }
  if (!call.getFlagValues("--header").every((header) => matchesKnownArgument(header, HARMLESS_HEADER))) {
    call.requireRule("it sends a header that is not known to be harmless");
  }
  if (!isReadRequest(call, endpoint)) call.requireRule("the request may change something");
  if (matchesKnownArgument(endpoint, GRAPHQL)) suggestGraphqlRule(call);
  else if (
    matchesKnownArgument(endpoint, ISSUE_OR_PULL_ENDPOINT) &&
    !matchesKnownArgument(call.getLastFlagValue("--method"), /^DELETE$/i)
  )
    suggestOperandPrefix(call, REVIEW_REPLY_PREFIX);
  else call.suggestion = "exact";
}

export const GH_API: CommandEntry = {
  category: "readOnly",
  flags: {
    harmless: `-X|--method= -f|--raw-field= -F|--field= -H|--header= -i|--include --paginate --slurp --silent --cache=
      -p|--preview= -q|--jq= -t|--template= --hostname=`,
    read: "--input=",
    needsRule: "--verbose",
  },
  operands: "text",
  inspect: inspectApi,
};
