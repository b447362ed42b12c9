import type { Snapshot } from "../../src/policy/snapshot.ts";

export function createEmptySnapshot({ project, home }: { project: string; home: string }): Snapshot {
  return {
    mode: "default",
    createdInBypass: false,
    sandbox: "off",
    locale: "en",
    home,
    cwd: project,
    projectRoot: project,
    additionalDirectories: [],
    internalPaths: [],
    layers: [],
    managedRulesOnly: false,
    toolAllowlists: [],
    pluginAllowlists: [],
    mcpServerAllowlists: [],
    settingsDirs: [".permd"],
    agentFolders: [],
    permdOwnedPaths: [],
    brokenSettings: [],
  };
}
