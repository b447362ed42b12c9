// Runs the built CLI with this script's arguments, then stores the bytecode of every function that has run in the last
// loaded bundle: the daemon's for `serve`, and otherwise the CLI's.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type LoadedBundle, loadBundle } from "../src/cli/bytecode-cache.ts";

let lastBundle: LoadedBundle | undefined;
process.on("exit", () => {
  if (lastBundle)
    writeFileSync(lastBundle.cachePath, Buffer.concat([lastBundle.source, lastBundle.script.createCachedData()]));
});
loadBundle(join(import.meta.dirname, "../dist/cli.cjs"), (bundle) => (lastBundle = bundle));
