// Prompts that arrive through an installed hook.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  openHookedConsole,
  readPermissions,
  showView,
  waitForAgentSession,
  waitUntilConnected,
  waitUntilEnabled,
} from "./support.js";

const getInstructionField = (page) => page.getByRole("textbox", { name: "Tell the agent" });

test("an open mode menu keeps the focus when another session's prompt arrives, and digits work after a click", async () => {
  const { environment, page, sendEvent } = await openHookedConsole();
  await sendEvent("PreToolUse", "ls");
  await waitForAgentSession(page);
  await page.getByRole("button", { name: "Mode: Default" }).click();
  const reply = sendEvent("PermissionRequest", "terraform destroy", { session_id: "two" });
  await waitUntilEnabled(page, "terraform destroy");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  const client = await environment.connectClient();
  const listModes = async () =>
    (await client.request("listSessions", {})).sessions.filter(({ key }) => key).map(({ mode }) => mode);
  await expect.poll(listModes).toEqual(["plan", "default"]);
  expect((await client.request("listPending", {})).prompts).toHaveLength(1);
  const write = { tool_name: "Write", tool_input: { file_path: "a.txt", content: "" } };
  expect((await sendEvent("PreToolUse", write)).behavior).toBe("deny");

  await page.getByRole("heading", { level: 1 }).click();
  await page.keyboard.press("1");
  expect((await reply).behavior).toBe("allow");
  expect(existsSync(join(environment.project, ".permd/settings.local.json"))).toBe(false);
});

test("a new prompt takes no focus from a keyboard-focused button, and digits work in a select", async () => {
  const { page, sendEvent } = await openHookedConsole();
  await sendEvent("PreToolUse", "ls");
  await waitForAgentSession(page);
  await page.getByRole("combobox", { name: "Session" }).press("Shift+Tab");
  const reply = sendEvent("PermissionRequest", "terraform destroy");
  await waitUntilEnabled(page, "terraform destroy");
  for (const key of ["Enter", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await page.getByRole("button", { name: "Mode: Accept edits" }).waitFor();
  await waitUntilEnabled(page, "terraform destroy");
  await page.getByRole("combobox", { name: "Language" }).press("1");
  expect((await reply).behavior).toBe("allow");
});

test("a mode that covers a prompt makes the hook allow it, and a mode that the agent cannot follow is disabled", async () => {
  const { page, sendEvent } = await openHookedConsole();
  const reply = sendEvent("PermissionRequest", { tool_name: "Write", tool_input: { file_path: "a.txt", content: "" } });
  await waitUntilEnabled(page, "a.txt is a new, empty file.");
  await waitForAgentSession(page);
  await page.getByRole("button", { name: "Mode: Default" }).click();
  expect(await page.getByRole("menuitemradio", { name: "Bypass permissions" }).isDisabled()).toBe(true);
  await page.getByRole("menuitemradio", { name: "Accept edits" }).click();
  await page.getByText("Allowed by a changed rule or mode: Write(a.txt)").waitFor();
  expect((await reply).behavior).toBe("allow");
});

test("don't-ask-again rejects an empty or unrelated rule, and the error clears with the next edit", async () => {
  const { environment, page, sendEvent } = await openHookedConsole();
  const reply = sendEvent("PermissionRequest", "npm install lodash");
  await waitUntilEnabled(page, "lodash");
  await page.getByText(`Saved in ${environment.project}/.permd/settings.local.json`).waitFor();
  async function saveRule(rule) {
    await page.getByRole("textbox", { name: "Edit the rule" }).fill(rule);
    await page.getByRole("alert").waitFor({ state: "detached" });
    await page.getByRole("button", { name: "in this project" }).click();
  }
  await saveRule(" ");
  await page.getByRole("alert").getByText("Enter a rule").waitFor();
  await saveRule("Bash(make *)");
  await page.getByRole("alert").getByText("Bash(make *) does not cover this call").waitFor();
  await saveRule("Bash(npm install lodash)");
  expect((await reply).behavior).toBe("allow");
  expect(readPermissions(environment).allow).toEqual(["Bash(npm install lodash)"]);
});

test("a write is compared with the existing file, whose whitespace changes are visible", async () => {
  const { environment, page, sendEvent } = await openHookedConsole();
  const file_path = environment.write("a.txt", "keep\n\tx\nold\n");
  void sendEvent("PermissionRequest", { tool_name: "Write", tool_input: { file_path, content: "keep\n  x\nnew \n" } });
  await waitUntilEnabled(page, "a.txt");
  expect(await page.locator(".diff div").allTextContents()).toEqual([" keep", "-→x", "-old", "+··x", "+new·"]);
});

test("a Codex patch shows the content that it deletes, except a secret file's", async () => {
  const { environment, page, sendEvent } = await openHookedConsole({ agent: "codex" });
  environment.write("old.txt", "one\ntwo\n");
  environment.write(".env", "TOKEN=abc\n");
  const command = "*** Begin Patch\n*** Delete File: old.txt\n*** Delete File: .env\n*** End Patch";
  void sendEvent("PermissionRequest", { tool_name: "apply_patch", tool_input: { command } });
  await waitUntilEnabled(page, "The existing content of .env is secret");
  expect(await page.locator(".diff .removed").allTextContents()).toEqual(["-one", "-two"]);
});

test("prompts stay pending during Claude Code's dialog, keep their drafts, and report their outcome", async () => {
  const { page, sendEvent } = await openHookedConsole();
  await sendEvent("PreToolUse", "make one", { tool_use_id: "first" });
  const firstReply = sendEvent("PermissionRequest", "make one");
  await waitUntilEnabled(page, "make one");
  expect(await page.getByRole("timer").count()).toBe(0);
  await page.keyboard.press("4");
  await page.keyboard.type("wait 1 day");
  const subagent = { agent_id: "a1b2c3", agent_type: "Explore" };
  const secondReply = sendEvent("PermissionRequest", "make two", subagent);
  await page.getByRole("button", { name: /make two.*subagent Explore a1b2c3/ }).click();
  await page.getByRole("button", { name: "Bash(make one)" }).click();
  expect(await getInstructionField(page).inputValue()).toBe("wait 1 day");

  await sendEvent("PostToolUse", "make one", { tool_use_id: "first" });
  await page.getByText("Allowed in the agent's own dialog: Bash(make one)").waitFor();
  expect((await firstReply).behavior).toBe("pass");
  void sendEvent("PermissionRequest", "make three");
  await page.getByRole("button", { name: "Bash(make three)" }).waitFor();
  await sendEvent("Stop");
  await page.getByText("Withdrawn by the agent: Bash(make three)").waitFor();
  await getInstructionField(page).fill("no");
  await waitUntilEnabled(page, "make two");
  await page.keyboard.press("Enter");
  expect((await secondReply).behavior).toBe("deny");

  await showView(page, "History");
  await page.getByRole("img", { name: "Allowed: 1, Unanswered: 0, Denied: 2" }).waitFor();
  await page.getByText("allowed in the agent · ran").waitFor();
  await page.getByRole("combobox", { name: "Verdict" }).selectOption("deny");
  await page.getByRole("img", { name: "Allowed: 0, Unanswered: 0, Denied: 2" }).waitFor();
  await page.getByText("refused or interrupted in the agent · did not run").waitFor();
  await page.getByText("you refused it").waitFor();
});

test("the call that restarts the daemon reaches the open page", async () => {
  const { environment, page, sendEvent } = await openHookedConsole();
  await environment.run(["stop"]);
  await page.getByText("The daemon has stopped").waitFor();
  const reply = sendEvent("PermissionRequest", "make");
  await waitUntilEnabled(page, "make");
  await page.keyboard.press("1");
  expect((await reply).behavior).toBe("allow");
});

test("the page says that Gemini CLI shows ordinary prompts only in its terminal", async () => {
  const { page, sendEvent } = await openHookedConsole({ agent: "gemini" });
  const reply = await sendEvent("BeforeTool", { tool_name: "run_shell_command", tool_input: { command: "make" } });
  expect(reply.behavior).toBe("pass");
  await page.getByText("Its ordinary prompts stay in its terminal").waitFor();
});

test("a prompt in a hidden tab raises a notification", async () => {
  const { page, sendEvent } = await openHookedConsole();
  await page.addInitScript(() => {
    Object.defineProperty(document, "hidden", { value: true });
    window.Notification = class extends EventTarget {
      static permission = "granted";
      constructor(title, { body }) {
        super();
        window.notificationText = `${title}: ${body}`;
      }
    };
  });
  await page.reload();
  await waitUntilConnected(page);
  void sendEvent("PermissionRequest", "make");
  await expect.poll(() => page.evaluate(() => window.notificationText)).toMatch(/^claude in .*: Bash\(make\)$/);
});

test("on a phone, controls are 44 px high and the answers to a long call are visible", async () => {
  const { page, sendEvent } = await openHookedConsole({ viewport: { width: 360, height: 640 } });
  void sendEvent("PermissionRequest", `make a${"\n".repeat(60)}make b`);
  await waitUntilEnabled(page, "make b");
  for (const control of await page.locator("button, select, textarea").all())
    expect((await control.boundingBox()).height).toBeGreaterThanOrEqual(44);
  const [options, main] = [await page.locator(".options").boundingBox(), await page.locator("main").boundingBox()];
  expect(options.y + options.height).toBeLessThanOrEqual(main.y + main.height);
});
