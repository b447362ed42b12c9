import { terminalMessages } from "../../text/messages/terminal.ts";
import type { Key } from "./keys.ts";
import type { Line, TextSpan } from "./page.ts";
import type { ScreenContext } from "./screen.ts";

const TAB_STEPS: Partial<Record<Key["name"], number>> = { left: -1, right: 1, tab: 1, "shift-tab": -1 };

/** Returns the tab that `key` switches to, or undefined for any other key. */
export function findAdjacentTab<Tab>(tabs: readonly Tab[], currentTab: Tab, { name }: Key): Tab | undefined {
  const step = TAB_STEPS[name];
  return step === undefined ? undefined : tabs.at((tabs.indexOf(currentTab) + step) % tabs.length);
}

export function renderTabBar({ locale }: ScreenContext, title: string, labels: string[], currentIndex: number): Line {
  const spans: TextSpan[] = [
    { text: `${title}: `, style: "bold" },
    ...labels.map(
      (label, index): TextSpan =>
        index === currentIndex ? { text: `[ ${label} ] `, style: "accent" } : { text: ` ${label}  ` },
    ),
    { text: terminalMessages(locale)("cycleTabs"), style: "dim" },
  ];
  return { spans: spans.map((span) => ({ ...span, wrapsAsUnit: true })) };
}
