// Draws laid-out blocks with Ink.
import { WriteStream } from "node:tty";
import { type InspectColor, isDeepStrictEqual, styleText } from "node:util";
import { Box, type Instance, render, Text, useCursor } from "ink";
import { type Block, getCursorPosition, type Viewport } from "./layout.ts";
import type { Style, TextSpan } from "./page.ts";
import type { Row } from "./wrap.ts";

const STYLES: Record<Style, { modifiers?: InspectColor[]; color?: InspectColor }> = {
  bold: { modifiers: ["bold"] },
  dim: { modifiers: ["dim"] },
  accent: { color: "cyan", modifiers: ["bold"] },
  marked: { color: "yellow", modifiers: ["bold", "underline"] },
  added: { color: "green" },
  removed: { color: "red" },
  warning: { color: "yellow" },
  error: { color: "red", modifiers: ["bold"] },
  escaped: { modifiers: ["inverse"] },
};
const CLEAR_SCREEN = "\x1b[H\x1b[2J";
const BOX_PROPS = { borderStyle: "round", paddingX: 1 } as const;

function formatSpan({ text, style }: TextSpan, hasColor: boolean): string {
  const { modifiers = [], color } = style ? STYLES[style] : {};
  return styleText(hasColor && color ? [...modifiers, color] : modifiers, text, { validateStream: false });
}

/** A block is one text node, because Ink's time grows with the number of nodes. Empty text would have no height. */
function Frame({ blocks, viewport }: { blocks: Block[]; viewport: Viewport }) {
  useCursor().setCursorPosition(getCursorPosition(blocks));
  const formatRow = (row: Row) => row.map((span) => formatSpan(span, viewport.hasColor)).join("") || " ";
  return (
    <Box flexDirection="column">
      {blocks.map(({ rows, isBoxed }, index) => (
        <Box key={index} {...(isBoxed && BOX_PROPS)}>
          <Text>{rows.map(formatRow).join("\n")}</Text>
        </Box>
      ))}
    </Box>
  );
}

export class Canvas {
  /**
   * A separate stream that emits no resize events: after the terminal shrinks, Ink would otherwise clear the user's
   * scrollback.
   */
  private readonly stdout = new WriteStream(process.stdout.fd);
  private ink: Instance | undefined;
  private lastProps: Parameters<typeof Frame>[0] | undefined;

  draw(blocks: Block[], viewport: Viewport): void {
    const { stdout } = this;
    const props = { blocks, viewport };
    if (this.ink && isDeepStrictEqual(props, this.lastProps)) return;
    this.lastProps = props;
    const frame = <Frame {...props} />;
    if (this.ink && stdout.columns === viewport.width && stdout.rows === viewport.height + 1)
      return this.ink.rerender(frame);
    this.close();
    // Add one row, because Ink leaves the cursor on a separate row below the frame.
    Object.assign(stdout, { columns: viewport.width, rows: viewport.height + 1 }).write(CLEAR_SCREEN);
    // By default, Ink draws only the last frame if `CI` is set.
    this.ink = render(frame, { stdout, interactive: true, patchConsole: false, exitOnCtrlC: false });
  }

  close(): void {
    this.ink?.unmount();
    this.ink = undefined;
  }
}
