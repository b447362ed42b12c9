import { chmodSync, existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { createEventSender, installSharedHook } from "../support/hooks.js";
import { waitUntil } from "../support/permd.js";
import { startTerminal } from "../support/terminal.js";

const READY = "› 1. Yes\n";

async function openHookedWatch(agent, settings) {
  const environment = await installSharedHook(agent, settings);
  const notificationFile = join(environment.root, "notification");
  const notifier = environment.write("../bin/notify-send", `#!/bin/sh\necho "$@" >> ${notificationFile}\n`);
  chmodSync(notifier, 0o755);
  const terminal = startTerminal(environment, ["watch"], { env: { PATH: `${dirname(notifier)}:${process.env.PATH}` } });
  await terminal.waitForText("permd watch");
  return { environment, terminal, notificationFile, sendEvent: createEventSender(environment) };
}

test("rejects an unrelated rule, keeps a draft, and reports a call that ran in the agent's dialog", async () => {
  const { environment, terminal, sendEvent } = await openHookedWatch("claude");
  await sendEvent("PreToolUse", "make one", { tool_use_id: "first" });
  void sendEvent("PermissionRequest", "make one");
  await terminal.waitForText(READY);
  terminal.press("Tab", "C-u", "Enter");
  await terminal.waitForText("Enter a rule");
  terminal.type("Bash(npm *)");
  terminal.press("Enter");
  await terminal.waitForText("Bash(npm *) does not cover this call");
  terminal.press("Escape");
  await terminal.waitForText(READY);
  terminal.type("use pnpm");
  await terminal.waitForText("│ use pnpm");
  terminal.press("Escape");
  await terminal.waitForText(READY);

  void sendEvent("PermissionRequest", "make two", { session_id: "two" });
  await terminal.waitForText(/ · [\da-f]{8} · /, "Prompt 1 of 2");
  terminal.press("Right");
  await terminal.waitForText("$ make two");
  terminal.press("Left");
  await terminal.waitForText("$ make one", READY);
  terminal.press("Tab");
  await terminal.waitForText("│ Bash(npm *)");
  terminal.press("Escape");
  await terminal.waitForText(READY);
  terminal.press("4");
  await terminal.waitForText("│ use pnpm");
  await sendEvent("PostToolUse", "make one", { tool_use_id: "first" });
  await terminal.waitForText("$ make two", "Allowed in the agent's own dialog: Bash(make one)");
  expect((await environment.runInProcess(["log"])).stdout.match(/.*make one.*/g)).toEqual([
    expect.stringMatching(/; ran\]$/),
  ]);
  expect(JSON.parse((await environment.runInProcess(["suggest", "--json"])).stdout).prompts).toBe(2);
});

test("History saves a call's rule, Undo restores a file, and a new prompt captures no keys in either tab", async () => {
  const { environment, terminal, sendEvent } = await openHookedWatch("claude", {
    permissions: { allow: ["Bash(rm *)"] },
  });
  const file = environment.write("notes.txt", "draft\n");
  for (const command of ["ls", "ls", "npm install lodash", "rm notes.txt"]) await sendEvent("PreToolUse", command);
  rmSync(file);
  terminal.press("Right");
  await terminal.waitForText("[ History ]", "Prompts saved: 3", /Allowed: Bash\(ls\) +×2/);
  terminal.type("lodash");
  terminal.press("Enter");
  await terminal.waitForText("$ npm install lodash", "Bash(npm install *)");
  terminal.press("2");
  await terminal.waitForText("Saved in");
  expect(JSON.parse(environment.read(".permd/settings.local.json")).permissions.allow).toEqual(["Bash(npm install *)"]);

  terminal.press("C-u", "Right");
  await terminal.waitForText("[ Undo ]", "› 1. rm notes.txt");
  const reply = sendEvent("PermissionRequest", "make");
  await terminal.waitForText("Prompts waiting: 1");
  terminal.press("Enter", "Down", "Enter");
  await terminal.waitForText("- draft", "› 1. Cancel");
  terminal.press("2");
  await terminal.waitForText("Changes undone: 1");
  expect(environment.read(file)).toBe("draft\n");
  terminal.press("Escape");
  await terminal.waitForText("$ make", READY);
  terminal.press("Escape");
  expect((await reply).behavior).toBe("deny");
});

test("a key press extends a prompt's timeout beyond approverTimeoutMs", async () => {
  const approverTimeoutMs = 29_000;
  const { environment, terminal, sendEvent } = await openHookedWatch("codex", { approverTimeoutMs });
  const client = await environment.connectClient();
  async function getPromptDuration() {
    const [{ createdAt, expiresAt }] = (await client.request("listPending", {})).prompts;
    return Date.parse(expiresAt) - Date.parse(createdAt);
  }
  const reply = sendEvent("PermissionRequest", "make");
  await terminal.waitForText(READY);
  expect(await getPromptDuration()).toBe(approverTimeoutMs);
  terminal.press("PageDown");
  await waitUntil(async () => (await getPromptDuration()) > approverTimeoutMs);
  terminal.press("1");
  expect((await reply).behavior).toBe("allow");
});

test.runIf(process.platform === "linux")(
  "a prompt raises a notification only while the terminal has no focus",
  async () => {
    const { environment, terminal, notificationFile, sendEvent } = await openHookedWatch("claude");
    await sendEvent("PreToolUse", "ls");
    await terminal.waitForText("· Default");
    // A focus report changes nothing on the screen, so a key with a visible effect follows each.
    terminal.type("\x1b[I");
    terminal.press("BTab");
    await terminal.waitForText("· Accept edits");
    void sendEvent("PermissionRequest", "make one");
    await terminal.waitForText(READY);
    terminal.type("\x1b[Ox");
    await terminal.waitForText("│ x");
    void sendEvent("PermissionRequest", { tool_name: "WebFetch", tool_input: { url: "https://example.com/" } });
    await waitUntil(() => existsSync(notificationFile) && environment.read(notificationFile));
    expect(environment.read(notificationFile)).toMatch(/^-- permd: claude in \S+ WebFetch waits for your answer.\n$/);
  },
);
