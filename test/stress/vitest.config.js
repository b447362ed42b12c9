import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/stress/*.stress.js"],
    fileParallelism: false,
    reporters: "verbose",
    testTimeout: 30 * 60_000,
    hookTimeout: 120_000,
  },
});
