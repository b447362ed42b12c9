// Controls shared by the rule and directory lists: destination select, source label and delete button.
import { Trash2 } from "lucide-react";
import { useState } from "react";
import type { Source } from "../../../../protocol/decision.ts";
import type { SessionInfo } from "../../../../protocol/sessions.ts";
import {
  formatOriginLabel,
  listSaveDestinations,
  type SaveDestination,
  shortenPath,
} from "../../../client/views/labels.ts";
import { getReadOnlyReason } from "../../../client/views/sessions.ts";
import { escapeControlCharacters } from "../../../text/escape-control.ts";
import { consoleMessages } from "../../../text/messages/console.ts";
import { permissionMessages } from "../../../text/messages/permissions.ts";
import { promptMessages } from "../../../text/messages/prompts.ts";
import { scopeMessages } from "../../../text/messages/scopes.ts";
import { useConsoleState, useMessages } from "../hooks.ts";
import { ConfirmDialog } from "./confirm.tsx";
import { Select } from "./fields.tsx";
import { Code } from "./text.tsx";

/** Provides a select of the destinations that `session` can save to, and the selected destination. */
export function useDestination(
  session: SessionInfo,
  label: string,
  defaultDestination: SaveDestination["destination"],
) {
  const { language, home, previewSessions } = useConsoleState();
  const [selectedDestination, setSelectedDestination] = useState(defaultDestination);
  // Omit the `session` destination for the preview session: no agent uses that session.
  const destinations = listSaveDestinations(session, language, home).filter(
    (candidate) => !previewSessions.includes(session) || candidate.destination !== "session",
  );
  const { destination = "session", detail = "" } =
    destinations.find((candidate) => candidate.destination === selectedDestination) ?? destinations[0] ?? {};
  const choices = destinations.map((candidate) => [candidate.destination, candidate.label] as const);
  const select = <Select label={label} value={destination} choices={choices} onChange={setSelectedDestination} />;
  return { destination, detail: escapeControlCharacters(detail), select };
}

/** Shows the scope and the file of `source`. With `project`, the path is relative to it. */
export function SourceLabel({ source: { scope, file, line }, project }: { source: Source; project?: string }) {
  const { home } = useConsoleState();
  const translate = useMessages(scopeMessages);
  const location = file && `${shortenPath(file, { home, project })}${line ? `:${line}` : ""}`;
  return (
    <p className="hint source">
      <span>{translate(scope)}</span> {location && <Code text={location} />}
    </p>
  );
}

interface DeleteProps {
  item: string;
  source: Source;
  session: SessionInfo;
  title: string;
  question: string;
  onDelete: () => void;
}

export function DeleteButton({ item, source, session, title, question, onDelete }: DeleteProps) {
  const translate = useMessages(consoleMessages);
  const translatePermission = useMessages(permissionMessages);
  const cancelLabel = useMessages(promptMessages)("cancel");
  const { language, home } = useConsoleState();
  const [isConfirming, setConfirming] = useState(false);
  const readOnlyReason = getReadOnlyReason(source, session);
  const readOnlyMessage = readOnlyReason && translatePermission(readOnlyReason);
  return (
    <>
      <button
        type="button"
        className="icon quiet"
        aria-label={`${translate("delete")}: ${escapeControlCharacters(item)}`}
        title={readOnlyMessage ?? translate("delete")}
        aria-disabled={readOnlyMessage !== undefined}
        onClick={() => setConfirming(readOnlyMessage === undefined)}
      >
        <Trash2 />
      </button>
      {isConfirming && (
        <ConfirmDialog
          title={title}
          confirmLabel={translate("delete")}
          cancelLabel={cancelLabel}
          onConfirm={onDelete}
          onClose={() => setConfirming(false)}
        >
          <Code text={item} />
          <SourceLabel source={source} />
          {!source.file && <Code text={formatOriginLabel(session, language, home)} />}
          <p>{question}</p>
        </ConfirmDialog>
      )}
    </>
  );
}
