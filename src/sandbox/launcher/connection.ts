// The daemon's end of the FIFOs and files that one launcher has created.
import { execFile } from "node:child_process";
import { closeSync, constants, openSync, rmSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { Socket } from "node:net";
import { promisify } from "node:util";
import { tryOrUndefined } from "../../files/symlinks.ts";
import type { Variables } from "../../policy/sandbox/locations.ts";
import { quoteShellWord } from "../../text/shell-quote.ts";
import type { Invocation } from "../platform.ts";
import { REQUEST_FIFOS, RESPONSE_FIFOS, RESULT_FILES } from "./descriptors.ts";
import { readAvailableBytes, readFifo } from "./fifo.ts";
import { OutputRelay } from "./output-relay.ts";
import { formatPlan, formatRefusal } from "./script.ts";

const MAX_RESULT_BYTES = 1 << 16;

export interface LaunchRequest {
  ticket: string;
  command: string;
  cwd: string;
  /** The agent's shell is zsh, whose globs and word splitting differ from bash's. */
  isFromZsh: boolean;
  variables: Variables;
}

export interface LaunchPlan extends Invocation {
  reportsCwd: boolean;
}

export interface CommandExit {
  exitCode: number;
  /** Output lines that match `ACCESS_ERROR`. They come from the command, so they are only hints. */
  errorLines: string[];
}

type FileName = keyof typeof REQUEST_FIFOS | keyof typeof RESPONSE_FIFOS | keyof typeof RESULT_FILES;

export class LauncherConnection {
  hasStarted = false;
  /** The open descriptors that `#takeDescriptor` has not yet returned. */
  readonly #fds = new Map<string, number>();
  readonly #cwdScriptPath: string;
  #reportsCwd = false;
  #relays: OutputRelay[] = [];

  /** `pathPrefix` is `DIRECTORY/TICKET.PID`. Throws if the launcher has exited, or is already connected. */
  constructor(pathPrefix: string) {
    this.#cwdScriptPath = pathPrefix.replace(/\.\d+$/, "");
    const names = Object.keys({ ...REQUEST_FIFOS, ...RESULT_FILES, ...RESPONSE_FIFOS });
    try {
      // Write ends are opened last. That fails without a reader, which proves that the launcher was still running.
      for (const name of names) {
        const access = name in RESPONSE_FIFOS ? constants.O_WRONLY : constants.O_RDONLY;
        this.#fds.set(name, openSync(`${pathPrefix}.${name}`, access | constants.O_NONBLOCK));
      }
    } catch (error) {
      this.close();
      throw error;
    } finally {
      for (const name of names) rmSync(`${pathPrefix}.${name}`, { force: true });
    }
    this.#sendMessage("ready", "\n");
  }

  async receiveRequest(): Promise<LaunchRequest> {
    const fields = (await this.#receiveMessage("request")).split("\0");
    const [ticket = "", command = "", cwdLine = "", parentId = "", ...assignments] = fields;
    const variables = Object.fromEntries(
      assignments
        .map((assignment) => assignment.split(/=(.*)/s, 2))
        .filter(([name, value]) => name && value !== undefined),
    );
    return { ticket, command, cwd: cwdLine.slice(0, -1), isFromZsh: await isZshProcess(Number(parentId)), variables };
  }

  sendRefusal(message: string): void {
    this.#sendMessage("plan", formatRefusal(message));
  }

  /** Returns the id of the command's process group, or undefined if the sandbox did not start. */
  async startCommand({ argv, input, reportsCwd }: LaunchPlan): Promise<number | undefined> {
    this.hasStarted = true;
    this.#reportsCwd = reportsCwd;
    this.#sendMessage("plan", formatPlan(argv, reportsCwd));
    this.#sendMessage("input", input);
    const processId = /"child-pid": *(\d+)/.exec(await this.#receiveMessage("info"))?.[1];
    this.#sendMessage("group", `${processId ?? ""}\n`);
    return processId === undefined ? undefined : Number(processId);
  }

  /** Relays the command's output until it exits. Returns undefined if the launcher was killed. */
  async waitForExit(): Promise<CommandExit | undefined> {
    this.#relays = [
      new OutputRelay(this.#takeDescriptor("stdout"), this.#createWriter("relayedStdout")),
      new OutputRelay(this.#takeDescriptor("stderr"), this.#createWriter("relayedStderr")),
    ];
    const exitCode = await this.#receiveMessage("exit");
    for (const relay of this.#relays) relay.finish();
    if (!exitCode) return undefined;
    return { exitCode: Number(exitCode), errorLines: this.#relays.flatMap((relay) => [...relay.errorLines]) };
  }

  /** Lets the launcher print `report` and exit. */
  sendReport(report: string): void {
    if (!this.#fds.has("report")) return;
    const directory = this.#reportsCwd ? this.#readResult("cwd").slice(0, -1) : "";
    // The write fails if the runtime directory was removed, which must not lose the report.
    if (directory.startsWith("/"))
      tryOrUndefined(() => writeFileSync(this.#cwdScriptPath, `cd ${quoteShellWord(directory)} 2>/dev/null\n`));
    const message = `${(this.#readResult("errors") + report).replaceAll("\0", "")}\0`;
    const writer = this.#createWriter("report");
    // The report also tells the launcher that no output was lost in the daemon.
    void Promise.all(this.#relays.map(({ closed }) => closed)).then(() => writeAndClose(writer, message));
  }

  close(): void {
    for (const fd of this.#fds.values()) closeSync(fd);
    this.#fds.clear();
  }

  #takeDescriptor(name: FileName): number {
    const fd = this.#fds.get(name);
    if (fd === undefined) throw new Error(`the launcher's ${name} file is closed`);
    this.#fds.delete(name);
    return fd;
  }

  /** Write errors mean that the launcher has exited, which `waitForExit` reports. */
  #createWriter(name: keyof typeof RESPONSE_FIFOS): Socket {
    return new Socket({ fd: this.#takeDescriptor(name), readable: false }).on("error", () => {});
  }

  #sendMessage(name: keyof typeof RESPONSE_FIFOS, message: string): void {
    writeAndClose(this.#createWriter(name), message);
  }

  #receiveMessage(name: keyof typeof REQUEST_FIFOS): Promise<string> {
    return readFifo(this.#takeDescriptor(name));
  }

  #readResult(name: keyof typeof RESULT_FILES): string {
    const fd = this.#takeDescriptor(name);
    const result = readAvailableBytes(fd, MAX_RESULT_BYTES).toString();
    closeSync(fd);
    return result;
  }
}

function writeAndClose(writer: Socket, message: string): void {
  writer.write(message, () => writer.destroy());
}

async function isZshProcess(processId: number): Promise<boolean> {
  try {
    if (process.platform === "linux") return (await readFile(`/proc/${processId}/comm`, "utf8")) === "zsh\n";
    return (await promisify(execFile)("/bin/ps", ["-o", "comm=", "-p", String(processId)])).stdout.endsWith("zsh\n");
  } catch {
    return false;
  }
}
