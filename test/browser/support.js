// Drives the console in Chromium: the executable in the CHROMIUM environment variable, or `chromium` on PATH.
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { startConsole } from "../support/console.js";
import { createEventSender, installHook } from "../support/hooks.js";
import { createTestEnvironment } from "../support/permd.js";
import { findExecutable } from "./executable.js";

const LOOPBACK_ONLY_FLAG = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";

let browser;

beforeAll(async () => {
  const executablePath = findExecutable("CHROMIUM", "chromium");
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", LOOPBACK_ONLY_FLAG] });
});
afterAll(() => browser?.close());

export async function createPage(options) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, locale: "en-US", ...options });
  onTestFinished(() => context.close());
  return context.newPage();
}

/** Opens a connected console. The test fails if the page throws, or violates its content security policy. */
export async function openConsole({
  environment = createTestEnvironment(),
  cwd = environment.project,
  ...options
} = {}) {
  const ui = await startConsole(environment, ["--no-open"], { cwd });
  const page = await createPage(options);
  const pageErrors = [];
  page.on("pageerror", (error) => pageErrors.push(error.message));
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && pageErrors.push(message.text()));
  onTestFinished(() => expect(pageErrors).toEqual([]));
  await page.goto(ui.address);
  await waitUntilConnected(page);
  return { environment, ui, page };
}

export const waitUntilConnected = (page) => page.locator(".connection.connected").waitFor();

/** Waits until the bottom bar lists an agent's session, which loads independently of its prompts. */
export const waitForAgentSession = (page) =>
  page.getByRole("combobox", { name: "Session" }).getByText("claude in").waitFor({ state: "attached" });

export const showView = (page, name) => page.getByRole("navigation").getByRole("button", { name }).click();

/** Waits until the prompt containing `text` is displayed and its options are enabled. */
export const waitUntilEnabled = (page, text) =>
  page.locator(".prompt", { hasText: text }).locator(".options [aria-disabled=false]").first().waitFor();

/** Opens the console with the hook of `agent` installed. `sendEvent` runs the hook with a Claude-style payload. */
export async function openHookedConsole({ agent = "claude", settings, ...options } = {}) {
  // Except for Claude Code, the default approver timeout is too short for a slow machine.
  const defaultSettings = agent === "claude" ? {} : { approverTimeoutMs: 60_000 };
  const environment = await installHook(agent, { ...defaultSettings, ...settings });
  const fixture = await openConsole({ environment, ...options });
  return { ...fixture, sendEvent: createEventSender(environment) };
}

export const readPermissions = (environment, path = ".permd/settings.local.json") =>
  JSON.parse(environment.read(path)).permissions;

export const confirmDialog = (page, name) => page.getByRole("alertdialog").getByRole("button", { name }).click();
