import type { DaemonChannel, LiveModel } from "../../client/views/live.ts";
import { terminalMessages } from "../../text/messages/terminal.ts";
import type { Key } from "./keys.ts";
import type { Line, Page } from "./page.ts";

/** A whole screen, or a dialog within one. */
export interface View {
  /** True while this view needs Esc and the arrow keys, which its parent would otherwise handle. */
  readonly isModal?: boolean;
  renderPage(): Page;
  /** Keys are handled serially: the next call waits for the returned promise. */
  handleKey(key: Key): void | Promise<void>;
}

/** The dependencies of a view. */
export interface ScreenContext {
  daemon: DaemonChannel;
  model: LiveModel;
  locale: string | undefined;
  home: string;
  /** Call only after a change that was not caused by a key press or a model update. */
  redraw(): void;
  /** False if the terminal does not report its focus. */
  hasFocus: () => boolean;
  quit: () => void;
}

export type KeyHint = Parameters<ReturnType<typeof terminalMessages>>[0];

/** Renders the line that lists the available keys. `false` entries in `names` are skipped. */
export function renderKeyHints({ locale }: ScreenContext, ...names: (KeyHint | false)[]): Line {
  const translate = terminalMessages(locale);
  const texts = names.filter((name) => name !== false).map((name) => translate(name));
  const hintTexts = texts.map((text, index) => (index < texts.length - 1 ? `${text} · ` : text));
  return { spans: hintTexts.map((text) => ({ text, style: "dim", wrapsAsUnit: true })) };
}
