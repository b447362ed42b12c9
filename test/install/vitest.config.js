import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/install/*.install.js"],
    reporters: "verbose",
    testTimeout: 15 * 60_000,
    hookTimeout: 120_000,
  },
});
