// The profile and its mounts, in process.
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { mergeSandboxSettings } from "../../src/policy/sandbox/settings.ts";
import { formatWrapper, mentionsWrapper, unwrapCommand } from "../../src/policy/sandbox/wrapper.ts";
import { createMountPlan, findMount } from "../../src/sandbox/mount-plan.ts";
import { buildSeatbeltCommandLine } from "../../src/sandbox/platform.ts";
import { createProfile, scanWithCache } from "../../src/sandbox/session-sandbox.ts";
import { parseSettings } from "../../src/settings/parse.ts";
import { createTestProject } from "../support/engine.js";

const FILES = [
  ".env",
  "src/a.key",
  "src/deep/a.txt",
  "Data/b.txt",
  "data set/[id]/a.txt",
  "node_modules/x/a.txt",
  ".git/config",
  "../home/docs/a.txt",
  "../home/docs/deep/b.txt",
  "../home/.npm/a.txt",
];

async function createPlan(snapshot, kind, variables = {}) {
  const profile = createProfile(snapshot, { kind, variables, privatePaths: [], temporaryDirectories: [] });
  const plan = createMountPlan(profile, await scanWithCache(profile), { privateMounts: [], isOwnChannel: () => false });
  const mounts = new Map(plan.mounts.map((mount) => [mount.path, mount]));
  return { plan, getMountedAccess: (path) => findMount(mounts, path)?.access ?? plan.defaultAccess };
}

test("no profile grants a path that the engine denies", async () => {
  const { project, createSnapshot, evaluate } = createTestProject({ files: FILES, links: { link: "src/deep" } });
  const segment = fc.constantFrom(
    "*",
    "**",
    "src",
    "deep",
    "data",
    "data set",
    "docs",
    "link",
    "node_modules",
    ".npm",
    "a.*",
    "*.txt",
    "{src,docs}",
    ".env",
  );
  const pattern = fc
    .tuple(
      fc.constantFrom("", "/", "./", "~/", "../", `/${project}/`),
      fc.array(segment, { minLength: 1, maxLength: 3 }),
    )
    .map(([anchor, segments]) => anchor + segments.join("/"))
    // Leading wildcards would make the scan list this machine's top-level directories.
    .filter((text) => !/^(?:\/\*|[*/]+$)/.test(text));
  const rules = fc.array(
    fc.tuple(fc.constantFrom("Read", "Edit", "Write"), pattern).map(([tool, text]) => `${tool}(${text})`),
    { maxLength: 3 },
  );
  let denialCount = 0;
  const checkProfile = async (allow, deny, kind) => {
    const { getMountedAccess } = await createPlan(createSnapshot({ allow, deny }), kind);
    // One snapshot parses the rules once.
    const { layers } = createSnapshot({ allow, deny });
    for (const file_path of FILES.map((file) => join(project, file))) {
      const isDenied = (toolName) => evaluate({ toolName, input: { file_path } }, { layers }).behavior === "deny";
      const access = getMountedAccess(file_path);
      const [isReadDenied, isWriteDenied] = [isDenied("Read"), isDenied("Write")];
      if (isReadDenied) expect(access, `Read ${file_path}`).toBe("none");
      if (isWriteDenied) expect(access, `Write ${file_path}`).not.toBe("write");
      denialCount += Number(isReadDenied || isWriteDenied);
    }
  };
  await fc.assert(fc.asyncProperty(rules, rules, fc.constantFrom("confined", "git", "deny-only"), checkProfile), {
    seed: 1,
    numRuns: 80,
  });
  expect(denialCount).toBeGreaterThan(30);
});

test.each([
  [{ deny: ["Edit"] }, "a.txt", "read"],
  [{ deny: ["Read"] }, "a.txt", "none"],
  [{ allow: ["Read(.env)"] }, ".env", "write"],
  [{ allow: ["Read(*)"] }, ".env", "none"],
  [{ allow: ["Edit(/.git/config)"] }, ".git/config", "read"],
  [{ allow: ["Read(~/docs/*)"] }, "../home/docs/a.txt", "read"],
  [{ allow: ["Read(~/docs/*)"] }, "../home/docs/deep/b.txt", "none"],
  [{ allow: ["Edit(~/docs/**)"] }, "../home/docs/deep/b.txt", "write"],
  [{}, "../home/.npm/a.txt", "overlay"],
])("with %j, the confined access to %s is %s", async (rules, path, expected) => {
  const { project, createSnapshot } = createTestProject({ files: FILES });
  expect((await createPlan(createSnapshot(rules), "confined")).getMountedAccess(join(project, path))).toBe(expected);
});

test("PATH exposes a toolchain's prefix, but neither home nor another project", async () => {
  const files = [
    "bin/tool",
    "lib/",
    "notes",
    "sdk-1/bin/tool",
    "sdk-1/lib/x",
    "app/bin/tool",
    "app/lib/x",
    "app/.git/",
  ];
  const { home, createSnapshot } = createTestProject({ files: files.map((file) => `../home/${file}`) });
  const PATH = [home, `${home}/bin`, `${home}/sdk-1/bin`, `${home}/app/bin`].join(":");
  const { getMountedAccess } = await createPlan(createSnapshot(), "confined", { PATH });
  const readableFiles = files.filter((file) => getMountedAccess(`${home}/${file}`) !== "none");
  expect(readableFiles).toEqual(["bin/tool", "sdk-1/bin/tool", "sdk-1/lib/x", "app/bin/tool"]);
});

test.runIf(existsSync("/bin/bash"))("the Seatbelt profile names the writable and the hidden paths", async () => {
  const { project, createSnapshot } = createTestProject({ files: [".env"] });
  const { plan } = await createPlan(createSnapshot(), "confined");
  const [, , text] = await buildSeatbeltCommandLine(plan, ["true"], {
    kind: "confined",
    cwd: project,
    network: {},
    proxy: { port: 1234 },
  });
  expect(text).toContain("(deny default");
  expect(text).toMatch(new RegExp(String.raw`\(allow file-write\*\s[^;]*?\(subpath "${project}"\)`));
  expect(text).toMatch(new RegExp(String.raw`\(deny file-read\*\s[^;]*?\(subpath "${project}/.env"\)`));
  expect(text).toContain("localhost:1234");
});

test("a wrapper's command is recovered only from its exact text", async () => {
  const checkRoundTrip = (command) => {
    const wrapper = formatWrapper({ runtimeDirectory: "/tmp/permd-sandbox-abc", ticket: "0f", command });
    expect([unwrapCommand(wrapper), unwrapCommand(`${wrapper}; echo 'x'`), mentionsWrapper(wrapper)]).toEqual([
      command,
      undefined,
      true,
    ]);
  };
  await fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom("'", "\\", "\n", " cd ", ";", "}", "a") }), checkRoundTrip),
    { seed: 1 },
  );
});

test("a policy that requires the sandbox admits only its own excluded commands", () => {
  const user = { isPolicy: false, sandbox: { enabled: true, excludedCommands: ["Bash(a)"] } };
  const mergeWithPolicy = (enabled) =>
    mergeSandboxSettings([{ isPolicy: true, sandbox: { enabled, excludedCommands: ["Bash(b)"] } }, user]);
  expect([true, undefined, false].map(mergeWithPolicy)).toEqual([
    { isEnforcedByPolicy: true, excludedCommands: ["Bash(b)"] },
    { isEnforcedByPolicy: false, excludedCommands: ["Bash(b)", "Bash(a)"] },
    undefined,
  ]);
});

test.each([
  ["/h/.permd/settings.json", "user", { enabled: true, excludedCommands: ["Bash(a *)"] }, ["bad-value"]],
  ["/p/.permd/settings.json", "project", undefined, ["ignored-key"]],
  ["/h/.claude/settings.json", "user", undefined, []],
])("the sandbox key in %s (%s)", (file, scope, expected, warningCodes) => {
  const { global, warnings } = parseSettings(
    file,
    scope,
    '{"sandbox":{"enabled":true,"excludedCommands":["Bash(a *)","docker"]}}',
  );
  expect([global.sandbox, warnings.map(({ code }) => code)]).toEqual([expected, warningCodes]);
});
