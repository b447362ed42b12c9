// Usage: npm run test:agents [-- AGENT... [vitest options]]
// Installs the agents, then runs the tests of this directory in a network namespace that has only loopback.
import { spawnSync } from "node:child_process";
import { AGENTS, installAgent, installSdk } from "./support/agents.js";

/** An agent's last hook can start a daemon after its test has ended. Only this run's processes are in the namespace. */
const NAMESPACE_SCRIPT = `ip link set lo up || exit
"$@"; code=$?
pgrep --ns $$ --nslist net -f 'serve [-]-on-demand' | xargs -r kill
exit $code`;

const args = process.argv.slice(2);
const requestedAgents = args.filter((arg) => Object.hasOwn(AGENTS, arg));
const selectedAgents = requestedAgents.length > 0 ? requestedAgents : Object.keys(AGENTS);
for (const name of selectedAgents) {
  installAgent(name);
  installSdk(name);
}

const vitestCommand = ["node_modules/.bin/vitest", "run", "--config", "test/agents/vitest.config.js"];
const unshareFlags = process.getuid() === 0 ? ["--net"] : ["--net", "--map-root-user"];
const { status, error } = spawnSync(
  "unshare",
  [
    ...unshareFlags,
    "sh",
    "-c",
    NAMESPACE_SCRIPT,
    "sh",
    ...vitestCommand,
    ...args.filter((arg) => !requestedAgents.includes(arg)),
  ],
  { stdio: "inherit", env: { ...process.env, PERMD_TEST_AGENTS: selectedAgents.join(",") } },
);
if (error) console.error(`These tests need Linux, with unshare and ip: ${error.message}`);
process.exitCode = status ?? 1;
