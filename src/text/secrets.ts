// Finds credentials in free text by their name or format. `programs/secrets.ts` adds the other kinds, and masks them.
// Every expression starts at a fixed word or a word boundary, so matching takes linear time.
import { findAllMatches } from "./matches.ts";

export const SECRET_MASK = "***";

const SECRET_WORD =
  /(?:token|secret|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret|signing|encryption|master|license)_?key|(?:^|_)(?:(?:store|key|deststore|destkey|srcstore|srckey|ssh|db|bind|root|admin)?pass(?:in|out|code)?|pat|auth(?:key)?|jwt|dsn|cookie|authorization|t?otp|psk|creds?|privkey|mnemonic|bearer))(?:_|\d*$)|_(?:key|pwd?|sk|tok|salt|pepper)_?\d*$|(?:^|_)(?:secrets|(?:database|db|redis|mongo(?:db)?|postgres|webhook)_ur[il]|connection_string)$/;
/** Names of secret metadata, not of the secret itself: `TOKEN_FILE`, `SSH_AUTH_SOCK`, `SORT_KEY`. */
const SECRET_METADATA_NAME =
  /_(?:file|path|dir|sock|name|id|type|mode|method|provider|enabled|disabled|required|count|limit|length|size|ttl|timeout|expiry|header|helper|stdin|env|endpoint|host|port|domain|user|username|store|prefix|usage|budget|rate|scan|scanning)$|(?:token|auth)_ur[il]$|(?:^|_)(?:public|publishable|sort|primary|foreign|cache|partition)_key$|^(?:no|skip|use|max|is|has)_/;

/** Whether a variable, flag or field of this name is likely to contain a credential. */
export function isSecretName(name: string): boolean {
  const normalizedName = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[-.]/g, "_")
    .replace(/^_+/, "")
    .toLowerCase();
  return SECRET_WORD.test(normalizedName) && !SECRET_METADATA_NAME.test(normalizedName);
}

/** References, placeholders and switches: `$TOKEN`, `<token>`, `*`, `true`. */
const PLACEHOLDER_VALUE =
  /^(?:\$[{(A-Za-z_]|[`<]|\{\{|%\w+%|\\?\*|process\.env\b|os\.environ\b|(?:pass|env|file|fd):|(?:true|false|null|none|undefined|yes|no|on|off|\d?|\.+|:\*)$|id=\w+,(?:src|source|env)=)/i;
/**
 * A base64 key may also start with a slash, so an absolute path matches only if its first directory is a plain word.
 */
const PATH_VALUE = /^(?:~|\.{1,2}|\/(?:[a-z]{3,12}|Users|Library|Volumes))\//;

/** Matches a password that starts like a placeholder, such as `$ecret9` or `*Xy7tea`. */
const SYMBOL_PREFIXED_PASSWORD = /^(?=.*\d)(?:\$[a-z]|\\?\*[^*])[^\s/]{4,}$/;

/** Whether `value` can be a credential itself, instead of a placeholder or a file path. */
export function isLiteralValue(value: string): boolean {
  if (SYMBOL_PREFIXED_PASSWORD.test(value)) return true;
  return !PLACEHOLDER_VALUE.test(value) && !PATH_VALUE.test(value);
}

const VALUE_SOURCE = String.raw`(?:\\?"(?<double>[^"\n]*?)\\?"|'(?<single>[^'\n]*)'|\\?["']?(?<bare>(?:[^\s"'\\&;|)]|\\[!#$&()*;<>|])+))`;

interface Detector {
  /** A cheap prefilter: `pattern` runs only on text that matches `hint`. */
  hint: RegExp;
  /** The secret is the named group that matched, other than `name`. */
  pattern: RegExp;
}

const createDetector = (hint: RegExp, source: string, flags = ""): Detector => ({
  hint,
  pattern: new RegExp(source, `dg${flags}`),
});

const NAME_HINT =
  /token|secret|pass|key|pw|otp|psk|[_.-](?:sk|tok|salt|pepper)(?![a-z])|cred|mnemonic|bearer|auth|jwt|dsn|cookie|pat\b|_ur[il]|connection/i;
/** The prefixes that providers give their tokens. See the gitleaks rules for a reference. */
const KEY_PREFIX = String.raw`gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|whsec_|xox[abeprs]-|xapp-|AIza|ya29\.|npm_(?=[A-Za-z0-9]{30})|pypi-Ag|hf_(?=[A-Za-z0-9]{30})|dop_v1_|shpat_|sbp_|lin_api_|SG\.|gsk_|xai-|gl(?:rt|dt|ptt|cbt)-|glsa_|glc_|hv[sb]\.|tskey-|dp\.(?:pt|st)\.|dapi(?=[a-f\d]{32})|do[or]_v1_|shp(?:ca|pa|ss)_|pul-(?=[a-f\d]{40})|rubygems_(?=[a-f\d]{48})|sntry[su]_|PMAK-|NRAK-|pplx-|pscale_(?:tkn|pw)_|xkeysib-|sq0(?:atp|csp)-|GOCSPX-|ATATT3|CLOJARS_|dnkey-|duffel_(?:test|live)_|dt0c01\.|EZ[AT]K|FLWSECK|fo1_|AGE-SECRET-KEY-1|key-(?=[a-f\d]{32})|SK(?=[a-f\d]{32})`;

/** Lazily matches up to 200 characters within the same command. */
const SAME_COMMAND_GAP = String.raw`[^\n|;&]{0,200}?`;
/** Options and commands that read a credential from standard input. */
const READS_SECRET = String.raw`(?:--(?:password|token)-stdin|--with-(?:token|api-key)|--passphrase-fd|\bsecrets? (?:set|put|create)\b|\bsudo -\w{0,4}S|\bchpasswd\b|\bpasswd --stdin|\bsecrets versions add\b|\benv add\b|\bkinit\b|\bcryptsetup\b|\bpass insert\b)`;
const READS_SECRET_HINT = /-stdin|--with-|passphrase-fd|secret|sudo -|chpasswd|env add|kinit|cryptsetup|pass insert/;

/** A single quote inside a single-quoted shell word. */
const NESTED_QUOTE = String.raw`'(?:\\'|"'")'`;

const DETECTORS: Detector[] = [
  createDetector(
    /PRIVATE KEY/,
    String.raw`-----BEGIN [A-Z ]{0,24}PRIVATE KEY(?: BLOCK)?-----(?<bare>[^]{16,}?)(?=-----END|$)`,
  ),
  createDetector(
    new RegExp(KEY_PREFIX),
    String.raw`(?<![\w/.-])(?<bare>(?:${KEY_PREFIX})(?=[\w.-]{0,64}[A-Z\d])[\w-]{16}[\w.-]*)`,
  ),
  // After these names, a hexadecimal value is not a commit id or a digest.
  createDetector(
    /key|hmac|salt|seed|license/i,
    String.raw`(?<![\w.-])(?:--?(?:key|hmac|salt|seed|license)[ =]|key(?:=|\\?["']?: ?))\\?["']?(?<bare>(?:0x)?[\da-f]{16,})(?![\w./-])`,
    "i",
  ),
  createDetector(/A[KS]IA/, String.raw`\b(?<bare>A[KS]IA[A-Z\d]{16})\b`),
  createDetector(/eyJ/, String.raw`(?<![\w-])(?<bare>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`),
  createDetector(
    /hooks\.slack|api\/webhooks/,
    String.raw`(?:hooks\.slack\.com/services|/api/webhooks)/(?<bare>[\w/-]{20,})`,
  ),
  createDetector(/:\/\//, String.raw`://[^\s:/@"']{0,256}:(?!\d{1,5}[/?])(?<bare>[^\s/"']{1,256})@`),
  // A generated password may contain an unescaped slash.
  createDetector(/:\/\//, String.raw`://[\w.%+-]{1,256}:(?!\d{1,5}[/?]|[$\{*])(?<bare>[^\s"'@:]{1,128})@[\w[]`),
  // Connection strings without a scheme: Go's MySQL driver, and Oracle's JDBC driver.
  createDetector(/@(?:tcp|unix)\(/, String.raw`(?<![\w.-])[\w.-]{1,64}:(?!//)(?<bare>[^\s"']{1,128})@(?:tcp|unix)\(`),
  createDetector(/jdbc:oracle/, String.raw`\bjdbc:oracle:\w{1,8}:\w{1,64}/(?<bare>[^\s"'@]{1,256})@`),
  // A user name with an empty password is an API key.
  createDetector(/curl/, String.raw`\s(?:-[a-zA-Z]{0,6}u ?|--user[ =])["']?(?<bare>[^\s:"']{8,256}):(?=["'\s]|$)`),
  // The content of .netrc
  createDetector(
    /\blogin /,
    String.raw`\bmachine \S{1,256}(?:\s|\\n){1,8}login \S{1,256}(?:\s|\\n){1,8}password (?<bare>[^\s"'\\]+)`,
  ),
  createDetector(/\b(?:pw|pwd)=/, String.raw`[?&"'\s](?:pw|pwd)=(?<bare>[^\s"'\\&;|)]+)`),
  createDetector(/password \\?\$/i, String.raw`\bpassword (?:\\?\$){2}(?<bare>[^\s$\\]{1,256})\\?\$`, "i"),
  createDetector(/\/pass/i, String.raw`\s/pass(?:word)?:${VALUE_SOURCE}`, "i"),
  createDetector(
    /authorization/i,
    String.raw`authorization\\?["']?[:=] {0,4}\\?["']?(?:(?:bearer|basic|token|digest|bot|apikey) +|(?!(?:bearer|basic|token|digest|bot|apikey)\b))(?<bare>[^\s"'\\]+)`,
    "i",
  ),
  createDetector(/bearer /i, String.raw`\bbearer +(?=[\w.~+/-]{0,64}\d)(?<bare>[\w.~+/=-]{8,})`, "i"),
  createDetector(/cookie:/i, String.raw`\bcookie: {0,4}(?=[\w.-]{1,64}=[^$])(?<bare>[^"'\n]+)`, "i"),
  createDetector(
    /curl/,
    String.raw`\s(?:-[a-zA-Z]{0,6}u ?|--(?:proxy-)?user[ =])["']?[^\s:"']{0,256}:(?!\d{1,5}\b|//)(?<bare>[^\s"']+)`,
  ),
  createDetector(/curl/, String.raw`\s-[a-zA-Z]{0,6}b ?(?=\\?["']?[\w.-]{1,64}=[^$])${VALUE_SOURCE}`),
  createDetector(/:_(?:auth|password)/, String.raw`:_(?:auth(?:Token)?|password)["']? +(?!-)${VALUE_SOURCE}`),
  createDetector(
    READS_SECRET_HINT,
    String.raw`\b(?:echo(?: -[neE]{1,3})?|printf(?: ["']?%s(?:\\{1,2}n)?["']?)?) +${VALUE_SOURCE} {0,4}\|${SAME_COMMAND_GAP}${READS_SECRET}`,
  ),
  createDetector(READS_SECRET_HINT, String.raw`${READS_SECRET}${SAME_COMMAND_GAP}<<< ?${VALUE_SOURCE}`),
  createDetector(/sshpass/, String.raw`\bsshpass(?: +-[^p\s]\S{0,32}){0,3} +-v?p *${VALUE_SOURCE}`),
  // User info without a password: over HTTP, the user name is often a token.
  createDetector(/:\/\//, String.raw`\bhttps?://(?<bare>[\w.~%+=-]{6,256})(?::(?:x-oauth-basic)?)?@`),
  createDetector(
    /[?&]/,
    String.raw`[?&](?:key|code|sig|(?:[\w-]{1,24}[_-])?(?:signature|hmac)|sas|appid|session(?:_?id)?|sid|ticket)=(?<bare>[^\s"'\\&#;|)]{8,})`,
    "i",
  ),
  createDetector(/\/bot\d/, String.raw`/bot\d{5,16}:(?<bare>[\w-]+)`),
  createDetector(/\bpass:/, String.raw`\s-[\w-]{2,24}[ =]["']?pass:${VALUE_SOURCE}`),
  createDetector(/;\s?pwd=/i, String.raw`; ?pwd=${VALUE_SOURCE}`, "i"),
  // SQL: PASSWORD 'x', PASSWORD('x'), IDENTIFIED WITH plugin BY 'x', SET PASSWORD FOR user = 'x'
  createDetector(
    /\b(?:user|role|login|alter|create|set|grant|identified)\b/i,
    String.raw`(?<![\w"'-])(?<!grep(?: -\w{1,8}){0,3} )(?:password(?: for \S{1,128})?|secret|identified(?: with \w{1,64})? (?:by|as))(?: {1,4}| {0,4}[=(] {0,4})(?:[NE](?='))?(?:${NESTED_QUOTE}(?<double>[^'\n]+)${NESTED_QUOTE}|'(?<single>[^'\s](?:[^'\n]|'')*)'|\\"(?<bare>[^"\n]+)\\")`,
    "i",
  ),
  createDetector(/pragma/i, String.raw`\bpragma (?:re)?key ?= ?${VALUE_SOURCE}`, "i"),
  // The MongoDB shell: db.auth("user", "x") and { pwd: "x" }
  createDetector(/\.auth\(|pwd:/, String.raw`(?:\.auth\([^,()\n]{1,128},|\bpwd:) ?(?=\\?["'])${VALUE_SOURCE}`),
  createDetector(/identified by/i, String.raw`\bidentified by +(?!password\b|random\b|')${VALUE_SOURCE}`, "i"),
];

const QUOTE = String.raw`\\?["']`;
const NAME_PREFIX_SOURCES = [
  String.raw`(--[\w-]{2,64}|-[a-zA-Z][\w-]{3,64}) +(?!-)`,
  // NAME=value, name = "value", "name": "value" and name: "value"
  String.raw`([\w.-]{2,80})(?:=(?!=)| = (?=${QUOTE})|${QUOTE} ?: ?(?=${QUOTE})|: ?(?=${QUOTE}\w))`,
  // A quoted header: 'X-Api-Key: value'
  String.raw`(?<=["'])(\w{1,32}-[\w-]{1,64}|apikey): ?(?=[^\s"']{4,2048}${QUOTE})`,
  // An unquoted header: -H X-Api-Key:value
  String.raw`(?<=(?:-H|--header) )(\w{1,32}-[\w-]{1,64}):(?!\s)`,
  // A line of YAML. The required digit distinguishes a value from a type or a variable name.
  String.raw`([\w.-]{2,80}): (?=[\w+/=!@#%.-]{0,64}\d)(?=[\w+/=!@#%.-]{6,256}(?:\n|\\n|["']|$))`,
  // aws configure set NAME value
  String.raw`(?<=(?:config|configure) (?:set|--global|--local) |git config |env:set |kv put [\w/-]{0,64}|etcdctl put [\w/-]{0,64}|setx |setenv |set -[gxU]{1,3} )([\w.-]{2,80}) +(?!-)`,
];
const NAME_PREFIX = new RegExp(String.raw`(?<![\w.-])(?:${NAME_PREFIX_SOURCES.join("|")})`, "g");
const NAMED_VALUE = new RegExp(VALUE_SOURCE, "dy");

export type TextRange = [start: number, end: number];

function getSecretRange(match: RegExpExecArray | null): TextRange | undefined {
  const groups = match?.indices?.groups;
  const range = groups?.double ?? groups?.single ?? groups?.bare;
  if (!match || !range) return undefined;
  return isLiteralValue(match.input.slice(...range)) ? range : undefined;
}

function findNamedSecrets(text: string): TextRange[] {
  const ranges: TextRange[] = [];
  NAME_PREFIX.lastIndex = 0;
  for (let match = NAME_PREFIX.exec(text); match; match = NAME_PREFIX.exec(text)) {
    const name = match.slice(1).join("");
    // Other detectors mask only the password of a connection URL and only the credential of an authorization header.
    if (!NAME_HINT.test(name) || !isSecretName(name) || /(?:ur[il]|authorization)$/i.test(name)) continue;
    NAMED_VALUE.lastIndex = NAME_PREFIX.lastIndex;
    const value = NAMED_VALUE.exec(text);
    const range = getSecretRange(value);
    // In the word 'NAME=two words', the value ends at the closing quote.
    const isInQuotedWord = range && text[range[1]] === " " && /[\s(]'$/.test(text.slice(match.index - 2, match.index));
    if (isInQuotedWord && match[0].endsWith("="))
      range[1] += /^[^'\n]*(?=')/.exec(text.slice(range[1], range[1] + 256))?.[0].length ?? 0;
    if (range) ranges.push(range);
    if (value) NAME_PREFIX.lastIndex = NAMED_VALUE.lastIndex;
  }
  return ranges;
}

const ANY_HINT = new RegExp(
  [NAME_HINT, ...DETECTORS.map(({ hint }) => hint)].map(({ source }) => source).join("|"),
  "i",
);

export function findSecretRanges(text: string): TextRange[] {
  if (!ANY_HINT.test(text)) return [];
  const ranges = NAME_HINT.test(text) ? findNamedSecrets(text) : [];
  for (const { hint, pattern } of DETECTORS) {
    if (!hint.test(text)) continue;
    for (const match of findAllMatches(text, pattern)) {
      const range = getSecretRange(match);
      if (range) ranges.push(range);
    }
  }
  return ranges;
}
