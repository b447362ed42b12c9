import { promptMessages } from "../../text/messages/prompts.ts";
import { Menu } from "./menu.ts";
import { BLANK_LINE, createLine, createOptionalLine, type Line } from "./page.ts";
import { renderKeyHints, type ScreenContext, type View } from "./screen.ts";
import { ScrollState } from "./scroll.ts";

interface ConfirmationOptions {
  title: string;
  /** Scrollable details. */
  lines: readonly Line[];
  warning?: string | undefined;
  /** If undefined, the dialog only shows `lines`. */
  action?: { label: string; run: () => Promise<void> } | undefined;
  onCancel: () => void;
}

/** A dialog whose default selection cancels, so that a repeated Enter changes nothing. */
export function createConfirmation(context: ScreenContext, options: ConfirmationOptions): View {
  const { title, lines, warning, action, onCancel } = options;
  const cancelItem = { id: "cancel", label: promptMessages(context.locale)("cancel") };
  const menu = new Menu(() => [cancelItem, ...(action ? [{ id: "confirm", label: action.label }] : [])]);
  const scroll = new ScrollState();
  return {
    renderPage: () => [
      createLine(title, "accent"),
      BLANK_LINE,
      { lines, scroll },
      BLANK_LINE,
      ...createOptionalLine(warning, "warning"),
      ...(action ? [menu.renderPane(), BLANK_LINE] : []),
      renderKeyHints(context, action !== undefined && "confirm", "back"),
    ],
    async handleKey(key) {
      if (scroll.handleKey(key)) return;
      const choice = key.name === "escape" ? cancelItem : menu.handleKey(key);
      if (choice === cancelItem) onCancel();
      else if (choice) await action?.run();
    },
  };
}
