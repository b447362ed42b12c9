// The view of one prompt: the call, the reason, and the options or an editor for the answer.
import { isDeepStrictEqual } from "node:util";
import type { PromptOption } from "../../../../protocol/decision.ts";
import type { Prompt } from "../../../../protocol/methods/prompts.ts";
import {
  createDecision,
  formatRuleDestination,
  getSuggestedRules,
  type OptionEdits,
  validateEditedRules,
} from "../../../client/views/answers.ts";
import { formatDataLossWarning, formatReasonHeadline, formatSandboxLabel } from "../../../client/views/labels.ts";
import { resolveLanguage } from "../../../text/messages/catalogue.ts";
import { promptMessages } from "../../../text/messages/prompts.ts";
import type { Key } from "../keys.ts";
import { Menu } from "../menu.ts";
import { BLANK_LINE, createLine, type Line, type Page } from "../page.ts";
import { renderKeyHints, type ScreenContext, type View } from "../screen.ts";
import { ScrollState } from "../scroll.ts";
import { TextField } from "../text-field.ts";
import { renderCallLines } from "./call-lines.ts";
import { RuleEditor } from "./rule-editor.ts";

export class PromptView {
  /** True once this view has sent an answer; reset if the request fails. */
  isAnswered = false;
  prompt: Prompt;
  private lines: Line[] = [];
  private readonly scroll = new ScrollState();
  private readonly menu = new Menu(() => this.options);
  /** Replaces the options menu while the user types. */
  private editor: View | undefined;
  /** By option id, so that edits are kept when the user returns to the menu or selects another prompt. */
  private readonly ruleEditors = new Map<string, View>();
  private readonly instructionField = new TextField();
  private readonly context: ScreenContext;

  constructor(context: ScreenContext, prompt: Prompt) {
    this.context = context;
    this.prompt = prompt;
  }

  /** Displays `prompt`, which is about the same call as before. Typed text is kept. */
  showPrompt(prompt: Prompt): void {
    const { context } = this;
    // An open rule editor would save an option that is no longer offered.
    if (!isDeepStrictEqual(prompt.verdict.options, this.options)) {
      if (this.ruleEditors.values().some((editor) => editor === this.editor)) this.editor = undefined;
      this.ruleEditors.clear();
    }
    this.isAnswered &&= prompt.requestId === this.prompt.requestId;
    this.prompt = prompt;
    this.menu.selectIndex(0);
    this.lines = renderCallLines(prompt, [], context);
    void context.model.fetchReplacedFiles(prompt).then((files) => {
      if (files.length === 0 || this.prompt.requestId !== prompt.requestId) return;
      this.lines = renderCallLines(prompt, files, context);
      context.redraw();
    });
  }

  private get options(): PromptOption[] {
    return this.prompt.verdict.options ?? [];
  }

  get isTyping(): boolean {
    return this.editor !== undefined;
  }

  /** `blockedMessage` explains why keys are currently ignored. */
  renderPage(blockedMessage: string | undefined): Page {
    const { context, prompt } = this;
    const canEdit = this.findEditableOption() !== undefined;
    const hasOtherPrompts = context.model.getState().prompts.length > 1;
    const keyHints = renderKeyHints(
      context,
      "select",
      canEdit && "editRule",
      "deny",
      "changeMode",
      hasOtherPrompts && "otherPrompts",
      "quit",
    );
    const sandboxLabel = formatSandboxLabel(prompt.verdict, prompt.call, context.locale);
    const question = createLine(promptMessages(context.locale)("proceed"), "bold");
    return [
      createLine(prompt.call.toolName, "bold"),
      { lines: this.lines, scroll: this.scroll },
      BLANK_LINE,
      ...this.renderReason(),
      ...(sandboxLabel ? [createLine(sandboxLabel, "dim")] : []),
      BLANK_LINE,
      ...(this.editor?.renderPage() ?? [question, this.menu.renderPane(!blockedMessage), BLANK_LINE]),
      ...(blockedMessage ? [createLine(blockedMessage, "warning")] : this.editor ? [] : [keyHints]),
    ];
  }

  /**
   * Scrolls the call, and returns whether `key` is consumed. While an editor is open no key is consumed, because the
   * editor scrolls too.
   */
  handleScrollKey(key: Key): boolean {
    const movesCursor = this.isTyping && (key.name === "home" || key.name === "end");
    return !movesCursor && this.scroll.handleKey(key) && !this.isTyping;
  }

  async handleKey(key: Key): Promise<void> {
    if (this.editor) return key.name === "escape" ? (this.editor = undefined) : this.editor.handleKey(key);
    const denyOption = this.options.find(({ id }) => id === "deny");
    if (key.name === "tab") return this.editRules();
    if (key.name === "escape") return denyOption && this.sendAnswer(denyOption);
    const chosenOption = this.menu.handleKey(key);
    if (chosenOption && chosenOption !== denyOption) return this.sendAnswer(chosenOption);
    const initialText = key.name === "text" && /[\d\s]/.test(key.text) ? "" : key.text;
    if (denyOption && (chosenOption || initialText))
      this.editor = this.createInstructionEditor(denyOption, initialText);
  }

  private renderReason(): Line[] {
    const { locale } = this.context;
    const { verdict } = this.prompt;
    const warning = formatDataLossWarning(verdict, locale);
    if (!warning) return this.renderReasonText();
    const gutter = { text: "! ", style: warning.severity };
    return [
      { ...createLine(warning.headline, warning.severity), gutter },
      { ...createLine(warning.detail), gutter },
      createLine(verdict.reason.message, "dim"),
    ];
  }

  private renderReasonText(): Line[] {
    const { locale } = this.context;
    const { reason } = this.prompt.verdict;
    if (resolveLanguage(locale) === "en") return [createLine(reason.message)];
    return [createLine(formatReasonHeadline(reason, locale)), createLine(reason.message, "dim")];
  }

  private findEditableOption(): PromptOption | undefined {
    return [this.menu.selected, ...this.options].find((option) => option && getSuggestedRules(option).length > 0);
  }

  private async editRules(): Promise<void> {
    const option = this.findEditableOption();
    if (!option) return;
    const { daemon, locale, home, model } = this.context;
    const session = model.getState().sessions.find(({ sessionId }) => sessionId === this.prompt.sessionId);
    this.editor = this.ruleEditors.get(option.id);
    this.editor ??= await RuleEditor.open(this.context, {
      rules: getSuggestedRules(option),
      destination: formatRuleDestination(option, session, locale, home),
      saveRules: async (rules) => {
        await validateEditedRules(daemon, this.prompt, { option, rules, locale });
        await this.sendAnswer(option, { rules });
      },
    });
    this.ruleEditors.set(option.id, this.editor);
  }

  private createInstructionEditor(denyOption: PromptOption, initialText: string): View {
    const field = this.instructionField;
    field.text += initialText;
    const title = createLine(promptMessages(this.context.locale)("instruction"), "bold");
    return {
      renderPage: () => [title, field.renderPane(), renderKeyHints(this.context, "denyWith", "back")],
      handleKey: (key) =>
        key.name === "return" ? this.sendAnswer(denyOption, { instruction: field.text }) : field.handleKey(key),
    };
  }

  private async sendAnswer(option: PromptOption, changes?: OptionEdits): Promise<void> {
    const { sessionId, requestId } = this.prompt;
    this.isAnswered = true;
    try {
      await this.context.daemon.request("applyDecision", {
        sessionId,
        requestId,
        decision: createDecision(option, changes),
      });
    } catch (error) {
      this.isAnswered = false;
      throw error;
    }
  }
}
