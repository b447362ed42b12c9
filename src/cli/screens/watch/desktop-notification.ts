// Invariant: `title` and `body` contain no tool input, because other users can read a program's arguments.
import { execFile } from "node:child_process";
import { escapeControlCharacters } from "../../../text/escape-control.ts";

const MIN_INTERVAL_MS = 3000;
const APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";

let lastNotificationTime = Number.NEGATIVE_INFINITY;

/** Uses the desktop's notifier. Over SSH, or if that fails, asks the terminal with OSC 9. */
export function showDesktopNotification(title: string, body: string): void {
  if (performance.now() - lastNotificationTime < MIN_INTERVAL_MS) return;
  lastNotificationTime = performance.now();
  // `notify-send` renders markup.
  const texts = [`permd: ${title}`, body].map((text) => escapeControlCharacters(text).replace(/[<>&]/g, " "));
  const notifyTerminal = () => process.stdout.write(`\x1b]9;${texts.join(": ")}\x07`);
  if (process.env.SSH_CONNECTION) return void notifyTerminal();
  const [program, options] =
    process.platform === "darwin" ? ["/usr/bin/osascript", ["-e", APPLESCRIPT]] : ["notify-send", ["--"]];
  execFile(program, [...options, ...texts], { timeout: 5000 }, (error) => error && notifyTerminal()).unref();
}
