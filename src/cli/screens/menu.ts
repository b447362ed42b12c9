import type { Key } from "./keys.ts";
import type { Line, Pane } from "./page.ts";
import { ScrollState } from "./scroll.ts";
import { getDisplayWidth } from "./wrap.ts";

/** Details are aligned in a column. Labels wider than this do not count toward its position. */
const MAX_ALIGNED_LABEL_WIDTH = 34;

export interface MenuItem {
  id: string;
  label: string;
  detail?: string | undefined;
}

/** A numbered list. The same item remains selected when other items are added or removed. */
export class Menu<Item extends MenuItem> {
  private selectedId: string | undefined;
  private selectedIndex = 0;
  private readonly scroll = new ScrollState();
  private readonly getItems: () => readonly Item[];

  constructor(getItems: () => readonly Item[]) {
    this.getItems = getItems;
  }

  get selected(): Item | undefined {
    return this.resolveSelection(this.getItems());
  }

  selectIndex(index: number): void {
    this.selectedIndex = index;
    this.selectedId = this.getItems()[index]?.id;
  }

  selectId(id: string): void {
    this.selectedId = id;
  }

  /** Moves the selection. Returns whether the key is a navigation key. */
  moveSelection({ name }: Key): boolean {
    const items = this.getItems();
    this.resolveSelection(items);
    const [index, lastIndex] = [this.selectedIndex, items.length - 1];
    const targetIndexByKey: Partial<Record<Key["name"], number>> = {
      up: index > 0 ? index - 1 : lastIndex,
      down: index < lastIndex ? index + 1 : 0,
      pageup: Math.max(0, index - this.scroll.height),
      pagedown: Math.min(lastIndex, index + this.scroll.height),
      home: 0,
      end: lastIndex,
    };
    const targetIndex = targetIndexByKey[name];
    if (targetIndex !== undefined) this.selectIndex(Math.max(0, targetIndex));
    return targetIndex !== undefined;
  }

  /** Returns the item chosen with Enter or its number. Other keys may move the selection. */
  handleKey(key: Key): Item | undefined {
    if (key.name === "return") return this.selected;
    const index = key.name === "text" ? Number(key.text) - 1 : -1;
    const numberedItem = this.getItems()[index];
    if (numberedItem) this.selectIndex(index);
    else this.moveSelection(key);
    return numberedItem;
  }

  renderPane(isActive = true): Pane {
    const items = this.getItems();
    const selected = this.resolveSelection(items);
    const digitCount = String(items.length).length;
    const labelColumnWidth = items.reduce((maxWidth, { label, detail }) => {
      const width = detail ? getDisplayWidth(label) : 0;
      return width <= MAX_ALIGNED_LABEL_WIDTH ? Math.max(maxWidth, width) : maxWidth;
    }, 0);
    const lines = items.map((item, index): Line => {
      const isSelected = isActive && item === selected;
      const style = isSelected ? "accent" : isActive ? undefined : "dim";
      return {
        gutter: { text: `${isSelected ? "›" : " "} ${String(index + 1).padStart(digitCount)}. `, style },
        spans: [
          { text: item.label, style },
          { text: item.detail ? " ".repeat(2 + Math.max(0, labelColumnWidth - getDisplayWidth(item.label))) : "" },
          { text: item.detail ?? "", style: "dim", wrapsAsUnit: true },
        ],
      };
    });
    return { lines, scroll: this.scroll, focus: this.selectedIndex };
  }

  private resolveSelection(items: readonly Item[]): Item | undefined {
    const foundIndex = items.findIndex(({ id }) => id === this.selectedId);
    this.selectedIndex = foundIndex >= 0 ? foundIndex : Math.max(0, Math.min(this.selectedIndex, items.length - 1));
    this.selectedId = items[this.selectedIndex]?.id;
    return items[this.selectedIndex];
  }
}
