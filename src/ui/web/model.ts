// The page's state: the daemon's live state, the host's settings, and the user's selections.
import type { Prompt } from "../../../protocol/methods/prompts.ts";
import type { SessionInfo } from "../../../protocol/sessions.ts";
import { DraftStore } from "../../client/views/drafts.ts";
import { LiveModel, type LiveState } from "../../client/views/live.ts";
import {
  filterAgentSessions,
  INTERNAL_AGENT_NAME,
  selectAgentSession,
  selectProjectSession,
} from "../../client/views/sessions.ts";
import { type Language, resolveLanguage } from "../../text/messages/catalogue.ts";
import { ListenerRegistry } from "../../util/listener-registry.ts";
import { HostClient } from "../host-client.ts";
import type { HostSettings, Outage } from "../wire.ts";
import { showPromptNotification } from "./notification.ts";
import { openTransport } from "./transport.ts";

export const VIEWS = ["prompts", "sessions", "rules", "try", "history", "checkpoints"] as const;
type View = (typeof VIEWS)[number];
/** These views edit one project, so the selected project changes only when the user selects another. */
const PROJECT_VIEWS: readonly View[] = ["rules", "try", "checkpoints"];
type Theme = NonNullable<HostSettings["theme"]>;

interface UserSelections {
  view: View;
  requestId?: string | undefined;
  session?: Pick<SessionInfo, "sessionId" | "project"> | undefined;
  /** Set while a control of the session bar is in use, so that a new prompt does not change the bar's session. */
  activeBarSessionId?: string | undefined;
  language?: Language | undefined;
  theme?: Theme | undefined;
  isModeMenuRequested?: boolean;
}

export interface PromptDraft {
  rules?: string[];
  instruction?: string;
}

export interface ConsoleState extends LiveState {
  isConnecting: boolean;
  outage: Outage | undefined;
  view: View;
  language: Language;
  /** If undefined, the system theme applies. */
  theme: Theme | undefined;
  home: string | undefined;
  /** The displayed prompt. */
  prompt: Prompt | undefined;
  /** The agents' sessions. */
  sessions: readonly SessionInfo[];
  /**
   * The page's temporary sessions, in the host's directory and in projects whose agent has exited. No agent uses them.
   */
  previewSessions: readonly SessionInfo[];
  /** The host has requested the mode menu, which opens as soon as there is a session. */
  isModeMenuRequested: boolean;
  /** The session that the mode menu and the rules and try views act on. */
  session: SessionInfo | undefined;
}

export class ConsoleModel {
  readonly client: HostClient;
  readonly liveModel: LiveModel;
  readonly drafts = new DraftStore<PromptDraft>();
  private readonly liveOptions: { locale?: string } = {};
  private readonly listeners = new ListenerRegistry();
  private selections: UserSelections = loadStoredSelections();
  private hostSettings: HostSettings = {};
  private outage: Outage | undefined;
  private isConnecting = true;
  /** By directory. The id is undefined while the session is being created, or if that failed. */
  private readonly previewSessionIds = new Map<string, string | undefined>();
  private state: ConsoleState;

  constructor() {
    const sendMessage = openTransport((message) => this.client.receiveMessage(message));
    this.client = new HostClient(sendMessage, () => this.setUpConnection());
    this.liveModel = new LiveModel(this.client, this.liveOptions);
    this.state = this.deriveState();
    this.liveModel.subscribe(() => this.publishState());
    this.client.on("console/configure", (settings) => {
      this.hostSettings = { ...this.hostSettings, ...settings };
      this.publishState();
    });
    this.client.on("console/disconnected", (outage) => {
      this.outage = outage ?? { cause: "daemon" };
      this.isConnecting = false;
      this.publishState();
    });
    this.client.on("console/openModeMenu", () => this.updateSelections({ isModeMenuRequested: true }));
    this.client.on("console/showPrompt", (params) =>
      this.updateSelections({ view: "prompts", requestId: params?.requestId }),
    );
    this.client.on("sessionChanged", (change) => {
      for (const [directory, sessionId] of this.previewSessionIds)
        if (change.type === "sessionClosed" && change.sessionId === sessionId) void this.openPreviewSession(directory);
    });
    this.client.on("promptAdded", (prompt) =>
      showPromptNotification(prompt, this.state, () =>
        this.updateSelections({ view: "prompts", requestId: prompt.requestId }),
      ),
    );
  }

  readonly getState = (): ConsoleState => this.state;

  readonly subscribe = (listener: () => void): (() => void) => this.listeners.addListener("change", listener);

  updateSelections(change: Partial<UserSelections>): void {
    this.selections = { ...this.selections, ...change };
    if (change.language) localStorage.setItem("language", change.language);
    if (change.theme) localStorage.setItem("theme", change.theme);
    this.publishState();
  }

  private async setUpConnection(): Promise<void> {
    await this.client.request("subscribe", { topics: ["sessions", "settings", "audit"] });
    this.previewSessionIds.clear();
    await Promise.all([this.registerApprover(), this.openPreviewSession(this.hostSettings.folder)]);
    // Load the sessions first; otherwise `pinSelection` would store the wrong session.
    await this.liveModel.loadSessions();
    this.outage = undefined;
    this.isConnecting = false;
  }

  /** Passes the locale, because the daemon localizes the option labels. */
  private async registerApprover(): Promise<void> {
    this.liveOptions.locale = this.state.language;
    await this.client.request("registerApprover", { locale: this.state.language });
    await this.liveModel.loadPrompts();
  }

  private async openPreviewSession(cwd: string | undefined): Promise<void> {
    if (cwd === undefined) return;
    this.previewSessionIds.set(cwd, undefined);
    // Ignore a failure, such as a deleted directory: the console works without a preview session.
    const session = await this.client
      .request("createSession", { cwd, agent: INTERNAL_AGENT_NAME })
      .catch(() => undefined);
    this.previewSessionIds.set(cwd, session?.sessionId);
    this.publishState();
  }

  private publishState(): void {
    const { language } = this.state;
    this.state = this.deriveState();
    if (this.state.isConnected) this.pinSelection();
    // Ignore a failure: a lost connection is reported separately, and the next connection registers again.
    if (language !== this.state.language && this.state.isConnected) this.registerApprover().catch(() => {});
    this.listeners.emitEvent("change");
  }

  private pinSelection(): void {
    const { view, session } = this.state;
    if (PROJECT_VIEWS.includes(view)) {
      const project = this.selections.session?.project;
      if (session) this.selections.session = { sessionId: session.sessionId, project: session.project };
      else if (project && !this.previewSessionIds.has(project)) void this.openPreviewSession(project);
    }
    sessionStorage.setItem("selections", JSON.stringify({ view, session: this.selections.session }));
  }

  private deriveState(): ConsoleState {
    const { hostSettings, selections, outage, isConnecting } = this;
    const liveState = this.liveModel.getState();
    const findSession = (id: string | undefined) => liveState.sessions.find(({ sessionId }) => sessionId === id);
    const prompt =
      liveState.prompts.find(({ requestId }) => requestId === selections.requestId) ?? liveState.prompts[0];
    const sessions = filterAgentSessions(liveState.sessions);
    const previewSessions = [...this.previewSessionIds.values()].flatMap((id) => findSession(id) ?? []);
    const candidates = { sessions, previewSessions, directory: hostSettings.folder, home: hostSettings.home };
    const viewSession = PROJECT_VIEWS.includes(selections.view)
      ? selectProjectSession(selections.session, candidates)
      : (findSession(selections.view === "prompts" ? prompt?.sessionId : undefined) ??
        selectAgentSession(selections.session, candidates));
    return {
      ...liveState,
      isConnected: !isConnecting && !outage,
      isConnecting,
      outage,
      view: selections.view,
      language: selections.language ?? resolveLanguage(hostSettings.locale ?? navigator.language),
      theme: selections.theme ?? hostSettings.theme,
      home: hostSettings.home,
      isModeMenuRequested: selections.isModeMenuRequested === true,
      prompt,
      sessions,
      previewSessions,
      session: findSession(selections.activeBarSessionId) ?? viewSession,
    };
  }
}

function loadStoredSelections(): UserSelections {
  const language = localStorage.getItem("language");
  const { view, session }: Partial<UserSelections> = JSON.parse(sessionStorage.getItem("selections") ?? "{}");
  return {
    view: VIEWS.find((candidate) => candidate === view) ?? "prompts",
    session,
    language: language ? resolveLanguage(language) : undefined,
    theme: (["light", "dark"] as const).find((theme) => theme === localStorage.getItem("theme")),
  };
}
