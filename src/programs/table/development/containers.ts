// Docker and Podman. Listings and logs are read-only; printing a container's environment is a `secret` risk.
import { stripArgumentPrefix } from "../../argument.ts";
import type { CommandEntry, ProgramEntry } from "../../entry.ts";
import type { ProgramCall } from "../../program-call.ts";
import { reportTransfer } from "../transfers.ts";
import { listComposeFileChecks } from "./compose-files.ts";
import {
  createGroupEntry,
  createReadOnlyEntry,
  EXACT_RULE_COMMAND,
  inspectRunner,
  mapNamesToEntry,
  matchesKnownArgument,
} from "./helpers.ts";

const CHANGES_CONTAINERS_REASON = "it may change containers, images or their data";
const LIST_FLAGS = "-q|--quiet -f|--filter= --format= --no-trunc";
const LOG_FLAGS = "-f|--follow -n|--tail= --since= --until= -t|--timestamps";
const SESSION_FLAGS = "-d|--detach -i|--interactive -t|--tty -e|--env= -u|--user= -w|--workdir= --privileged";
const CREATE_FLAGS = `${SESSION_FLAGS} --rm --init --name= -p|--publish= -P|--publish-all -v|--volume= --mount= --network|--net=
  --entrypoint= -l|--label= -h|--hostname= -m|--memory= --cpus= --platform= --pull= --restart= --add-host= --cap-add=
  --cap-drop= --device= --gpus= --pid= --ipc= --shm-size= --tmpfs= --ulimit= --security-opt= --read-only --expose=
  --volumes-from= --health-cmd= --log-driver= --dns= -q|--quiet`;

/** A format template that selects only a container's state, name or addresses. */
const NON_SENSITIVE_TEMPLATE =
  /^(?:[^{}]*\{\{\s*(?:json )?\.(?:State\.(?:Status|Running|ExitCode|Health\.Status|StartedAt)|Id|Name|Created|Size|RestartCount|Config\.Image|NetworkSettings\.(?:Ports|IPAddress))\s*\}\})+[^{}]*$/;

const INSPECT: CommandEntry = {
  ...createReadOnlyEntry("-f|--format= --type= -s|--size"),
  inspect(call) {
    if (!matchesKnownArgument(call.getLastFlagValue("--format"), NON_SENSITIVE_TEMPLATE))
      call.addRisk("secret", "it prints a container's environment");
  },
};

/** `--entrypoint` names the program, and the words after the image are its arguments. */
function inspectRun(call: ProgramCall): void {
  const entrypoint = call.getLastFlagValue("--entrypoint");
  if (!entrypoint || entrypoint.text === "") return;
  call.nestedCommands.length = 0;
  call.addNestedCommand(call.innerCommand?.wordIndex ?? call.words.length, [entrypoint, ...call.operands.slice(1)]);
}

function createRunEntry(harmlessFlags: string): CommandEntry {
  return {
    reason: "it starts a container",
    flags: { harmless: harmlessFlags, list: "--env-file=" },
    operands: "text command",
    isRemote: true,
    suggestion: "exact",
    inspect: inspectRun,
  };
}

const EXEC: CommandEntry = {
  reason: "it runs a command in a container",
  flags: { harmless: `${SESSION_FLAGS} -T|--no-TTY --index=`, list: "--env-file=" },
  operands: "text command",
  isRemote: true,
  inspect: inspectRunner,
};

/** `docker cp` and `kubectl cp`: an operand with a colon is a path in the container. */
export const CONTAINER_COPY: CommandEntry = {
  suggestion: "exact",
  flags: { harmless: "-c|--container= --retries= --index=" },
  inspect(call) {
    // kubectl names a pod as `namespace/pod:path`.
    const words = call.operands.map((word) => stripArgumentPrefix(word, /^\w[\w-]*\/(?=[\w.-]+:)/) ?? word);
    reportTransfer(call, { createWalk: () => ({}) }, words);
  },
};

const BUILD: CommandEntry = {
  reason: "it runs the steps of a build",
  flags: { harmless: "-t|--tag= --build-arg= --target= --platform= --no-cache -q|--quiet", read: "-f|--file=" },
};
const REMOVE: CommandEntry = { flags: { harmless: "-f|--force -v|--volumes -a|--all" }, suggestion: "exact" };
const SAVE: CommandEntry = { flags: { write: "-o|--output=" } };
const PS = createReadOnlyEntry(`${LIST_FLAGS} -a|--all -n|--last= -l|--latest -s|--size`, "");
const IMAGES = createReadOnlyEntry(`${LIST_FLAGS} -a|--all --digests --tree`);

const CONTAINER_COMMANDS: Record<string, CommandEntry> = {
  logs: createReadOnlyEntry(LOG_FLAGS),
  ...mapNamesToEntry("port diff", createReadOnlyEntry()),
  top: createReadOnlyEntry("", "text"),
  stats: createReadOnlyEntry("-a|--all --no-stream --no-trunc --format="),
  inspect: INSPECT,
  ...mapNamesToEntry("run create", createRunEntry(CREATE_FLAGS)),
  exec: EXEC,
  cp: CONTAINER_COPY,
  "rm|remove": REMOVE,
  ...mapNamesToEntry("start stop restart kill pause unpause rename update attach commit wait", {}),
  export: SAVE,
};

const IMAGE_COMMANDS: Record<string, CommandEntry> = {
  build: BUILD,
  push: { ...EXACT_RULE_COMMAND, reason: "it publishes an image to a registry" },
  save: SAVE,
  load: { flags: { read: "-i|--input=" } },
  ...mapNamesToEntry("pull tag import", {}),
};

/** Marks each of `commands` as an alias of the subcommand under `parent`: `docker rm` is `docker container rm`. */
function createAliasEntries(parent: string, commands: Record<string, CommandEntry>): Record<string, CommandEntry> {
  return Object.fromEntries(
    Object.entries(commands).map(([key, command]) => [
      key,
      { ...command, aliasOf: `${parent} ${key.split("|", 1)[0]}` },
    ]),
  );
}

const COMPOSE: CommandEntry = {
  reason: CHANGES_CONTAINERS_REASON,
  flags: {
    harmless: "-p|--project-name= --profile= --ansi= --progress=",
    digest: "-f|--file= --env-file=",
    list: "--project-directory=",
  },
  subcommands: {
    ps: createReadOnlyEntry("-a|--all -q|--quiet --format= --filter= --status= --services --no-trunc"),
    logs: createReadOnlyEntry(`${LOG_FLAGS} --no-color --no-log-prefix --index=`),
    ...mapNamesToEntry("ls images top port version", createReadOnlyEntry("-a|--all -q|--quiet --format= --short")),
    "config|convert": {
      ...createReadOnlyEntry("-q|--quiet --services --volumes --profiles --images", ""),
      inspect(call) {
        const listsNames = call.hasFlag("--quiet", "--services", "--volumes", "--profiles", "--images");
        if (!listsNames || call.category === "needsRule")
          call.addRisk("secret", "it prints the services' environments");
      },
    },
    run: {
      ...createRunEntry(`${CREATE_FLAGS} -T|--no-TTY --no-deps --build --service-ports`),
      suggestion: "prefix",
      inspect: inspectServiceRun,
    },
    exec: EXEC,
    cp: CONTAINER_COPY,
    down: { flags: { harmless: "--remove-orphans -t|--timeout=", risky: "-v|--volumes --rmi=" } },
    rm: REMOVE,
    ...mapNamesToEntry("up build pull start stop restart", {}),
  },
  inspect(call) {
    // Compose can also load its file from a URL or from standard input.
    if (call.getFlagValues("--file").some(({ text }) => text === "-" || /[:@]/.test(text))) {
      call.requireRule("its Compose file is not a local file", "exact");
    }
  },
};

function inspectServiceRun(call: ProgramCall): void {
  inspectRunner(call);
  if (call.hasFlag("--entrypoint") || call.operands[1]?.text.startsWith("-")) call.suggestion = "exact";
  inspectRun(call);
}

const RESOURCE_COMMANDS = createGroupEntry({
  "ls|list": createReadOnlyEntry(LIST_FLAGS, ""),
  inspect: createReadOnlyEntry("-f|--format="),
  ...mapNamesToEntry("rm|remove prune", REMOVE),
});

export const CONTAINERS: ProgramEntry[] = [
  {
    names: "docker podman nerdctl",
    configFiles: listComposeFileChecks,
    reason: CHANGES_CONTAINERS_REASON,
    infoFlags: "--version -v --help",
    subcommandHelpFlags: "--help",
    flags: {
      harmless: "-D|--debug -l|--log-level=",
      needsRule: "-H|--host= -c|--context= --url= --connection=",
      runsCode: "--config= --runtime= --conmon=",
    },
    subcommands: {
      ...createAliasEntries("container", CONTAINER_COMMANDS),
      inspect: INSPECT,
      ps: { ...PS, aliasOf: "container ls" },
      images: { ...IMAGES, aliasOf: "image ls" },
      ...mapNamesToEntry("version info", createReadOnlyEntry("-f|--format=", "")),
      ...createAliasEntries("image", IMAGE_COMMANDS),
      rmi: { ...REMOVE, aliasOf: "image rm" },
      login: EXACT_RULE_COMMAND,
      container: createGroupEntry({ ...CONTAINER_COMMANDS, "ls|list|ps": PS, prune: REMOVE }),
      image: createGroupEntry({
        "ls|list": IMAGES,
        inspect: INSPECT,
        ...IMAGE_COMMANDS,
        ...mapNamesToEntry("rm|remove prune", REMOVE),
      }),
      network: RESOURCE_COMMANDS,
      // A volume's options may contain the password of a network share.
      volume: createGroupEntry({ ...RESOURCE_COMMANDS.subcommands, inspect: {} }),
      system: createGroupEntry({
        df: createReadOnlyEntry("-v|--verbose --format=", ""),
        info: createReadOnlyEntry("-f|--format=", ""),
        prune: REMOVE,
      }),
      context: createGroupEntry({
        ...mapNamesToEntry("ls|list show", createReadOnlyEntry("-q|--quiet --format=", "")),
        "*": EXACT_RULE_COMMAND,
      }),
      ...mapNamesToEntry(
        "buildx builder",
        createGroupEntry({ "build|b": { ...BUILD, aliasOf: "image build" }, ...mapNamesToEntry("rm prune", REMOVE) }),
      ),
      ...mapNamesToEntry("secret swarm service stack plugin machine unshare", EXACT_RULE_COMMAND),
      compose: COMPOSE,
    },
    note: "`inspect` only with a `--format` that picks a state, a name or an address; `compose config` only to list names; `compose` only while its files load no others.",
    examples: {
      approved: [
        "docker ps -a --format '{{.Names}}'",
        "docker logs --tail 20 web",
        "docker image ls",
        "docker inspect -f '{{.State.Status}}' web",
        "docker compose -f compose.yml logs -f web",
        "docker compose config --services",
      ],
      asks: [
        "docker run alpine",
        "docker exec web ls",
        "docker inspect web",
        "docker inspect -f '{{.Name}} {{.Config.Env}}' web",
        "docker -H tcp://example.com ps",
        "docker compose config",
        "docker compose config --quiet=false",
        "docker compose -f oci://example.com/app ps",
        "docker system prune",
      ],
    },
  },
  {
    ...COMPOSE,
    names: "docker-compose podman-compose",
    configFiles: listComposeFileChecks,
    infoFlags: "--version -v --help",
    examples: { approved: ["docker-compose ps"], asks: ["docker-compose up -d", "docker-compose config"] },
  },
];
