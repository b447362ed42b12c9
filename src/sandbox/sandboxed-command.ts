// The lifecycle of one sandboxed command, from its mount plan to the end of its last background job.
import { readdirSync, rmSync } from "node:fs";
import type { SandboxProfileKind, SandboxViolation } from "../../protocol/sandbox.ts";
import { isWithin, joinPath } from "../files/lexical-paths.ts";
import { tryOrUndefined } from "../files/symlinks.ts";
import { NodeFileSystem } from "../files/node-file-system.ts";
import { removesUntrackedFiles } from "../policy/git-untracked-removals.ts";
import { isSettingsDirectory, isSettingsFile } from "../policy/guarded-paths.ts";
import type { SandboxProfile } from "../policy/sandbox/profile.ts";
import type { ProfileInputs } from "../policy/sandbox/roots.ts";
import { mayChangeDirectory } from "../policy/sandbox/wrapper.ts";
import type { Snapshot } from "../policy/snapshot.ts";
import { runTaskCooperatively } from "../util/scheduler.ts";
import { prepareCacheMounts } from "./cache-directory.ts";
import { createConfinedVariables } from "./environment.ts";
import { createObjectMounts } from "./git-objects.ts";
import { addGitStandIns, addIndexStandIn } from "./git-stand-ins.ts";
import type { LaunchPlan, LaunchRequest } from "./launcher/connection.ts";
import { CWD_FD, STDIO_REDIRECTIONS } from "./launcher/descriptors.ts";
import { createMountPlan, findMount, type MountPlan } from "./mount-plan.ts";
import { acquirePlaceholders, ProtectedPathBaseline } from "./new-protected-paths.ts";
import { buildInvocation, type PlatformFeatures } from "./platform.ts";
import { isProcessGroupRunning, killProcessGroup } from "./process-group.ts";
import { findProgram, requireProgram } from "./programs.ts";
import { describePath, getEntryStats, type ScannedPath } from "./scan.ts";
import { createProfile, isConfinedKind, scanWithCache, type SessionSandbox } from "./session-sandbox.ts";
import type { TemporaryFiles } from "./temporary-files.ts";
import { findPathViolations, listNamedRestrictedPaths } from "./violations.ts";

/** Runs the command in `$1` without positional parameters or `CWD_FD`, then writes the cwd to `CWD_FD`. */
const CWD_REPORTING_SCRIPT = `eval "set --; $1" ${CWD_FD}>&-; set -- $?; builtin pwd >&${CWD_FD}; exit $1`;

export interface CommandOptions extends PlatformFeatures {
  request: LaunchRequest;
  kind: SandboxProfileKind;
  snapshot: Snapshot;
  agent: string | undefined;
  privatePaths: readonly string[];
}

export class SandboxedCommand {
  processGroupId: number | undefined;
  readonly options: CommandOptions;
  readonly #sandbox: SessionSandbox;
  readonly #inputs: ProfileInputs;
  #started:
    | { profile: SandboxProfile; plan: MountPlan; baseline: ProtectedPathBaseline; scan: Map<string, ScannedPath> }
    | undefined;
  #standInDirectory: string | undefined;
  #releasePlaceholders = () => {};

  constructor(sandbox: SessionSandbox, options: CommandOptions) {
    this.#sandbox = sandbox;
    this.options = options;
    const { kind, request, privatePaths } = options;
    this.#inputs = { kind, variables: request.variables, privatePaths, temporaryDirectories: [] };
  }

  get isConfined(): boolean {
    return isConfinedKind(this.options.kind);
  }

  get isRunning(): boolean {
    return this.processGroupId !== undefined && isProcessGroupRunning(this.processGroupId, this.isConfined);
  }

  /** Returns what the launcher must run. Call `release` afterwards, even if the promise rejects. */
  async prepare(): Promise<LaunchPlan> {
    const { request, snapshot, agent } = this.options;
    const { command, cwd } = request;
    if (!cwd.startsWith("/")) throw new Error("its directory does not exist");
    const connection = this.isConfined ? await this.#sandbox.getNetwork(request.variables) : undefined;
    const temporaryFiles = this.isConfined ? this.#sandbox.getTemporaryFiles() : undefined;
    const temporaryMounts = temporaryFiles?.prepareMounts() ?? [];
    const isCleaning =
      this.options.kind === "git" &&
      (await runTaskCooperatively(removesUntrackedFiles(command, cwd, snapshot.home, new NodeFileSystem())));
    let profile = createProfile(snapshot, this.#inputs);
    const privateMounts = this.isConfined ? [...temporaryMounts, ...prepareCacheMounts(profile)] : [];
    if (temporaryFiles) profile = await this.#shareTemporaryEntries(temporaryFiles, profile);
    this.#releasePlaceholders = acquirePlaceholders(profile, agent);
    const scan = await scanWithCache(profile);
    for (const entry of listNamedRestrictedPaths(profile, command, cwd)) scan.set(entry.path, entry);
    const isOwnChannel = (path: string) =>
      this.#sandbox.ownChannels.has(path) && this.#sandbox.ownChannels.get(path) === getEntryStats(path)?.ino;
    privateMounts.push(...(await createObjectMounts(profile, scan)));
    let plan = createMountPlan(profile, scan, { privateMounts, isOwnChannel });
    const addStandIns = profile.kind === "git" ? addGitStandIns : addIndexStandIn;
    if (temporaryFiles && process.platform === "linux")
      plan = addStandIns(
        profile,
        plan,
        () => (this.#standInDirectory = temporaryFiles.createHiddenDirectory()),
        isCleaning,
      );
    const cwdMount = findMount(new Map(plan.mounts.map((mount) => [mount.path, mount])), cwd);
    if (this.isConfined && (!cwdMount || (cwdMount.path === "/tmp" && cwdMount.source && cwd !== "/tmp")))
      throw new Error(`its directory ${cwd} is outside the working directories`);
    temporaryFiles?.clearMountPoints([...plan.mounts, ...plan.symlinks].map(({ path }) => path));
    this.#started = { profile, plan, scan, baseline: new ProtectedPathBaseline(scan, plan) };

    const reportsCwd = mayChangeDirectory(command);
    const script = `exec ${STDIO_REDIRECTIONS}${reportsCwd ? `; ${CWD_REPORTING_SCRIPT}` : ` ${CWD_FD}>&-; ${command}`}`;
    const zsh = request.isFromZsh ? findProgram("zsh") : undefined;
    const shell = [
      ...(zsh ? [zsh, "-f", "+o", "equals", "-c", script, "zsh"] : [requireProgram("bash"), "-c", script, "bash"]),
      ...(reportsCwd ? [command] : []),
    ];
    const variables =
      connection && temporaryFiles
        ? createConfinedVariables(request.variables, connection.proxy, temporaryFiles.temporaryDirectory)
        : request.variables;
    return { ...(await buildInvocation(plan, shell, variables, { ...this.options, ...connection, cwd })), reportsCwd };
  }

  /** Returns `profile` with the directories of the host's /tmp that the session's commands have named. */
  async #shareTemporaryEntries(temporaryFiles: TemporaryFiles, profile: SandboxProfile): Promise<SandboxProfile> {
    const { snapshot, request } = this.options;
    const extendProfile = (temporaryDirectories: string[]) =>
      createProfile(snapshot, { ...this.#inputs, temporaryDirectories });
    const directories = temporaryFiles.importEntries(request.command, (path) => profile.isShareable(path));
    if (directories.length === 0) return profile;
    const scannedPaths = [...(await scanWithCache(extendProfile(directories))).keys()];
    const hasRestrictedEntry = (directory: string) =>
      scannedPaths.some((path) => path !== directory && isWithin(path, directory));
    return extendProfile(
      directories.filter(
        (directory) => hasRestrictedEntry(directory) || !temporaryFiles.adoptIfRemoved(directory, request.command),
      ),
    );
  }

  exportTemporaryFiles(): void {
    const profile = this.#started?.profile;
    if (profile && this.isConfined)
      this.#sandbox.getTemporaryFiles().exportEntries((path) => profile.isShareable(path));
  }

  /** Reverts new settings at the top of the working directories, which an agent could load while a server runs. */
  revertNewSettings(): SandboxViolation[] {
    // Moving a file during a checkout would disrupt git.
    if (!this.#started || this.options.kind === "git") return [];
    const { profile, baseline } = this.#started;
    const { snapshot } = this.options;
    const entries = profile.roots.writable
      .flatMap((root) => tryOrUndefined(() => readdirSync(root))?.map((name) => joinPath(root, name)) ?? [])
      .filter((path) => isSettingsFile(path, snapshot) || isSettingsDirectory(path, snapshot))
      .flatMap((path) => describePath(profile, path) ?? []);
    return baseline.revertChanges(profile, new Map(entries.map((entry) => [entry.path, entry])));
  }

  /** Reverts changes to protected paths, and returns them with the blocked accesses that `errorLines` mention. */
  async collectViolations(errorLines: readonly string[] = []): Promise<SandboxViolation[]> {
    if (!this.#started) return [];
    const { profile, plan, baseline, scan: initialScan } = this.#started;
    this.exportTemporaryFiles();
    const scan = await scanWithCache(profile);
    for (const { path, type } of scan.values()) {
      const isInProject = type === "channel" && profile.roots.writable.some((root) => isWithin(path, root));
      if (isInProject && this.isConfined && !initialScan.has(path))
        this.#sandbox.ownChannels.set(path, getEntryStats(path)?.ino ?? 0);
    }
    return [
      ...baseline.revertChanges(profile, scan),
      ...findPathViolations(profile, plan, this.options.request.cwd, errorLines),
    ];
  }

  kill(): void {
    if (this.processGroupId !== undefined) killProcessGroup(this.processGroupId);
  }

  release(): void {
    this.#releasePlaceholders();
    if (this.#standInDirectory) rmSync(this.#standInDirectory, { recursive: true, force: true });
  }
}
