import { getErrorMessage } from "../../protocol/wire/errors.ts";
import { ExitCode, printError } from "./output.ts";

function reportFatalError(error: unknown): void {
  printError(getErrorMessage(error));
  process.exitCode = ExitCode.error;
}

/** Runs the process's `main` function, and reports an error as one line. Never rejects. */
export function runProgram(main: () => Promise<void>): Promise<void> {
  // Node exits with code 1 on a crash, which callers would interpret as a deny.
  process.on("uncaughtException", (error) => {
    reportFatalError(error);
    process.exit();
  });
  // All output is written by `beforeExit`. Exiting here skips Node's teardown, which adds about 5% to `permd check`.
  process.on("beforeExit", () => process.exit());
  return main().catch(reportFatalError);
}
