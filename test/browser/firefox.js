// The console's main flow in a stock Firefox (FIREFOX, or `firefox-esr` on PATH). Playwright needs its own patched
// build, so this uses Puppeteer, over WebDriver BiDi.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { launch } from "puppeteer-core";
import { expect, onTestFinished, test } from "vitest";
import { startConsole } from "../support/console.js";
import { createEventSender, installHook } from "../support/hooks.js";
import { findExecutable } from "./executable.js";

async function openFirefoxConsole(environment) {
  const browser = await launch({
    browser: "firefox",
    executablePath: findExecutable("FIREFOX", "firefox-esr"),
    env: { PATH: process.env.PATH, HOME: environment.root, LANG: "en_US.UTF-8" },
    extraPrefsFirefox: { "network.dns.disabled": true },
    defaultViewport: { width: 1280, height: 800 },
    timeout: 120_000,
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const pageErrors = [];
  page.on("pageerror", (error) => pageErrors.push(error.message));
  await page.goto((await startConsole(environment)).address);
  await page.waitForSelector(".connection.connected");
  return { page, pageErrors };
}

test("prompts, modes, rules, Try, History and Undo work in Firefox", async () => {
  const environment = await installHook("claude", { permissions: { allow: ["Bash(rm *)"] } });
  const sendEvent = createEventSender(environment);
  const { page, pageErrors } = await openFirefoxConsole(environment);
  const locateText = (selector, text) => page.locator(`${selector}::-p-text(${JSON.stringify(text)})`);
  const waitForText = (text) => locateText("main ", text).wait();
  const showView = (name) => locateText("nav ", name).click();
  const readPermissions = () => JSON.parse(environment.read(".permd/settings.local.json")).permissions;
  async function pressKeys(...keys) {
    for (const key of keys) await page.keyboard.press(key);
  }
  async function waitForPrompt(text) {
    await locateText(".prompt ", text).wait();
    await page.waitForSelector(".options [aria-disabled=false]");
  }
  const takeScreenshot = (name) =>
    process.env.SCREENSHOTS && page.screenshot({ path: join(process.env.SCREENSHOTS, `firefox-${name}.png`) });

  // A digit answers, and saves the rule.
  const firstReply = sendEvent("PermissionRequest", "ls && npm install lodash");
  await waitForPrompt("lodash");
  await takeScreenshot("prompt");
  await pressKeys("2");
  expect((await firstReply).behavior).toBe("allow");
  expect(readPermissions().allow).toEqual(["Bash(npm install *)"]);

  // A write shows its diff, and is denied with an instruction.
  const file_path = environment.write("notes.txt", "draft\n");
  const write = { tool_name: "Write", tool_input: { file_path, content: "final\n" } };
  const secondReply = sendEvent("PermissionRequest", write);
  await waitForPrompt("draft");
  await page.locator(".options .deny").click();
  await page.keyboard.type("keep 1 draft\n");
  expect(await secondReply).toEqual({ behavior: "deny", reason: expect.stringContaining("keep 1 draft") });

  // An open mode menu keeps the focus when a prompt arrives.
  await page.locator(".mode > button").click();
  const thirdReply = sendEvent("PermissionRequest", "terraform destroy");
  await waitForPrompt("terraform destroy");
  await pressKeys("ArrowDown", "Enter");
  await page.waitForSelector(".mode > button.acceptEdits");
  expect((await sendEvent("PreToolUse", write)).behavior).toBe("allow");
  await waitForPrompt("terraform destroy");
  await page.locator(".instruction button").click();
  expect((await thirdReply).behavior).toBe("deny");

  // A rule is added, survives a reload of the view, and is explained in Try.
  await showView("Rules");
  await page.locator("main textarea").fill("Bash(make *)");
  await pressKeys("Enter");
  await locateText(".rows ", "Bash(make *)").wait();
  await page.reload();
  await locateText(".rows ", "Bash(make *)").wait();
  await takeScreenshot("rules");
  await showView("Try");
  await page.locator(".try-form textarea").fill("make all");
  await waitForText("This would run without a prompt.");

  await showView("History");
  await waitForText("you refused it");
  await takeScreenshot("history");

  expect((await sendEvent("PreToolUse", "rm notes.txt")).behavior).toBe("allow");
  rmSync(file_path);
  await showView("Undo");
  await waitForText("rm notes.txt");
  await locateText("main ", "rm notes.txt").click();
  await locateText("main ", "Undo all").click();
  await page.locator("dialog .danger").click();
  await waitForText("Changes undone: 1");
  expect(environment.read("notes.txt")).toBe("draft\n");
  expect(pageErrors).toEqual([]);
});
