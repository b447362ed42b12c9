// The main view of `permd permissions`: four tabs, from which the dialogs open.
import type { Update } from "../../../../protocol/decision.ts";
import type { SessionInfo } from "../../../../protocol/sessions.ts";
import { formatOriginLabel, shortenPath } from "../../../client/views/labels.ts";
import { INTERNAL_AGENT_NAME } from "../../../client/views/sessions.ts";
import { actionMessages } from "../../../text/messages/console-actions.ts";
import { directoryMessages } from "../../../text/messages/directories.ts";
import { permissionMessages } from "../../../text/messages/permissions.ts";
import { terminalMessages } from "../../../text/messages/terminal.ts";
import { applyUpdates } from "../../daemon-connection.ts";
import { DialogHost } from "../dialog-host.ts";
import type { Key } from "../keys.ts";
import { Menu, type MenuItem } from "../menu.ts";
import { BLANK_LINE, createLine, createOptionalLine, type Line, type Page } from "../page.ts";
import { renderKeyHints, type ScreenContext } from "../screen.ts";
import { findAdjacentTab, renderTabBar } from "../tabs.ts";
import { TextField } from "../text-field.ts";
import { AddDirectoryDialog } from "./add-directory.ts";
import { AddRuleDialog } from "./add-rule.ts";
import type { DialogContext } from "./dialog.ts";
import { listTabEntries, type Tab, type TabEntry } from "./entries.ts";
import { createRemoveDialog } from "./remove.ts";
import { createTrustDialog } from "./trust.ts";

const TABS: readonly Tab[] = ["allow", "ask", "deny", "workspace"];
const MAX_WARNINGS_SHOWN = 2;

export class PermissionsView extends DialogHost {
  private tab: Tab = "allow";
  private readonly searchField = new TextField();
  private items: (MenuItem | TabEntry)[] = [];
  private readonly menu = new Menu(() => this.items);
  /** The id of the item that the open dialog refers to. The dialog closes when the item is no longer listed. */
  private dialogItemId: string | undefined;
  private readonly context: ScreenContext;
  private readonly getSessionId: () => string;

  constructor(context: ScreenContext, getSessionId: () => string) {
    super();
    this.context = context;
    this.getSessionId = getSessionId;
    context.model.subscribe(() => this.handleModelChange());
    this.refreshItems();
  }

  protected renderOwnPage(): Page {
    const { context, session, tab, searchField } = this;
    if (!session) return [this.renderTabBar()];
    const translate = permissionMessages(context.locale);
    const translateDirectory = directoryMessages(context.locale);
    const cwdLine: Line = {
      gutter: { text: "  -  " },
      spans: [
        { text: `${shortenPath(session.cwd, context)}  ` },
        { text: `(${translateDirectory("original")})`, style: "dim", wrapsAsUnit: true },
      ],
    };
    return [
      this.renderTabBar(),
      createLine(this.formatSessionLabel(session), "dim"),
      BLANK_LINE,
      createLine(tab === "workspace" ? translateDirectory("about") : translate(`about.${tab}`)),
      ...this.renderWarnings(session),
      searchField.renderPane(translate("search")),
      ...(tab === "workspace" ? [cwdLine] : []),
      this.menu.renderPane(),
      ...createOptionalLine(searchField.text && this.items.length === 1 ? translate("noMatch") : undefined, "dim"),
      ...this.renderFooter(renderKeyHints(context, "navigate", "select", "search", "cancel")),
    ];
  }

  protected handleOwnKey(key: Key): void {
    if (key.name === "return") return this.openDialog();
    if (key.name === "escape" && this.searchField.text === "") return this.context.quit();
    if (this.menu.moveSelection(key)) return;
    const adjacentTab = findAdjacentTab(TABS, this.tab, key);
    if (adjacentTab) this.tab = adjacentTab;
    else if (key.name === "escape") this.searchField.text = "";
    else this.searchField.handleKey(key);
    this.refreshItems();
    this.menu.selectIndex(this.searchField.text && this.items.length > 1 ? 1 : 0);
  }

  private get session(): SessionInfo | undefined {
    return this.context.model.getState().sessions.find(({ sessionId }) => sessionId === this.getSessionId());
  }

  private handleModelChange(): void {
    this.refreshItems();
    if (this.dialogItemId !== undefined && !this.items.some(({ id }) => id === this.dialogItemId)) this.closeDialog("");
  }

  private refreshItems(): void {
    const { locale } = this.context;
    const label = this.tab === "workspace" ? directoryMessages(locale)("add") : permissionMessages(locale)("addRule");
    const query = this.searchField.text.trim().toLowerCase();
    const entries = this.session ? listTabEntries(this.tab, this.session, this.context) : [];
    const matchingEntries = entries.filter((entry) => `${entry.label} ${entry.detail}`.toLowerCase().includes(query));
    const waitingGrants = this.session?.trust.waiting ?? [];
    const offersTrust = waitingGrants.length > 0 && !query && (this.tab === "allow" || this.tab === "workspace");
    // The id includes the grants, so that the dialog closes if they change while the user reviews them.
    const trustItems = offersTrust
      ? [{ id: JSON.stringify(waitingGrants), label: `${actionMessages(locale)("trust")}…` }]
      : [];
    this.items = [{ id: "add", label }, ...trustItems, ...matchingEntries];
  }

  private openDialog(): void {
    const { session, tab } = this;
    const { selected } = this.menu;
    if (!session || !selected) return;
    const context: DialogContext = {
      ...this.context,
      session,
      saveUpdates: (...updates) => this.saveUpdates(updates, session),
      close: (notice) => this.closeDialog(notice),
    };
    if (selected.id !== "add") this.dialogItemId = selected.id;
    if ("removal" in selected) {
      this.dialog = createRemoveDialog(context, tab, selected, () => this.items.some(({ id }) => id === selected.id));
    } else if (selected.id !== "add") {
      this.dialog = createTrustDialog(context);
    } else {
      this.dialog = tab === "workspace" ? new AddDirectoryDialog(context) : new AddRuleDialog(context, tab);
    }
  }

  private async saveUpdates(updates: Update[], initialSession: SessionInfo): Promise<void> {
    // The session may have closed since the dialog opened. Any other session in its directory saves to the same files.
    const isForSession = updates.some(({ destination }) => destination === "session");
    const sessionId = isForSession ? initialSession.sessionId : this.getSessionId();
    await applyUpdates(this.context.daemon, { ...initialSession, sessionId }, updates);
    await this.context.model.refresh();
  }

  /** If `notice` is defined, even as an empty string, the search and the selection are reset. */
  private closeDialog(notice: string | undefined): void {
    this.dialog = undefined;
    this.dialogItemId = undefined;
    this.notice = notice;
    if (notice === undefined) return;
    this.searchField.text = "";
    this.refreshItems();
    // Select the "add" item, so that an extra Enter does not start deleting the next rule.
    this.menu.selectIndex(0);
  }

  private renderTabBar(): Line {
    const translate = permissionMessages(this.context.locale);
    const labels = TABS.map((tab) => translate(tab));
    return renderTabBar(this.context, translate("title"), labels, TABS.indexOf(this.tab));
  }

  private formatSessionLabel(session: SessionInfo): string {
    const { locale, home } = this.context;
    return session.agent === INTERNAL_AGENT_NAME
      ? shortenPath(session.project, { home })
      : formatOriginLabel(session, locale, home);
  }

  /** Shows the `untrusted` warning only on the workspace tab; the rule tabs mark the affected rules individually. */
  private renderWarnings({ warnings }: SessionInfo): Line[] {
    const relevantWarnings = warnings.filter(({ code }) => code !== "untrusted" || this.tab === "workspace");
    const hiddenCount = relevantWarnings.length - MAX_WARNINGS_SHOWN;
    const overflowMessage =
      hiddenCount > 0 ? terminalMessages(this.context.locale)("moreWarnings", { count: hiddenCount }) : undefined;
    return [
      ...relevantWarnings.slice(0, MAX_WARNINGS_SHOWN).map(({ message }) => createLine(message, "warning")),
      ...createOptionalLine(overflowMessage, "warning"),
    ];
  }
}
