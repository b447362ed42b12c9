// The private directory that sandboxed commands start from. It has the `run` script, the launcher and the control FIFO.
import { execFile } from "node:child_process";
import { constants, existsSync, mkdtempSync, openSync, rmSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { tryOrUndefined } from "../files/symlinks.ts";
import { RUNTIME_DIRECTORY_PREFIX } from "../policy/sandbox/wrapper.ts";
import { LauncherConnection } from "./launcher/connection.ts";
import { CONTROL_FIFO_NAME } from "./launcher/descriptors.ts";
import { generateLauncherScript } from "./launcher/script.ts";
import { requireProgram } from "./programs.ts";

/** `TICKET.PID`, with which the names of a launcher's files start. */
const LAUNCHER_NAME = /^[\da-f]+\.\d+$/;

export class RuntimeDirectory {
  readonly path = mkdtempSync(RUNTIME_DIRECTORY_PREFIX);
  #control: Socket | undefined;

  static async create(onConnection: (launcher: LauncherConnection) => void): Promise<RuntimeDirectory> {
    const directory = new RuntimeDirectory();
    const { path } = directory;
    try {
      // Without -p, BASH_ENV and exported functions would run project code outside the sandbox.
      writeFileSync(`${path}/run`, `exec ${requireProgram("bash")} -p ${path}/launcher "$@"\n`);
      writeFileSync(`${path}/launcher`, generateLauncherScript(path));
      await directory.#listen(onConnection);
      return directory;
    } catch (error) {
      directory.remove();
      throw error;
    }
  }

  /** False after a cleaner of /tmp has removed the files. */
  get isIntact(): boolean {
    return ["run", "launcher", CONTROL_FIFO_NAME].every((name) => existsSync(`${this.path}/${name}`));
  }

  remove(): void {
    this.#control?.destroy();
    rmSync(this.path, { recursive: true, force: true });
  }

  async #listen(onConnection: (launcher: LauncherConnection) => void): Promise<void> {
    const controlPath = `${this.path}/${CONTROL_FIFO_NAME}`;
    await promisify(execFile)(requireProgram("mkfifo"), [controlPath], { env: {} });
    // O_RDWR makes the daemon a writer too, so a read never returns EOF.
    this.#control = new Socket({ fd: openSync(controlPath, constants.O_RDWR), writable: false }).unref();
    createInterface(this.#control).on("line", (name) => {
      const launcher = LAUNCHER_NAME.test(name) && tryOrUndefined(() => new LauncherConnection(`${this.path}/${name}`));
      if (launcher) onConnection(launcher);
    });
  }
}
