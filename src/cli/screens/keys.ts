// Decodes key presses with Node's decoder. Ink's decoder does not distinguish Delete from Backspace, or a pasted
// newline from Enter.
import { createInterface, emitKeypressEvents, type Key as Keypress } from "node:readline";
import { PassThrough } from "node:stream";

const KEY_NAMES = [
  "up",
  "down",
  "left",
  "right",
  "home",
  "end",
  "pageup",
  "pagedown",
  "return",
  "escape",
  "tab",
  "backspace",
  "delete",
] as const;

export interface Key {
  name:
    | (typeof KEY_NAMES)[number]
    | "shift-tab"
    | "interrupt"
    | "delete-word"
    | "delete-before"
    | "delete-after"
    | "text"
    | "paste";
  /** What was typed or pasted. */
  text: string;
}

const CONTROL_KEY_BINDINGS = new Map<string | undefined, Key["name"]>([
  ["a", "home"],
  ["c", "interrupt"],
  ["e", "end"],
  ["k", "delete-after"],
  ["n", "down"],
  ["p", "up"],
  ["u", "delete-before"],
  ["w", "delete-word"],
]);
const FOCUS_REPORTS = new Map<string | undefined, boolean>([
  ["\x1b[I", true],
  ["\x1b[O", false],
]);
/** Time to wait after Esc for the rest of an escape sequence. Node's default of 500 ms is a noticeable delay. */
const ESCAPE_TIMEOUT_MS = 50;

export function listenForKeys(
  input: NodeJS.ReadStream,
  listener: (key: Key) => void,
  onFocusChange: (hasFocus: boolean) => void,
): void {
  let pasteBuffer: string | undefined;
  // Use a separate stream, because an earlier readline prompt leaves its decoder attached to `input`.
  const keyStream = input.pipe(new PassThrough());
  emitKeypressEvents(keyStream, createInterface({ input: new PassThrough(), escapeCodeTimeout: ESCAPE_TIMEOUT_MS }));
  keyStream.on("keypress", (_, keypress: Keypress) => {
    const key = decodeKeypress(keypress);
    const hasFocus = FOCUS_REPORTS.get(keypress.sequence);
    if (hasFocus !== undefined) onFocusChange(hasFocus);
    else if (keypress.name === "paste-start") pasteBuffer ??= "";
    else if (keypress.name === "paste-end" && pasteBuffer !== undefined) {
      listener({ name: "paste", text: pasteBuffer.replace(/\r\n?/g, "\n").replace(/\n$/, "") });
      pasteBuffer = undefined;
    } else if (pasteBuffer !== undefined && key?.name !== "interrupt") pasteBuffer += keypress.sequence ?? "";
    else if (key) listener(key);
  });
}

function decodeKeypress({ name, sequence = "", ctrl, meta, shift }: Keypress): Key | undefined {
  const nameWithoutControl = name === "tab" && shift ? "shift-tab" : KEY_NAMES.find((candidate) => candidate === name);
  const keyName = ctrl ? CONTROL_KEY_BINDINGS.get(name) : nameWithoutControl;
  if (keyName) return { name: keyName, text: "" };
  return ctrl || meta || /\p{Cc}/u.test(sequence) ? undefined : { name: "text", text: sequence };
}
