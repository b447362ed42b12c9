import { useState } from "react";
import type { SessionInfo } from "../../../../protocol/sessions.ts";
import { formatGrantKind, shortenPath } from "../../../client/views/labels.ts";
import { escapeControlCharacters } from "../../../text/escape-control.ts";
import { actionMessages } from "../../../text/messages/console-actions.ts";
import { promptMessages } from "../../../text/messages/prompts.ts";
import { useAction, useConsoleState, useMessages, useModel } from "../hooks.ts";
import { ConfirmDialog } from "../parts/confirm.tsx";
import { SourceLabel } from "../parts/entry-controls.tsx";
import { Notice } from "../parts/notice.tsx";
import { Code } from "../parts/text.tsx";

/** Lists the allow rules, directories and mode that need trust, with a button that trusts the project. */
export function TrustReview({ session: { project, trust } }: { session: SessionInfo }) {
  const { client } = useModel();
  const { home, language } = useConsoleState();
  const translate = useMessages(actionMessages);
  const cancelLabel = useMessages(promptMessages)("cancel");
  const { runAction, error } = useAction(trust);
  // The dialog closes if the grants change, because the user has not reviewed the new grants.
  const [reviewedGrants, setReviewedGrants] = useState<string>();
  if (trust.waiting.length === 0) return null;
  const values = { project: escapeControlCharacters(shortenPath(project, { home })) };
  return (
    <section className="card lint trust">
      <header>
        <h2>{translate("untrusted", values)}</h2>
        <button type="button" className="primary" onClick={() => setReviewedGrants(JSON.stringify(trust.waiting))}>
          {translate("trust")}
        </button>
        <Notice kind="error" text={error} />
        {reviewedGrants === JSON.stringify(trust.waiting) && (
          <ConfirmDialog
            title={translate("trustTitle", values)}
            confirmLabel={translate("trust")}
            cancelLabel={cancelLabel}
            onConfirm={() => void runAction(() => client.request("trust", { folder: project, trusted: true }))}
            onClose={() => setReviewedGrants(undefined)}
          >
            <p>{translate("trustWarning")}</p>
          </ConfirmDialog>
        )}
      </header>
      <ul className="rows">
        {trust.waiting.map(({ kind, value, source }, index) => (
          <li key={index}>
            <span className="badge">{formatGrantKind(kind, language)}</span>
            <Code text={value} />
            <SourceLabel source={source} project={project} />
          </li>
        ))}
      </ul>
    </section>
  );
}
