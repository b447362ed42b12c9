// Mode cycling with Shift+Tab. Invariant: skipping over a mode decides no pending prompt, and bypassPermissions
// requires confirmation.
import type { Behavior, Mode } from "../../../../protocol/decision.ts";
import type { Prompt } from "../../../../protocol/methods/prompts.ts";
import type { SessionInfo } from "../../../../protocol/sessions.ts";
import { getNextMode, listUnavailableModes } from "../../../../protocol/wire/modes.ts";
import { formatCallSummary } from "../../../client/views/call.ts";
import { formatOriginLabel } from "../../../client/views/labels.ts";
import { modeMessages } from "../../../text/messages/modes.ts";
import { permissionMessages } from "../../../text/messages/permissions.ts";
import { applyUpdates } from "../../daemon-connection.ts";
import { Menu } from "../menu.ts";
import { BLANK_LINE, createIndentedLine, createLine } from "../page.ts";
import { renderKeyHints, type ScreenContext, type View } from "../screen.ts";
import { ScrollState } from "../scroll.ts";

/** Shows a confirmation dialog, or closes it if `dialog` is undefined. */
type SetDialog = (dialog: View | undefined) => void;

interface ModeChange {
  session: SessionInfo;
  mode: Mode;
  settled: { prompt: Prompt; behavior: Behavior }[];
}

/**
 * Switches to the mode after `skippedMode`, or after the current mode. Asks first if the new mode is bypassPermissions
 * or would settle pending prompts.
 */
export async function cycleMode(
  context: ScreenContext,
  sessionId: string,
  setDialog: SetDialog,
  skippedMode?: Mode,
): Promise<void> {
  const session = await context.daemon.request("getSession", { sessionId });
  const mode = getNextMode(skippedMode ?? session.mode, listUnavailableModes(session));
  const modeChange = { session, mode, settled: await listPromptsSettledByMode(context, sessionId, mode) };
  const needsConfirmation = mode === "bypassPermissions" || modeChange.settled.length > 0;
  if (needsConfirmation) return setDialog(createConfirmationDialog(context, modeChange, setDialog));
  await setMode(context, modeChange);
  setDialog(undefined);
}

/** Lists the pending prompts of a session and its descendants that `mode` would allow or deny. */
async function listPromptsSettledByMode(
  { daemon, model }: ScreenContext,
  rootSessionId: string,
  mode: Mode,
): Promise<ModeChange["settled"]> {
  const { sessions } = await daemon.request("listSessions", {});
  const sessionTreeIds = new Set([rootSessionId]);
  for (const parentId of sessionTreeIds)
    for (const session of sessions) if (session.parent === parentId) sessionTreeIds.add(session.sessionId);
  const settled: ModeChange["settled"] = [];
  for (const prompt of model.getState().prompts.filter(({ sessionId }) => sessionTreeIds.has(sessionId))) {
    const { behavior } = await daemon.request("previewPermission", {
      ...prompt.call,
      sessionId: prompt.sessionId,
      mode,
    });
    if (behavior !== "ask") settled.push({ prompt, behavior });
  }
  return settled;
}

async function setMode({ daemon, model }: ScreenContext, { session, mode }: ModeChange): Promise<void> {
  if (mode !== session.mode) await applyUpdates(daemon, session, [{ type: "setMode", mode, destination: "session" }]);
  await model.refresh();
}

/** The default selection keeps the current mode. Shift+Tab skips to the next mode. */
function createConfirmationDialog(context: ScreenContext, modeChange: ModeChange, setDialog: SetDialog): View {
  const { locale, home } = context;
  const { session, mode, settled } = modeChange;
  const translate = modeMessages(locale);
  const isBypass = mode === "bypassPermissions";
  const menu = new Menu(() => [
    { id: "stay", label: translate("stayIn", { mode: translate(session.mode) }) },
    { id: "skip", label: translate("switchTo", { mode: translate(getNextMode(mode, listUnavailableModes(session))) }) },
    {
      id: "confirm",
      label: isBypass ? translate("bypassConfirm") : translate("switchConfirm", { mode: translate(mode) }),
    },
  ]);
  const lines = settled.map(({ prompt, behavior }) =>
    createIndentedLine(`${permissionMessages(locale)(behavior)}: ${formatCallSummary(prompt.call)}`),
  );
  const scroll = new ScrollState();
  return {
    renderPage: () => [
      isBypass
        ? createLine(translate("bypassTitle"), "error")
        : createLine(translate("switchTitle", { mode: translate(mode) }), "accent"),
      BLANK_LINE,
      createIndentedLine(formatOriginLabel(session, locale, home), "bold"),
      BLANK_LINE,
      createLine(translate(isBypass ? "bypassWarning" : "resolvesPrompts"), "warning"),
      { lines, scroll },
      BLANK_LINE,
      menu.renderPane(),
      BLANK_LINE,
      renderKeyHints(context, "confirm", "changeMode", "cancel"),
    ],
    async handleKey(key) {
      if (scroll.handleKey(key)) return;
      const choice = key.name === "escape" ? "stay" : key.name === "shift-tab" ? "skip" : menu.handleKey(key)?.id;
      if (choice === "skip") return cycleMode(context, session.sessionId, setDialog, mode);
      if (choice === "confirm") await setMode(context, modeChange);
      if (choice) setDialog(undefined);
    },
  };
}
