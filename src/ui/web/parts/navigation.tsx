import { Bell, Bot, ChartColumn, Inbox, Moon, ScrollText, ShieldCheck, SquareTerminal, Sun, Undo2 } from "lucide-react";
import { useState } from "react";
import { LANGUAGES } from "../../../text/messages/catalogue.ts";
import { actionMessages } from "../../../text/messages/console-actions.ts";
import { consoleMessages } from "../../../text/messages/console.ts";
import { useConsoleState, useMessages, useModel } from "../hooks.ts";
import { VIEWS } from "../model.ts";
import { getNotificationPermission } from "../notification.ts";
import { Select } from "./fields.tsx";

const ICONS = {
  prompts: Inbox,
  sessions: Bot,
  rules: ScrollText,
  try: SquareTerminal,
  history: ChartColumn,
  checkpoints: Undo2,
};
const LANGUAGE_NAMES = { en: "English", zh: "中文", de: "Deutsch", ja: "日本語", pt: "Português", ru: "Русский" };

export function Navigation() {
  const model = useModel();
  const { view: currentView, prompts } = useConsoleState();
  const translate = useMessages(consoleMessages);
  return (
    <nav>
      {VIEWS.map((view) => {
        const Icon = ICONS[view];
        return (
          <button
            key={view}
            type="button"
            aria-current={view === currentView && "page"}
            onClick={() => model.updateSelections({ view })}
          >
            <Icon />
            <span>{translate(view)}</span>
            {view === "prompts" && prompts.length > 0 && <span className="count">{prompts.length}</span>}
          </button>
        );
      })}
    </nav>
  );
}

export function Preferences() {
  const model = useModel();
  const { language, theme } = useConsoleState();
  const translate = useMessages(consoleMessages);
  const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const oppositeTheme = isDark ? "light" : "dark";
  return (
    <header className="app-header">
      <p className="brand">
        <ShieldCheck />
        permd
      </p>
      <div className="preferences">
        <Select
          label={translate("language")}
          value={language}
          choices={LANGUAGES.map((languageCode) => [languageCode, LANGUAGE_NAMES[languageCode]])}
          onChange={(selectedLanguage) => model.updateSelections({ language: selectedLanguage })}
        />
        <button
          type="button"
          className="icon"
          aria-label={translate(oppositeTheme)}
          title={translate(oppositeTheme)}
          onClick={() => model.updateSelections({ theme: oppositeTheme })}
        >
          {isDark ? <Sun /> : <Moon />}
        </button>
      </div>
    </header>
  );
}

/** Requests the notification permission, which browsers prompt for only after a click. */
export function NotificationButton() {
  const label = useMessages(actionMessages)("notify");
  const [permission, setPermission] = useState(getNotificationPermission);
  if (permission !== "default") return null;
  return (
    <button type="button" className="more" onClick={() => void Notification.requestPermission().then(setPermission)}>
      <Bell />
      {label}
    </button>
  );
}
