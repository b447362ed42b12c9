// Selects the entries of the program table that can be fuzzed on this machine.
import { existsSync } from "node:fs";
import { splitOnWhitespace } from "../../src/programs/argument.ts";
import type { ProgramEntry } from "../../src/programs/entry.ts";
import { CLOUDS } from "../../src/programs/table/development/clouds.ts";
import { CLUSTERS } from "../../src/programs/table/development/clusters.ts";
import { CONTAINERS } from "../../src/programs/table/development/containers.ts";
import { DATABASES } from "../../src/programs/table/development/databases.ts";
import { PROGRAMS } from "../../src/programs/table/index.ts";
import { NETWORK } from "../../src/programs/table/network.ts";

export const PROGRAM_DIRECTORY = "/usr/bin";
const SHELL_BUILTINS = splitOnWhitespace(": type jobs command builtin exec");

const listProgramNames = (programs: ProgramEntry[]) => programs.flatMap(({ names }) => splitOnWhitespace(names));
const isInstalled = (name: string) => existsSync(`${PROGRAM_DIRECTORY}/${name}`);

/** Network and daemon clients have no server to connect to in the jail, and `pkill` would kill the fuzzing run. */
export const EXCLUDED_PROGRAMS = [
  ...listProgramNames([...NETWORK, ...CLOUDS, ...CLUSTERS, ...CONTAINERS, ...DATABASES]),
  ...splitOnWhitespace(
    "gh npm npx corepack pnpm yarn pip pip3 pip3.11 mvn apt apt-get systemctl journalctl pkill killall",
  ),
].filter(isInstalled);

export interface RunnableProgram {
  name: string;
  program: ProgramEntry;
}

export const RUNNABLE_PROGRAMS: RunnableProgram[] = PROGRAMS.flatMap((program) =>
  listProgramNames([program])
    .filter((name) => (isInstalled(name) || SHELL_BUILTINS.includes(name)) && !EXCLUDED_PROGRAMS.includes(name))
    .map((name) => ({ name, program })),
);
