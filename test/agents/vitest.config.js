import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/agents/*.real.js"], testTimeout: 300_000, fileParallelism: false, reporters: ["verbose"] },
});
