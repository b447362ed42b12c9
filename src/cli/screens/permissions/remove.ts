import { shortenPath } from "../../../client/views/labels.ts";
import { getReadOnlyReason } from "../../../client/views/sessions.ts";
import { permissionMessages } from "../../../text/messages/permissions.ts";
import { promptMessages } from "../../../text/messages/prompts.ts";
import { scopeMessages } from "../../../text/messages/scopes.ts";
import { Menu } from "../menu.ts";
import { BLANK_LINE, createIndentedLine, createLine } from "../page.ts";
import { renderKeyHints, type View } from "../screen.ts";
import { ScrollState } from "../scroll.ts";
import type { DialogContext } from "./dialog.ts";
import { createEditDialog } from "./edit-rule.ts";
import { getRemovalMessages, type Tab, type TabEntry } from "./entries.ts";

/** Shows a rule or directory in full, and asks before deleting it. A rule can be edited instead. */
export function createRemoveDialog(context: DialogContext, tab: Tab, entry: TabEntry, isListed: () => boolean): View {
  const { locale, home, session } = context;
  const { label, description, source } = entry;
  const { title, question, successNotice } = getRemovalMessages(tab, entry, locale);
  const file = source.file && shortenPath(source.file, { home }) + (source.line ? `:${source.line}` : "");
  const details = [description, scopeMessages(locale)(`from.${source.scope}`), file];
  const lines = [
    { ...createIndentedLine(label, "bold"), isCode: true },
    ...details.flatMap((detail) => (detail ? createIndentedLine(detail, "dim") : [])),
  ];
  const scroll = new ScrollState();
  const choices = tab === "workspace" ? (["yes", "no"] as const) : (["yes", "no", "editRule"] as const);
  let editDialog: View | undefined;
  const menu = new Menu(() => choices.map((id) => ({ id, label: promptMessages(locale)(id) })));
  const readOnlyReason = getReadOnlyReason(source, session);
  const translate = permissionMessages(locale);
  return {
    renderPage: () =>
      editDialog?.renderPage() ??
      (readOnlyReason
        ? [
            { lines, scroll },
            BLANK_LINE,
            createLine(translate(readOnlyReason), "warning"),
            BLANK_LINE,
            renderKeyHints(context, "back"),
          ]
        : [
            createLine(title, "error"),
            BLANK_LINE,
            { lines, scroll },
            BLANK_LINE,
            createLine(question),
            BLANK_LINE,
            menu.renderPane(),
            BLANK_LINE,
            renderKeyHints(context, "confirm", "cancel"),
          ]),
    async handleKey(key) {
      if (editDialog) return editDialog.handleKey(key);
      if (scroll.handleKey(key)) return;
      const choice = key.name === "escape" ? "no" : menu.handleKey(key)?.id;
      if (!choice) return;
      if (choice === "no" || readOnlyReason) return context.close();
      if (choice === "editRule" && tab !== "workspace")
        return void (editDialog = await createEditDialog(context, { rule: label, behavior: tab, source }));
      await context.saveUpdates(entry.removal);
      // An entry inherited from the parent session looks like the subagent's own, but is still listed after removal.
      context.close(isListed() ? translate("inherited") : successNotice);
    },
  };
}
