import { useState } from "react";
import type { SessionInfo } from "../../../../protocol/sessions.ts";
import { getSuggestedRules } from "../../../client/views/answers.ts";
import { inferTools, PREVIEW_TOOLS, type PreviewTool } from "../../../client/views/input-tools.ts";
import { formatReasonHeadline } from "../../../client/views/labels.ts";
import { actionMessages } from "../../../text/messages/console-actions.ts";
import { consoleMessages } from "../../../text/messages/console.ts";
import { useConsoleState, useDaemonQuery, useDebouncedValue, useMessages } from "../hooks.ts";
import { CallDetails, Findings } from "../parts/call.tsx";
import { createEnterHandler, NO_AUTOCORRECT_PROPS, Select } from "../parts/fields.tsx";
import { NoSessions, Notice } from "../parts/notice.tsx";
import { SuggestedRules } from "../parts/suggested-rules.tsx";
import { BehaviorBadge } from "../parts/text.tsx";

const EXAMPLES = {
  Bash: "git status && npm install lodash",
  Read: ".env",
  Edit: "src/index.ts",
  WebFetch: "https://example.com/docs",
};

export function TryView() {
  const { session } = useConsoleState();
  const translate = useMessages(consoleMessages);
  const automaticLabel = useMessages(actionMessages)("automatic");
  const [selectedTool, setSelectedTool] = useState<PreviewTool | "">("");
  const [inputText, setInputText] = useState("");
  // Trim pasted whitespace, which would otherwise become part of a path.
  const text = useDebouncedValue(inputText.trim());
  if (!session) return <NoSessions />;
  const tools = selectedTool ? [selectedTool] : inferTools(text);
  return (
    <>
      <div className="try-form">
        <Select
          label={translate("effect.tool")}
          value={selectedTool}
          choices={[["", automaticLabel], ...PREVIEW_TOOLS.map((tool) => [tool, tool] as const)]}
          onChange={setSelectedTool}
        />
        <textarea
          {...NO_AUTOCORRECT_PROPS}
          autoFocus
          className="mono"
          rows={1}
          aria-label={translate("callInputLabel")}
          placeholder={selectedTool ? EXAMPLES[selectedTool] : translate("callInputLabel")}
          value={inputText}
          onChange={({ target }) => setInputText(target.value)}
          onKeyDown={createEnterHandler(() => {})}
        />
      </div>
      {text && tools.map((tool) => <Explanation key={tool} session={session} toolName={tool} text={text} />)}
    </>
  );
}

function Explanation({ session, toolName, text }: { session: SessionInfo; toolName: PreviewTool; text: string }) {
  const { sessionId, project } = session;
  const { language } = useConsoleState();
  const translate = useMessages(consoleMessages);
  const { params, result, error } = useDaemonQuery("previewPermission", {
    sessionId,
    toolName,
    input: {},
    text,
    canRewrite: true,
  });
  if (!result) return <Notice kind="error" text={error} />;
  const { behavior, reason, findings, options = [] } = result;
  return (
    <article className="card" aria-label={toolName}>
      <header role="status">
        <h2 className="row">
          <span className="tool">{toolName}</span>
          <BehaviorBadge behavior={behavior} />
          {behavior === "ask" ? formatReasonHeadline(reason, language) : translate(`would.${behavior}`)}
        </h2>
      </header>
      <section className="stack">
        {toolName === "Bash" && (
          <CallDetails call={{ toolName, input: { command: params?.text } }} findings={findings} />
        )}
        <Findings findings={findings} reason={reason} />
      </section>
      <SuggestedRules
        rules={options.filter(({ id }) => id === "always").flatMap(getSuggestedRules)}
        project={project}
      />
    </article>
  );
}
