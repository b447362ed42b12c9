// The approver screen: shows one prompt at a time, or the session list if none is pending. History and Undo are tabs.
// Invariants: a key acts only on the displayed prompt, and only if `KeyGuard` accepts it; a prompt remains displayed
// until it is settled or the user switches to another; a prompt never replaces the History or Undo tab.
import { isDeepStrictEqual } from "node:util";
import type { Prompt } from "../../../../protocol/methods/prompts.ts";
import { DraftStore } from "../../../client/views/drafts.ts";
import {
  formatApprovalLimit,
  formatOriginLabel,
  formatPromptOrigin,
  formatSettledLabel,
  getShortId,
  listApprovalLimits,
} from "../../../client/views/labels.ts";
import type { SettledPrompt } from "../../../client/views/live.ts";
import { filterAgentSessions } from "../../../client/views/sessions.ts";
import { consoleMessages } from "../../../text/messages/console.ts";
import { modeMessages } from "../../../text/messages/modes.ts";
import { promptMessages } from "../../../text/messages/prompts.ts";
import { terminalMessages } from "../../../text/messages/terminal.ts";
import type { Key } from "../keys.ts";
import { Menu, type MenuItem } from "../menu.ts";
import { BLANK_LINE, createLine, createOptionalLine, type Line, type Page } from "../page.ts";
import { renderKeyHints, type ScreenContext, type View } from "../screen.ts";
import { findAdjacentTab, renderTabBar } from "../tabs.ts";
import { showDesktopNotification } from "./desktop-notification.ts";
import { HistoryView } from "./history.ts";
import { KeyGuard } from "./key-guard.ts";
import { cycleMode } from "./modes.ts";
import { PromptView } from "./prompt.ts";
import { UndoView } from "./undo.ts";

const BELL = "\x07";
const TABS = ["prompts", "history", "checkpoints"] as const;
type Tab = (typeof TABS)[number];

export class WatchView implements View {
  private promptView: PromptView | undefined;
  private modeDialog: { sessionId: string; view: View } | undefined;
  /** Undefined on the `prompts` tab. */
  private openTab: { name: Tab; view: View } | undefined;
  /** The newest settled prompt as of the last time that none was pending. The heading shows only later outcomes. */
  private settledPromptAtIdle: SettledPrompt | undefined;
  private readonly promptViews = new DraftStore<PromptView>();
  private readonly guard: KeyGuard;
  private readonly sessionMenu = new Menu(() => this.listSessionItems());
  private readonly context: ScreenContext;

  constructor(context: ScreenContext) {
    this.context = context;
    this.guard = new KeyGuard(() => context.redraw());
    context.model.subscribe(() => this.handleModelChange());
    context.daemon.on("promptAdded", (prompt) => this.notifyUser(prompt));
    this.handleModelChange();
  }

  renderPage(): Page {
    if (this.modeDialog) return this.modeDialog.view.renderPage();
    if (this.openTab) return this.renderOpenTab(this.openTab.view);
    if (!this.promptView) return this.renderIdlePage();
    const { state } = this.guard;
    const blockedMessage = state === "open" ? undefined : terminalMessages(this.context.locale)(state);
    return [...this.renderHeading(this.promptView.prompt), BLANK_LINE, ...this.promptView.renderPage(blockedMessage)];
  }

  async handleKey(key: Key): Promise<void> {
    const { promptView, modeDialog, openTab } = this;
    if (openTab) return this.handleTabKey(openTab, key);
    if (promptView) this.context.model.holdPrompt(promptView.prompt);
    if (modeDialog) return modeDialog.view.handleKey(key);
    if (!promptView) return this.handleIdleKey(key);
    if (promptView.handleScrollKey(key)) return;
    if (!promptView.isTyping && (key.name === "left" || key.name === "right"))
      return this.showAdjacentPrompt(promptView.prompt, key);
    if (!this.guard.acceptKey(key)) return;
    return key.name === "shift-tab" ? this.cycleMode(promptView.prompt.sessionId) : promptView.handleKey(key);
  }

  private get state() {
    return this.context.model.getState();
  }

  private handleModelChange(): void {
    const { promptView, modeDialog, state } = this;
    if (modeDialog && !state.sessions.some(({ sessionId }) => sessionId === modeDialog.sessionId)) {
      this.guard.handlePromptRemoved();
      this.closeModeDialog();
    }
    if (state.prompts.length === 0) this.settledPromptAtIdle = state.settledPrompts[0];
    const updatedPrompt = state.prompts.find(({ requestId }) => requestId === promptView?.prompt.requestId);
    if (updatedPrompt && promptView && isDeepStrictEqual(updatedPrompt.verdict, promptView.prompt.verdict)) {
      promptView.prompt = updatedPrompt;
      return;
    }
    if (promptView?.isAnswered) this.promptViews.deleteDraft(promptView.prompt);
    else if (promptView && !this.openTab) this.guard.handlePromptRemoved();
    if (!promptView && state.prompts.length > 0) process.stdout.write(BELL);
    this.showPrompt(updatedPrompt ?? state.prompts[0]);
  }

  private notifyUser(prompt: Prompt): void {
    const { locale, home, hasFocus } = this.context;
    if (hasFocus()) return;
    const body = promptMessages(locale)("waiting", { tool: prompt.call.toolName });
    showDesktopNotification(formatPromptOrigin(prompt, this.state.sessions, locale, home), body);
  }

  private showPrompt(prompt: Prompt | undefined): void {
    if (!prompt) return (this.promptView = undefined);
    this.promptView = this.promptViews.getDraft(prompt) ?? new PromptView(this.context, prompt);
    this.promptViews.setDraft(prompt, this.promptView);
    this.promptView.showPrompt(prompt);
    this.guard.handlePromptShown();
    // If Shift+Tab resolves this prompt, the next Shift+Tab must target the same session.
    if (!this.openTab) this.sessionMenu.selectId(prompt.sessionId);
  }

  private showAdjacentPrompt(currentPrompt: Prompt, { name }: Key): void {
    const { prompts } = this.state;
    if (prompts.length > 1)
      this.showPrompt(prompts.at((prompts.indexOf(currentPrompt) + (name === "left" ? -1 : 1)) % prompts.length));
  }

  private async handleIdleKey(key: Key): Promise<void> {
    const { selected } = this.sessionMenu;
    if (key.name === "shift-tab") return selected && this.cycleMode(selected.id);
    const adjacentTab = findAdjacentTab(TABS, "prompts", key);
    if (adjacentTab) return this.showTab(adjacentTab);
    if (!this.sessionMenu.moveSelection(key)) this.guard.recordIdleKey();
  }

  private async handleTabKey({ name, view }: { name: Tab; view: View }, key: Key): Promise<void> {
    const nextTab = key.name === "escape" ? "prompts" : findAdjacentTab(TABS, name, key);
    return nextTab && !view.isModal ? this.showTab(nextTab) : view.handleKey(key);
  }

  /** Undo acts on the project of the selected session, or else on the current directory. */
  private async showTab(name: Tab): Promise<void> {
    const { context } = this;
    if (name === "prompts") {
      this.openTab = undefined;
      return this.promptView && this.guard.handlePromptShown();
    }
    const session = this.state.sessions.find(({ sessionId }) => sessionId === this.sessionMenu.selected?.id);
    const directory = session?.project ?? process.cwd();
    this.openTab = {
      name,
      view: await (name === "history" ? HistoryView.open(context) : UndoView.open(context, directory)),
    };
  }

  private renderTabBar(): Line {
    const translate = consoleMessages(this.context.locale);
    const labels = TABS.map((tab) => translate(tab));
    return renderTabBar(this.context, "permd watch", labels, TABS.indexOf(this.openTab?.name ?? "prompts"));
  }

  private renderOpenTab(view: View): Page {
    const count = this.state.prompts.length;
    const message = count > 0 ? terminalMessages(this.context.locale)("waitingPrompts", { count }) : undefined;
    return [this.renderTabBar(), ...createOptionalLine(message, "warning"), BLANK_LINE, ...view.renderPage()];
  }

  private cycleMode(sessionId: string): Promise<void> {
    return cycleMode(this.context, sessionId, (view) => {
      if (view) this.modeDialog = { sessionId, view };
      else if (this.modeDialog) this.closeModeDialog();
    });
  }

  private closeModeDialog(): void {
    this.modeDialog = undefined;
    if (this.promptView) this.guard.handlePromptShown();
  }

  private renderHeading(prompt: Prompt): Line[] {
    const { locale, home } = this.context;
    const { prompts, sessions } = this.state;
    const session = sessions.find(({ sessionId }) => sessionId === prompt.sessionId);
    const { mode } = session ?? prompt;
    const translateMode = modeMessages(locale);
    const position = promptMessages(locale)("position", { index: prompts.indexOf(prompt) + 1, count: prompts.length });
    const details = [`${translateMode("mode")}: ${translateMode(mode)}`, ...(prompts.length > 1 ? [position] : [])];
    const hasNewOutcome = this.state.settledPrompts[0] !== this.settledPromptAtIdle;
    const spans = details.map((detail) => ({ text: ` · ${detail}`, style: "dim" as const, wrapsAsUnit: true }));
    return [
      { spans: [{ text: formatPromptOrigin(prompt, sessions, locale, home), style: "accent" }, ...spans] },
      ...createOptionalLine(formatApprovalLimit(session, locale), "dim"),
      ...(hasNewOutcome || this.guard.state === "held" ? this.renderOutcomes().slice(0, 1) : []),
    ];
  }

  private renderIdlePage(): Page {
    const translate = promptMessages(this.context.locale);
    const hasSessions = this.sessionMenu.selected !== undefined;
    return [
      this.renderTabBar(),
      BLANK_LINE,
      createLine(translate("noPrompts")),
      ...this.renderOutcomes(),
      ...listApprovalLimits(this.state.sessions, this.context.locale).map((text) => createLine(text, "warning")),
      BLANK_LINE,
      ...(hasSessions
        ? [createLine(translate("sessions"), "bold"), this.sessionMenu.renderPane()]
        : [createLine(translate("noSessions"), "dim")]),
      BLANK_LINE,
      renderKeyHints(this.context, hasSessions && "navigate", hasSessions && "changeMode", "quit"),
    ];
  }

  private renderOutcomes(): Line[] {
    return this.state.settledPrompts.map((settled) =>
      createLine(formatSettledLabel(settled, this.context.locale), "dim"),
    );
  }

  private listSessionItems(): MenuItem[] {
    const { locale, home } = this.context;
    return filterAgentSessions(this.state.sessions).map((session) => ({
      id: session.sessionId,
      label: `${formatOriginLabel(session, locale, home)} · ${modeMessages(locale)(session.mode)}`,
      detail: getShortId(session.sessionId),
    }));
  }
}
