// Lists a tab's rules or directories, each with the update that deletes it.
import type { Behavior, Source, Update } from "../../../../protocol/decision.ts";
import type { SessionInfo } from "../../../../protocol/sessions.ts";
import { shortenPath } from "../../../client/views/labels.ts";
import { createRuleRemoval, listUnloadedRules } from "../../../client/views/rules.ts";
import { directoryMessages } from "../../../text/messages/directories.ts";
import { permissionMessages } from "../../../text/messages/permissions.ts";
import { scopeMessages } from "../../../text/messages/scopes.ts";
import type { MenuItem } from "../menu.ts";
import type { ScreenContext } from "../screen.ts";

export type Tab = Behavior | "workspace";

export interface TabEntry extends MenuItem {
  source: Source;
  description?: string;
  removal: Update;
}

export function listTabEntries(tab: Tab, session: SessionInfo, context: ScreenContext): TabEntry[] {
  const { model, locale, home } = context;
  const { rules, lintFindings } = model.getState();
  const entries: Omit<TabEntry, "id">[] =
    tab === "workspace"
      ? session.directories.map(({ path, written, source }) => ({
          label: shortenPath(path, { home }),
          detail: formatEntryDetail(source, undefined, context),
          source,
          removal: { type: "removeDirectories", directories: [written], destination: source.scope },
        }))
      : [...listUnloadedRules(lintFindings, rules).map((rule) => ({ ...rule, status: "malformed" as const })), ...rules]
          .filter(({ behavior }) => behavior === tab)
          .map(({ rule, source, status, description }) => ({
            label: rule,
            detail: formatEntryDetail(
              source,
              status === "active" ? undefined : permissionMessages(locale)(status),
              context,
            ),
            source,
            description,
            removal: createRuleRemoval({ rule, behavior: tab, source }),
          }));
  // The id excludes the line number, which changes with every edit above it. It includes the number of duplicates, so
  // that deleting a duplicate invalidates the id.
  const groups = Map.groupBy(entries, ({ source, label }) => [source.scope, source.file, label].join("\0"));
  return [...groups].flatMap(([key, group]) =>
    group.map((entry, index) => ({ ...entry, id: `${key}\0${index}/${group.length}` })),
  );
}

/** Returns the localized texts of the dialog that deletes an entry of `tab`. */
export function getRemovalMessages(tab: Tab, { label: item }: TabEntry, locale: string | undefined) {
  const [translate, translateDirectory] = [permissionMessages(locale), directoryMessages(locale)];
  return tab === "workspace"
    ? {
        title: translateDirectory("removeTitle"),
        question: translateDirectory("confirmRemove"),
        successNotice: translateDirectory("removed", { item }),
      }
    : {
        title: translate(`delete.${tab}`),
        question: translate("confirmDelete"),
        successNotice: translate("deleted", { item }),
      };
}

function formatEntryDetail({ scope }: Source, status: string | undefined, { locale }: ScreenContext): string {
  return `[${scopeMessages(locale)(scope)}${status ? `; ${status}` : ""}]`;
}
