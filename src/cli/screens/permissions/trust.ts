import { formatGrantKind, shortenPath } from "../../../client/views/labels.ts";
import { actionMessages } from "../../../text/messages/console-actions.ts";
import { createConfirmation } from "../confirmation.ts";
import type { Line } from "../page.ts";
import type { View } from "../screen.ts";
import type { DialogContext } from "./dialog.ts";

/** Lists the allow rules, directories and mode that need trust, and asks before trusting the project. */
export function createTrustDialog(context: DialogContext): View {
  const { locale, home, daemon, model } = context;
  const { project, trust } = context.session;
  const translate = actionMessages(locale);
  const values = { project: shortenPath(project, { home }) };
  const lines = trust.waiting.map(
    ({ kind, value, source: { file = "" } }): Line => ({
      gutter: { text: "  " },
      spans: [
        { text: `${formatGrantKind(kind, locale)}: ` },
        { text: `${value}  `, style: "bold" },
        { text: shortenPath(file, { home, project }), style: "dim" },
      ],
    }),
  );
  async function trustProject(): Promise<void> {
    await daemon.request("trust", { folder: project, trusted: true });
    await model.refresh();
    context.close(translate("trusted", values));
  }
  return createConfirmation(context, {
    title: translate("trustTitle", values),
    lines,
    warning: translate("trustWarning"),
    action: { label: translate("trust"), run: trustProject },
    onCancel: () => context.close(),
  });
}
