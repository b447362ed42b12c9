// The History tab of `permd watch`: the latest calls, each with its final outcome.
import type { LoggedDecision } from "../../../../protocol/methods/log.ts";
import { getFinalBehavior } from "../../../../protocol/wire/final-behavior.ts";
import { formatCallSummary } from "../../../client/views/call.ts";
import {
  countSavedPrompts,
  formatCallDetails,
  groupRepeatedCalls,
  listSavableRules,
} from "../../../client/views/history.ts";
import { shortenPath } from "../../../client/views/labels.ts";
import { saveLocalAllowRules } from "../../../client/views/rules.ts";
import { resolveLanguage } from "../../../text/messages/catalogue.ts";
import { actionMessages } from "../../../text/messages/console-actions.ts";
import { historyMessages } from "../../../text/messages/history.ts";
import { permissionMessages } from "../../../text/messages/permissions.ts";
import { scopeMessages } from "../../../text/messages/scopes.ts";
import { createConfirmation } from "../confirmation.ts";
import { DialogHost } from "../dialog-host.ts";
import type { Key } from "../keys.ts";
import { Menu, type MenuItem } from "../menu.ts";
import { createLine, createOptionalLine, type Page } from "../page.ts";
import { renderKeyHints, type ScreenContext, type View } from "../screen.ts";
import { TextField } from "../text-field.ts";
import { renderCallLines } from "./call-lines.ts";

const MAX_CALLS = 1000;

type CallItem = MenuItem & { decision: LoggedDecision };

export class HistoryView extends DialogHost {
  private readonly items: CallItem[];
  private readonly summary: string;
  private readonly searchField = new TextField();
  private readonly menu = new Menu(() => this.listMatchingItems());
  private readonly context: ScreenContext;

  static async open(context: ScreenContext): Promise<View> {
    const { entries } = await context.daemon.request("readLog", { limit: MAX_CALLS });
    return new HistoryView(
      context,
      entries.filter((entry) => entry.event === "decision"),
    );
  }

  private constructor(context: ScreenContext, decisions: LoggedDecision[]) {
    super();
    const { locale, home } = context;
    const translate = historyMessages(locale);
    this.context = context;
    const savedLabel = translate("saved", { count: countSavedPrompts(decisions) });
    this.summary = `${translate("latest", { count: decisions.length })} · ${savedLabel}`;
    this.items = groupRepeatedCalls(decisions).map(({ key, latest, count }) => ({
      id: key,
      label: `${translate(getFinalBehavior(latest))}: ${formatCallSummary(latest.call, latest.project)}`,
      detail: (count > 1 ? `×${count} · ` : "") + formatCallDetails(latest, locale, home),
      decision: latest,
    }));
  }

  get isModal(): boolean {
    return this.dialog !== undefined || this.searchField.text !== "";
  }

  protected renderOwnPage(): Page {
    const { context } = this;
    return [
      createLine(this.summary, "dim"),
      this.searchField.renderPane(permissionMessages(context.locale)("search")),
      this.menu.selected ? this.menu.renderPane() : createLine(historyMessages(context.locale)("none"), "dim"),
      ...this.renderFooter(renderKeyHints(context, "navigate", "select", "search", "back")),
    ];
  }

  protected handleOwnKey(key: Key): void {
    const { selected } = this.menu;
    if (key.name === "return") return void (this.dialog = selected && this.createCallDialog(selected));
    if (this.menu.moveSelection(key)) return;
    if (key.name === "escape") this.searchField.text = "";
    else this.searchField.handleKey(key);
    this.menu.selectIndex(0);
  }

  private listMatchingItems(): CallItem[] {
    const words = this.searchField.text.toLowerCase().split(/\s+/);
    return this.items.filter(({ label, detail }) => {
      const text = `${label} ${detail}`.toLowerCase();
      return words.every((word) => text.includes(word));
    });
  }

  private createCallDialog({ label, detail, decision }: CallItem): View {
    const { context } = this;
    const { locale, home } = context;
    const { call, project, reason, answer, altered, time } = decision;
    const rules = listSavableRules(decision);
    const saveRules = async () => {
      const file = shortenPath(await saveLocalAllowRules(context.daemon, project, rules), { home });
      [this.dialog, this.notice] = [undefined, scopeMessages(locale)("savedIn", { file })];
    };
    const saveLabel = actionMessages(locale)("saveRule", { project: shortenPath(project, { home }) });
    return createConfirmation(context, {
      title: label,
      lines: [
        createLine(`${new Date(time).toLocaleString(resolveLanguage(locale))} · ${detail}`, "dim"),
        ...renderCallLines({ call, project, cwd: project, verdict: { reason, findings: [] } }, [], context),
        createLine(reason.message),
        ...createOptionalLine(answer?.decision?.message),
        ...createOptionalLine(altered ? historyMessages(locale)("altered") : undefined, "dim"),
      ],
      action: rules.length > 0 ? { label: `${saveLabel}: ${rules.join(", ")}`, run: saveRules } : undefined,
      onCancel: () => (this.dialog = undefined),
    });
  }
}
