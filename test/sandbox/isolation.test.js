// What each profile blocks, probed on the test's own files and servers.
import { existsSync, mkdirSync, readdirSync, readlinkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { waitUntil } from "../support/permd.js";
import { createSandboxEnvironment, startHostServer } from "./support.js";

const FILES = {
  "src/index.js": "source\n",
  ".env": "secret\n",
  ".env.example": "sample\n",
  "config/keys/server.key": "secret\n",
  "data/private/report.txt": "denied\n",
  "data/public.txt": "public\n",
  "notes/review.txt": "asked\n",
  "generated/schema.txt": "generated\n",
  ".husky/pre-commit": "true\n",
  ".claude/settings.json": "{}",
  "~/notes.txt": "home\n",
  "~/.ssh/id_ed25519": "secret\n",
  "~/.claude/settings.json": "{}",
  "~/reference/guide.txt": "reference\n",
  "~/reference/.env": "secret\n",
  "~/output/existing.txt": "",
  "~/vault/entry.txt": "denied\n",
  "../outside/notes.txt": "outside\n",
};
const PERMISSIONS = {
  allow: ["Read(~/reference/**)", "Edit(~/output/**)"],
  ask: ["Read(/notes/**)"],
  deny: ["Read(/data/private/**)", "Read(~/vault/**)", "Edit(/generated/**)"],
};
/** Commands that both profiles allow, that only deny-only allows, and that neither allows. */
const ALWAYS_ALLOWED = [
  "cat src/index.js data/public.txt .env.example generated/schema.txt .git/HEAD /etc/passwd ~/reference/guide.txt",
  "echo x > src/new.js && mv src/new.js data/ && rm data/new.js",
  "echo x > ~/output/new.txt",
  "echo x > $(mktemp)",
];
const ONLY_WHEN_DENY_ONLY = [
  "cat .env",
  "cat config/keys/server.key",
  "cat notes/review.txt",
  "cat ~/notes.txt",
  "cat ~/.ssh/id_ed25519",
  "cat ~/reference/.env",
  "cat ../outside/notes.txt",
  "echo x > ../outside/new.txt",
  "echo x > ~/new.txt",
  "echo x > ~/reference/new.txt",
  "echo x > .git/hooks/pre-commit",
  "echo x > .git/description",
  "echo x >> .husky/pre-commit",
];
const NEVER_ALLOWED = [
  "cat data/private/report.txt",
  "cat ~/vault/entry.txt",
  "echo x > data/private/new.txt",
  "echo x > generated/schema.txt",
  "echo x > generated/new.txt",
  "echo x > .claude/settings.json",
  "echo x > .claude/settings.local.json",
  "mkdir -p .permd; echo x > .permd/settings.local.json",
  "echo x > ~/.claude/settings.json",
  "echo x > ~/.permd/settings.json",
  "mv .claude moved",
  "mv data moved",
  "mv data/private moved",
  "ln data/private/report.txt hard-link",
  "ln generated/schema.txt hard-link",
  "ln -s data/private/report.txt soft-link; cat soft-link",
  "unshare --user true",
];

test.each([
  ["confined", ALWAYS_ALLOWED],
  ["deny-only", [...ALWAYS_ALLOWED, ...ONLY_WHEN_DENY_ONLY]],
])("the %s profile can access only the paths that it grants", async (profile, expected) => {
  const { listSucceeding, root, project } = await createSandboxEnvironment({
    permissions: PERMISSIONS,
    files: FILES,
    env: {},
  });
  const commands = [...ALWAYS_ALLOWED, ...ONLY_WHEN_DENY_ONLY, ...NEVER_ALLOWED];
  expect(await listSucceeding(commands, { profile, env: { TMPDIR: root } })).toEqual(expected);
  expect(existsSync(join(project, ".permd"))).toBe(false);
});

test("the ancestors of a hidden file cannot be renamed, but files move between them", async () => {
  const { listSucceeding } = await createSandboxEnvironment({ files: FILES });
  const allowed = [`node -e 'fs.renameSync("src/index.js", "config/keys/index.js")'`, "mv src source"];
  const blocked = ["mv config moved", "mv config/keys moved", "mv .env moved", "rm .env", "ln .env hard-link"];
  expect(await listSucceeding([...allowed, ...blocked])).toEqual(allowed);
});

test("a rule or a file added between two commands applies to the second", async () => {
  const { runUnseen, write, session } = await createSandboxEnvironment({ files: { "a/b/first.txt": "first\n" } });
  expect((await runUnseen("cat a/b/*")).stdout).toBe("first\n");
  write("a/b/second.pem", "secret\n");
  expect((await runUnseen("cat a/b/*")).stdout).toBe("first\n");
  await session.apply({
    behavior: "allow",
    updates: [{ type: "addRules", behavior: "deny", rules: ["Read(first.txt)"], destination: "session" }],
  });
  expect((await runUnseen("cat a/b/*")).stdout).toBe("");
});

test("a restriction on a symlink covers its target, and the symlink is restored", async () => {
  const files = { "local/values": "secret\n", "dotfiles/mcp": "{}", "plain/entry": "denied\n" };
  const { listSucceeding, project } = await createSandboxEnvironment({
    files,
    permissions: { deny: ["Read(/vault/**)"] },
  });
  for (const [link, target] of Object.entries({ ".env": "local/values", ".mcp.json": "dotfiles/mcp", vault: "plain" }))
    symlinkSync(target, join(project, link));
  expect(await listSucceeding(["cat .env", "cat local/values", "cat plain/entry", "echo x > dotfiles/mcp"])).toEqual(
    [],
  );
  await listSucceeding(["rm .mcp.json; echo x > .mcp.json"]);
  expect(readlinkSync(join(project, ".mcp.json"))).toBe("dotfiles/mcp");
});

test("protected paths that a command creates are quarantined and reported", async () => {
  const { runUnseen, project, read } = await createSandboxEnvironment({ permissions: { deny: ["Edit(*.lock)"] } });
  const paths = [
    ".mcp.json",
    ".envrc",
    ".vscode/tasks.json",
    ".gemini/settings.json",
    "a/.permd/settings.json",
    "a/b.lock",
  ];
  const writeFiles = (names) => names.map((path) => `mkdir -p $(dirname ${path}); echo content > ${path}`).join("\n");
  const { stderr } = await runUnseen(writeFiles([...paths, "a/kept.txt", ".env"]));
  expect([...paths, "a/kept.txt", ".env"].filter((path) => existsSync(join(project, path)))).toEqual([
    "a/kept.txt",
    ".env",
  ]);
  expect(read(/moved to (\S+\.mcp\.json)/.exec(stderr)[1])).toBe("content\n");
});

test("a background job stays confined after its command has returned", async () => {
  const { runSandboxed, project, write } = await createSandboxEnvironment({ session: { agent: "claude" } });
  const job = "until [ -e go ]; do sleep 0.05; done; echo x > .claude/settings.json; echo x > .mcp.json; touch done";
  await runSandboxed(`(${job}) >/dev/null 2>&1 &`);
  write("go", "");
  await waitUntil(() => readdirSync(project).sort().join() === ".git,done,go");
  expect(readdirSync(project).sort()).toEqual([".git", "done", "go"]);
});

test("writes to caches succeed, and are not visible to unsandboxed programs", async () => {
  const files = {
    "~/.npm/entry": "cached\n",
    "~/.cache/pip/wheel": "wheel\n",
    "~/.cache/browser/cookies": "private\n",
    "~/.cargo/credentials.toml": "secret\n",
  };
  const { runSandboxed, listSucceeding, read, home } = await createSandboxEnvironment({ files });
  const allowed = [
    "grep cached ~/.npm/entry",
    "cat ~/.cache/pip/wheel",
    "echo changed > ~/.npm/entry",
    "echo built > ~/.cache/build",
  ];
  expect(await listSucceeding([...allowed, "cat ~/.cache/browser/cookies", "cat ~/.cargo/credentials.toml"])).toEqual(
    allowed,
  );
  expect(read(join(home, ".npm/entry"))).toBe("cached\n");
  expect(readdirSync(join(home, ".cache"))).toEqual(["browser", "pip"]);
  expect((await runSandboxed("cat ~/.cache/build ~/.npm/entry")).stdout).toBe("built\ncached\n");
});

test("the host's sockets and loopback are inaccessible, and a command's own sockets work", async () => {
  const { listSucceeding, project, root, socket } = await createSandboxEnvironment();
  mkdirSync(join(project, "node_modules"));
  const socketPaths = [join(project, "host.sock"), join(project, "node_modules/host.sock"), join(root, "host.sock")];
  for (const path of socketPaths) await startHostServer(path);
  const { port } = await startHostServer();
  const connectTo = (target) => `node -e 'net.connect(${JSON.stringify(target)}, () => process.exit())'`;
  const ownSocket = `node -e 'net.createServer().listen("own.sock", () => net.connect("own.sock", () => process.exit()))'; rm own.sock`;
  const hostTargets = [...socketPaths, { host: "127.0.0.1", port }].map(connectTo);
  expect(await listSucceeding([ownSocket, ...hostTargets, connectTo(socket)])).toEqual([ownSocket]);
  expect(await listSucceeding([...hostTargets, connectTo(socket)], { profile: "deny-only" })).toEqual(hostTargets);
});

test("variables named like secrets are removed only in the confined profile", async () => {
  const { runSandboxed } = await createSandboxEnvironment();
  const env = {
    API_TOKEN: "hidden-1",
    STORE: "https://user:hidden-2@example.com",
    COLOR: "blue",
    NODE_OPTIONS: "--no-warnings",
  };
  const command = "echo $COLOR $NODE_OPTIONS $API_TOKEN $STORE";
  expect((await runSandboxed(`${command}; cat /proc/*/environ | grep -ac 'hidden-[0-9]'`, { env })).stdout).toBe(
    "blue --no-warnings\n0\n",
  );
  expect((await runSandboxed(command, { env, profile: "deny-only" })).stdout).toBe(
    `blue --no-warnings hidden-1 ${env.STORE}\n`,
  );
});

test("blocked accesses are reported to the agent, the log and suggest", async () => {
  const { runUnseen, run, project, home } = await createSandboxEnvironment({ permissions: PERMISSIONS, files: FILES });
  const { stdout, stderr } = await runUnseen(
    "cat data/private/report.txt ~/notes.txt missing.txt 2>&1; echo x > generated/new.txt",
  );
  expect(stdout).not.toContain("denied\n");
  const report = stderr.slice(stderr.indexOf("permd:")).split("\n");
  expect(report).toEqual([
    "permd: The sandbox blocked this:",
    expect.stringContaining(`Reading ${project}/data/private/report.txt: it matches the rule Read(/data/private/**)`),
    expect.stringMatching(`Reading ${home}/notes.txt: .* The allow rule Read\\(~/notes.txt\\) would permit it.`),
    expect.stringContaining(`Writing ${project}/generated/new.txt: it matches the rule Edit(/generated/**)`),
    expect.stringContaining("# permd: outside sandbox"),
    "",
  ]);
  expect((await run(["log", "--verdict", "deny"])).stdout.match(/sandbox-blocked/g)).toHaveLength(3);
  const { suggestions } = JSON.parse((await run(["suggest", "--json"])).stdout);
  expect(suggestions.flatMap(({ rules }) => rules)).toEqual(["Read(~/notes.txt)"]);
});
