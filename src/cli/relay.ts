// `permd serve --stdio`: copies bytes between an editor and the shared daemon.
import { connectToDaemon } from "../files/socket.ts";
import { ExitCode, printError } from "./output.ts";

/**
 * Socket idle timeout after stdin ends. Replies can still arrive, but an unanswered prompt must not keep the process
 * alive.
 */
const IDLE_TIMEOUT_MS = 3000;

export async function relayStdio(): Promise<void> {
  const socket = await connectToDaemon(process.env);
  if (!socket) throw new Error("The daemon stopped before the relay could connect.");
  const { stdin, stdout } = process;
  stdin.pipe(socket).pipe(stdout, { end: false });
  stdin.on("end", () => socket.setTimeout(IDLE_TIMEOUT_MS, () => stdout.writableNeedDrain || socket.destroy()));
  stdout.on("error", () => process.exit());
  socket.on("error", () => socket.destroy());
  await new Promise((resolve) => socket.once("close", resolve));
  if (stdin.readableEnded) return;
  stdin.destroy();
  printError("The daemon has stopped. Sessions without a key have ended.");
  process.exitCode = ExitCode.error;
}
