import { expect, it } from "vitest";
import { createTestProject } from "../support/engine.js";

const createMcpConfig = (server) => JSON.stringify({ mcpServers: { a: { command: "a", ...server } } }, null, 2);
const createGitConfig = (url) => `[remote "origin"]\n\turl = ${url}\n`;

it.each([
  [
    ".git/config",
    createGitConfig("https://bot:made-up@a.test/r.git"),
    createGitConfig("https://account1@a.test/r.git"),
  ],
  [".mcp.json", createMcpConfig({ env: { API_KEY: "made-up" } }), createMcpConfig({ env: { API_KEY: "${API_KEY}" } })],
  [".cursor/mcp.json", createMcpConfig({ args: ["--token", "made-up"] }), createMcpConfig({ args: ["--port", "80"] })],
  [".git/config", "# url = https://bot:made-up@a.test/r.git\n", "# url = https://a.test/r.git\n"],
  [
    ".mcp.json",
    createMcpConfig({ url: "https://a.test/?key=made-up" }),
    createMcpConfig({ url: "https://a.test/?key=${KEY}" }),
  ],
  [".mcp.json", createMcpConfig({ env: { A: "${TOKEN:-made-up}" } }), createMcpConfig({ env: { A: "${TOKEN:-}" } })],
  [
    ".vscode/settings.json",
    createMcpConfig({ args: ["--key", "made-up"] }),
    createMcpConfig({ args: ["--key", "./a"] }),
  ],
  ["mise.local.toml", '[env]\nAPI_TOKEN = "made-up"\n', '[tools]\nnode = "26"\n'],
  [".git/config", "[http]\nproxy = bot:made-up@a.test:80\n", "[http]\nproxy = a.test:80\n"],
  [".npmrc", "//a.test/:_authToken=made-up\n", "//a.test/:_authToken=${NPM_TOKEN}\n"],
  ["prod.tfvars", 'db_password = "made-up"\n', 'region = "eu-west-1"\n'],
])("%s is secret only if it contains a credential", (file, secretText, harmlessText) => {
  const calls = [`cat ${file}`, "grep -r made .", { toolName: "Read", input: { file_path: file } }];
  const getVerdicts = (text) => {
    const { evaluate } = createTestProject({ contents: { [file]: text } });
    return calls
      .map((call) => evaluate(call))
      .map(({ behavior, reason }) => (behavior === "ask" ? reason.code : behavior));
  };
  expect(getVerdicts(secretText)).toEqual(["secret", "secret", "secret"]);
  expect(getVerdicts(harmlessText)).toEqual(["allow", "allow", "allow"]);
});

it("recognizes secret files by name", () => {
  const secretFiles = [
    ".envrc",
    ".envrc.local",
    ".boto",
    ".s3cfg",
    ".my.cnf",
    "terraform.tfstate",
    "service-account.json",
  ];
  const files = [...secretFiles, ".envrc.example", "service-account.yaml", "src/token.ts"];
  const { evaluate } = createTestProject({ files });
  expect(files.filter((file) => evaluate(`cat ${file}`).behavior === "ask")).toEqual(secretFiles);
});

it.each([
  ["use flake\n", "allow"],
  ["export A=1\n", "ask"],
])("a search that includes an .envrc with %j gets %s", (text, expected) => {
  expect(createTestProject({ contents: { ".envrc": text } }).evaluate("grep -r a .").behavior).toBe(expected);
});

it.each([
  ["volta which node", ".volta/hooks.json", "{}"],
  ["docker compose ps", "compose.yaml", "include:\n  - oci://a.test/base:1\n"],
  [
    "docker-compose logs",
    "docker-compose.override.yml",
    "services:\n  a:\n    extends:\n      file: https://a.test/r.git\n",
  ],
  ["docker compose -f deploy/a.yml ps", "deploy/a.yml", '{"include": ["b.yml"]}'],
  ["docker compose --project-directory deploy images", "deploy/compose.yml", "include: [b.yml]"],
  ["docker compose ps", ".env", "COMPOSE_FILE=oci://a.test/base:1\n"],
])("%s needs a rule because of %s", (command, file, text) => {
  expect(createTestProject({ contents: { "compose.yaml": "services: {}\n" } }).evaluate(command).behavior).toBe(
    "allow",
  );
  const { evaluate } = createTestProject({ contents: { [file]: text } });
  expect([evaluate(command).behavior, evaluate("docker ps").behavior]).toEqual(["ask", "allow"]);
});

it("commands that print credentials ask despite a wildcard rule", () => {
  const { evaluate } = createTestProject();
  const secretCommands = [
    "kubectl config view --minify",
    "gh api repos/a/b/secret-scanning/alerts",
    "gh api https://api.github.com/orgs/a/secret%2Dscanning/alerts",
    "gh api /repos/a/b/hooks",
  ];
  const commands = [...secretCommands, "gh api repos/a/b/contents/src/hooks", "gh api repos/a/hooks/issues"];
  const settings = { allow: ["Bash(gh *)", "Bash(kubectl *)"] };
  expect(commands.filter((command) => evaluate(command, settings).reason.code === "secret")).toEqual(secretCommands);
});
