// The files that every Compose command loads. They can make Compose fetch more files from a git or OCI remote.
import type { ConfigFileCheck } from "../../../effects/invocation.ts";
import type { ProgramCall } from "../../program-call.ts";

const DEFAULT_FILES = ["compose", "docker-compose", "compose.override", "docker-compose.override"].flatMap((name) => [
  `${name}.yaml`,
  `${name}.yml`,
]);
/** Matches `include` and `extends`, since even a local file may load a remote one. An escape may encode either key. */
const LOADS_OTHER_FILE =
  /^(?=[^]*\bextends\b)(?=[^]*\bfile\b)|\binclude["']?\s*:|\?\s+["']?include|\\[xuU][\da-fA-F]{2}/;
const SETS_COMPOSE_FILE = /\bCOMPOSE_(?:FILE|ENV_FILES)\b/;

export function listComposeFileChecks(call: ProgramCall): ConfigFileCheck[] {
  const { subcommands } = call.parsed;
  const isCompose = call.name.endsWith("-compose") || subcommands[0] === "compose";
  if (!isCompose || /^(?:ls|version|compose|)$/.test(subcommands.at(-1) ?? "")) return [];
  const getValues = (flag: string) =>
    call.parsed.flags
      .flatMap(({ definition, values }) => (definition?.aliases.includes(flag) ? values : []))
      .flatMap((value) => (value.kind === "paths" ? value.paths : value.text));
  const prefixes = ["", ...getValues("--project-directory").map((directory) => `${directory}/`)];
  const namedFiles = getValues("--file");
  const composeFiles =
    namedFiles.length > 0 ? namedFiles : prefixes.flatMap((prefix) => DEFAULT_FILES.map((name) => prefix + name));
  const environmentFiles =
    namedFiles.length > 0 ? [] : [...getValues("--env-file"), ...prefixes.map((prefix) => `${prefix}.env`)];
  return [
    ...composeFiles.map((file) => ({ file, unsafePattern: LOADS_OTHER_FILE })),
    ...environmentFiles.map((file) => ({ file, unsafePattern: SETS_COMPOSE_FILE })),
  ];
}
