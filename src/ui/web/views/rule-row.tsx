import { Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Behavior } from "../../../../protocol/decision.ts";
import type { SessionInfo } from "../../../../protocol/sessions.ts";
import { createRuleRemoval, createRuleReplacement, type RuleEntry } from "../../../client/views/rules.ts";
import { getReadOnlyReason } from "../../../client/views/sessions.ts";
import { escapeControlCharacters } from "../../../text/escape-control.ts";
import { actionMessages } from "../../../text/messages/console-actions.ts";
import { permissionMessages } from "../../../text/messages/permissions.ts";
import { promptMessages } from "../../../text/messages/prompts.ts";
import { useMessages, useUpdates } from "../hooks.ts";
import { DeleteButton, SourceLabel } from "../parts/entry-controls.tsx";
import { BehaviorSelect, RuleField } from "../parts/fields.tsx";
import { Notice } from "../parts/notice.tsx";
import { BehaviorBadge, Code } from "../parts/text.tsx";

/** Excludes the line number, so that an open editor survives a change above its rule. */
export function createRowKey(entries: readonly RuleEntry[], index: number): string {
  const keys = entries
    .slice(0, index + 1)
    .map(({ behavior, rule, source }) => [behavior, source.file, rule].join("\0"));
  return `${keys.at(-1)}\0${keys.filter((key) => key === keys.at(-1)).length}`;
}

interface RuleRowProps {
  entry: RuleEntry;
  session: SessionInfo;
  description: ReactNode;
  badge?: string | undefined;
}

export function RuleRow({ entry, session, description, badge }: RuleRowProps) {
  const { rule, behavior, source } = entry;
  const translate = useMessages(permissionMessages);
  const editLabel = useMessages(actionMessages)("edit");
  const { sendUpdates, error } = useUpdates(session);
  const [isEditing, setEditing] = useState(false);
  if (isEditing) return <RuleEditor entry={entry} session={session} onClose={() => setEditing(false)} />;
  return (
    <li>
      <BehaviorBadge behavior={behavior} />
      <div>
        <Code text={rule} /> {badge && <span className="badge">{badge}</span>}
        {description}
        <Notice kind="error" text={error} />
      </div>
      <SourceLabel source={source} project={session.project} />
      <div className="actions">
        <button
          type="button"
          className="icon quiet"
          aria-label={`${editLabel}: ${escapeControlCharacters(rule)}`}
          title={editLabel}
          disabled={getReadOnlyReason(source, session) !== undefined}
          onClick={() => setEditing(true)}
        >
          <Pencil />
        </button>
        <DeleteButton
          item={rule}
          source={source}
          session={session}
          title={translate(`delete.${behavior}`)}
          question={translate("confirmDelete")}
          onDelete={() => void sendUpdates(createRuleRemoval(entry))}
        />
      </div>
    </li>
  );
}

/** A ref callback. Discards the promise that newer browsers return, which React would treat as a cleanup function. */
function scrollIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "center" });
}

function RuleEditor({ entry, session, onClose }: Pick<RuleRowProps, "entry" | "session"> & { onClose: () => void }) {
  const translatePrompt = useMessages(promptMessages);
  const saveLabel = useMessages(actionMessages)("save");
  const [rule, setRule] = useState(entry.rule);
  const [behavior, setBehavior] = useState<Behavior>(entry.behavior);
  const { sendUpdates, error } = useUpdates(session, [rule, behavior]);
  async function saveRule() {
    if (rule.trim() && (await sendUpdates(...createRuleReplacement(entry, rule, behavior)))) onClose();
  }
  return (
    <li ref={scrollIntoView} className="editor" onKeyDown={({ key }) => key === "Escape" && onClose()}>
      <RuleField
        autoFocus
        label={translatePrompt("editRule")}
        rule={rule}
        behavior={behavior}
        onChange={setRule}
        onEnter={saveRule}
      />
      <div className="row">
        <BehaviorSelect value={behavior} onChange={setBehavior} />
        <div className="grow">
          <SourceLabel source={entry.source} />
        </div>
        <button type="button" onClick={onClose}>
          {translatePrompt("cancel")}
        </button>
        <button type="button" className="primary" disabled={!rule.trim()} onClick={saveRule}>
          {saveLabel}
        </button>
      </div>
      <Notice kind="error" text={error} />
    </li>
  );
}
