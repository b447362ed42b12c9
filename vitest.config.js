import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { defineConfig } from "vitest/config";
import { GroupSequencer } from "./test/support/sequencer.js";

// The workers inherit this, and do not strip the types of an unchanged file again.
process.env.NODE_COMPILE_CACHE ??= resolve(".cache/compile");
// glibc then returns each large buffer to the system. In the heap it would stay mapped, and slow down every fork.
process.env.MALLOC_MMAP_THRESHOLD_ ??= String(256 * 1024);

export default defineConfig({
  test: {
    setupFiles: ["test/support/setup.js"],
    unstubEnvs: true,
    restoreMocks: true,
    // Most tests start the real binary, which is slow on a busy machine.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // They often wait for it, so more workers than cores finish sooner. But each worker optimises the engine anew.
    maxWorkers: Math.ceil(1.5 * availableParallelism()),
    // With a large heap from the start, a worker spends much less time on garbage collection.
    // The top optimising compiler would cost more CPU time than it saves.
    execArgv: ["--no-turbofan", "--min-semi-space-size=16", "--max-semi-space-size=64", "--initial-old-space-size=400"],
    sequence: { sequencer: GroupSequencer },
    // Node runs the TypeScript source itself, as it does for the scripts.
    experimental: { viteModuleRunner: false, nodeLoader: false },
    projects: [
      // Loading the engine takes longer than most files' tests, so a worker loads it once.
      {
        extends: true,
        test: { name: "shared", include: ["test/**/*.test.js"], exclude: ["test/fuzz/**"], isolate: false },
      },
      // These tests modify the program table, so they need modules of their own.
      { extends: true, test: { name: "isolated", include: ["test/fuzz/*.test.js"] } },
    ],
  },
});
