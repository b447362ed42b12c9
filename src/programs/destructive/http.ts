// Finds destructive requests in the arguments of HTTP clients.
import type { DestructiveForm } from "../../effects/destructive-form.ts";
import type { CommandWords } from "./command-words.ts";
import { findStatementForm } from "./statements.ts";

const METHOD_FLAGS = ["-X", "--request", "--method", "--http-method"];
const BODY_FLAG = /^(?:-d|-F|-f|--data(?:-\w+)?|--json|--form|--(?:raw-)?field|--(?:post|body)-data)$/;
const DESTRUCTIVE_METHOD = /^(?:DELETE|PURGE)$/i;
const LOOPBACK_URL = /^(?:https?:\/\/)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|(?=:))(?::(\d+|\0))?(?:[/?]|$)/;
/** The default ports of data stores and administration APIs. Any other loopback port counts as a development server. */
const SERVICE_PORT =
  /^(?:2375|2379|4646|5601|5984|6333|7474|7700|8001|8083|8086|8089|8108|8123|8200|8444|8500|8529|8983|909[0-3]|920\d|15672)$/;
const DESTRUCTIVE_ENDPOINT =
  /[/:_.=]((?:batch-?|bulk[-_]?)?delete(?:_by_query|_series|-batch|_all)?|clean_tombstones|(?<=_)restore|doDelete|doWipeOutWorkspace|destroy|purge(?:_cache|_all)?|truncate|drop|wipe|flush(?:all|db)|clear|reset|terminate)(?:\.json)?\/?(?:[?&]|$)/i;
const DESTRUCTIVE_BODY = /\bmutation\b[^]{0,200}?(delete|destroy)|<(delete)>\s*<query>|\bAction=(Delete|Terminate)/i;
const MAX_URL_LENGTH = 2000;

function isDevelopmentServer(url: string): boolean {
  const match = LOOPBACK_URL.exec(url);
  return match !== null && !SERVICE_PORT.test(match[1] ?? "");
}

function findBodyKeyword(body: string): string | undefined {
  return (
    DESTRUCTIVE_BODY.exec(body)?.slice(1).find(Boolean) ??
    findStatementForm("sql", body.replace(/^(?:q|query)=/, ""))?.triggers[0]
  );
}

export function findRequestForm({ positionals, flags }: CommandWords): DestructiveForm | undefined {
  const operands = positionals.map(({ text }) => text.slice(0, MAX_URL_LENGTH));
  const urls = operands.concat(flags.flatMap(({ names, value }) => (names.includes("--url") && value) || []));
  const isRemoteUrl = (url: string) => url.includes("://") && !isDevelopmentServer(url);
  if (urls.some(isDevelopmentServer) && !urls.some(isRemoteUrl)) return undefined;
  const methodFlag = flags.findLast(({ names }) => names.some((name) => METHOD_FLAGS.includes(name)));
  // HTTPie takes the method as an operand.
  const method =
    /^-X(\w+)$/.exec(methodFlag?.text ?? "")?.[1] ??
    methodFlag?.value ??
    operands.slice(0, 3).find((operand) => /^(?:delete|purge|post|put)$/i.test(operand));
  const bodies = flags.flatMap(({ names, value }) => (names.some((name) => BODY_FLAG.test(name)) && value) || []);
  const changesState = method === undefined ? bodies.length > 0 : !/^(?:GET|HEAD|OPTIONS)$/i.test(method);
  if (!changesState) return undefined;
  const trigger = DESTRUCTIVE_METHOD.test(method ?? "")
    ? method
    : (urls.map((url) => DESTRUCTIVE_ENDPOINT.exec(url)?.[1]).find(Boolean) ??
      bodies.map(findBodyKeyword).find(Boolean));
  return trigger
    ? { kind: "irreversible", description: "the remote data that the request deletes", triggers: [trigger] }
    : undefined;
}
