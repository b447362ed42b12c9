// The views that edit a project: Rules, Try, History and Undo.
import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { confirmDialog, openHookedConsole, readPermissions, showView, waitUntilConnected } from "./support.js";

const getRuleList = (page) => page.getByRole("list", { name: "Rules", exact: true });

test("deleting one of two equal deny rules keeps the other, and a rule is edited or a malformed one removed", async () => {
  const deny = ["Bash(dd:*)", "Bash(dd *)", "WebFetch", "WebFetch"];
  const settings = { permissions: { deny, allow: ["Bash(make"] } };
  const { environment, page, sendEvent } = await openHookedConsole({ settings });
  const readUserPermissions = () => readPermissions(environment, "../home/.permd/settings.json");
  await showView(page, "Rules");
  for (const rule of ["Bash(dd *)", "WebFetch", "Bash(make"]) {
    const buttons = page.getByRole("button", { name: `Delete: ${rule}`, exact: true });
    await buttons.last().click();
    await page.getByRole("alertdialog").getByText("~/.permd/settings.json").waitFor();
    await confirmDialog(page, "Delete");
    await expect.poll(() => buttons.count()).toBe(rule === "WebFetch" ? 1 : 0);
  }
  expect(readUserPermissions()).toEqual({ deny: ["Bash(dd:*)", "WebFetch"], allow: [] });
  expect((await sendEvent("PreToolUse", "dd if=a")).behavior).toBe("deny");

  await getRuleList(page).getByRole("button", { name: "Edit: Bash(dd:*)" }).click();
  await page.getByRole("textbox", { name: "Edit the rule" }).fill("Bash(dd *)");
  await page.keyboard.press("Enter");
  await expect.poll(() => readUserPermissions().deny).toEqual(["WebFetch", "Bash(dd *)"]);
});

test("the selected project persists across another agent's call, a reload and the end of its session", async () => {
  const { environment, page, sendEvent } = await openHookedConsole();
  const blog = join(environment.home, "blog");
  environment.write(join(blog, ".git/HEAD"), "ref: refs/heads/main\n");
  async function addRule(rule) {
    await page.getByRole("textbox", { name: "Add allow permission rule" }).fill(rule);
    await page.keyboard.press("Enter");
    await getRuleList(page).getByText(rule, { exact: true }).waitFor();
  }
  await showView(page, "Rules");
  await page.getByText(`Saved in ${environment.project}/.permd/settings.local.json`).waitFor();
  await showView(page, "Prompts");
  await sendEvent("PreToolUse", "ls", { cwd: blog });
  await showView(page, "Rules");
  await addRule("Bash(make shop)");
  expect(readPermissions(environment).allow).toEqual(["Bash(make shop)"]);
  expect(existsSync(join(blog, ".permd"))).toBe(false);

  await page.getByRole("combobox", { name: "Session" }).selectOption({ index: 0 });
  await page.reload();
  await waitUntilConnected(page);
  await page.getByText("Saved in ~/blog/.permd/settings.local.json").waitFor();
  await sendEvent("SessionEnd");
  await page.getByText("Preview of ~/blog").waitFor({ state: "attached" });
  await addRule("Bash(make blog)");
  expect(readPermissions(environment, join(blog, ".permd/settings.local.json")).allow).toEqual(["Bash(make blog)"]);
});

test("Try infers the tool for a path or a URL, ignores Enter, and saves the suggested rule", async () => {
  const { environment, page } = await openHookedConsole({ settings: { permissions: { deny: ["Read(notes.txt)"] } } });
  await showView(page, "Try");
  const field = page.getByRole("textbox");
  await field.fill("notes.txt");
  await field.press("Enter");
  await page.getByRole("article", { name: "Read" }).getByText("This would be refused.").waitFor();
  expect(await field.inputValue()).toBe("notes.txt");
  await field.fill("https://example.com/docs\n");
  await page.getByRole("article", { name: "WebFetch" }).getByRole("button", { name: "Save for" }).click();
  await page.getByText("This would run without a prompt.").waitFor();
  expect(readPermissions(environment).allow).toEqual(["WebFetch(domain:example.com)"]);
});

test("a project's grants are reviewed and trusted", async () => {
  const { environment, page, sendEvent } = await openHookedConsole();
  environment.write(".permd/settings.json", { permissions: { allow: ["Bash(make *)"] } });
  await showView(page, "Rules");
  await page.locator(".trust").getByText("Bash(make *)").waitFor();
  await page.getByRole("button", { name: "Trust this project" }).click();
  await confirmDialog(page, "Trust this project");
  await page.locator(".trust").waitFor({ state: "detached" });
  expect((await sendEvent("PreToolUse", "make all")).behavior).toBe("allow");
});

test("History groups repeats, filters by project, counts saved prompts and saves a row's rule", async () => {
  const { environment, page, sendEvent } = await openHookedConsole();
  const blog = join(environment.home, "blog");
  environment.write(join(blog, ".git/HEAD"), "ref: refs/heads/main\n");
  for (const command of ["ls", "ls"]) await sendEvent("PreToolUse", command);
  await sendEvent("PreToolUse", "npm install lodash", { cwd: blog, session_id: "two" });
  await showView(page, "History");
  await page.getByText("Prompts saved: 2").waitFor();
  expect(await page.locator(".log summary code").allTextContents()).toEqual(["Bash(npm install lodash)", "Bash(ls)×2"]);
  await page.getByRole("combobox", { name: "Project" }).selectOption({ label: "~/blog" });
  await page.getByText("Prompts saved: 0").waitFor();
  await page.locator(".log summary").click();
  await page.getByRole("button", { name: "Save for ~/blog" }).click();
  await page.getByText("Saved in ~/blog/.permd/settings.local.json").waitFor();
  expect(readPermissions(environment, join(blog, ".permd/settings.local.json")).allow).toEqual(["Bash(npm install *)"]);
});

test("Undo shows what a command changed, and restores it", async () => {
  const { environment, page, sendEvent } = await openHookedConsole({
    settings: { permissions: { allow: ["Bash(rm *)"] } },
  });
  execFileSync("git", ["init", "-q"], { cwd: environment.project, env: environment.env });
  const file = environment.write("notes.txt", "draft\n");
  await showView(page, "Undo");
  await page.getByText("has no checkpoints yet").waitFor();
  expect((await sendEvent("PreToolUse", "rm notes.txt")).behavior).toBe("allow");
  rmSync(file);
  await page.getByText("rm notes.txt").click();
  await page.getByText("notes.txt", { exact: true }).click();
  await page.locator(".diff .removed", { hasText: "draft" }).waitFor();
  await page.getByRole("button", { name: "Undo all" }).click();
  await confirmDialog(page, "Undo all");
  await page.getByText("Changes undone: 1").waitFor();
  expect(environment.read("notes.txt")).toBe("draft\n");
});

test("a session shows its sandbox status and the calls that the sandbox blocked", async () => {
  const { environment, page, sendEvent } = await openHookedConsole();
  await sendEvent("PreToolUse", "ls");
  await showView(page, "Sessions");
  await page.getByText("Sandbox: off.").waitFor();
  environment.writeUserSettings({ sandbox: { enabled: true } });
  await page.getByText("no command of this session used it").waitFor();
  const client = await environment.connectClient();
  const { sessionId } = (await client.request("listSessions", {})).sessions.find(({ key }) => key);
  const outsideFile = environment.write("../home/diary.txt", "text");
  const { command } = await client.request("wrapCommand", { sessionId, command: `cat ${outsideFile}` });
  await environment.spawnProgram("/bin/sh", ["-c", command]).done;
  await page.getByText("Commands in the last 24 hours: 1").waitFor();
  await page
    .locator(".sandbox code", { hasText: /^Read\(.*diary.txt\)$/ })
    .first()
    .waitFor();
});
