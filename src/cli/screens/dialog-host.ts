import type { Key } from "./keys.ts";
import { BLANK_LINE, createOptionalLine, type Line, type Page } from "./page.ts";
import type { View } from "./screen.ts";

/** A view that renders `dialog` while it is open, and then shows `notice` until the next key press. */
export abstract class DialogHost implements View {
  protected dialog: View | undefined;
  protected notice: string | undefined;

  renderPage(): Page {
    return this.dialog?.renderPage() ?? this.renderOwnPage();
  }

  async handleKey(key: Key): Promise<void> {
    if (this.dialog) return this.dialog.handleKey(key);
    this.notice = undefined;
    this.handleOwnKey(key);
  }

  protected renderFooter(keyHints: Line): Line[] {
    return [BLANK_LINE, ...createOptionalLine(this.notice, "added"), keyHints];
  }

  protected abstract renderOwnPage(): Page;
  protected abstract handleOwnKey(key: Key): void;
}
