import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  root: fileURLToPath(new URL("../../", import.meta.url)),
  test: {
    include: ["cluster/test/*.test.ts"],
    setupFiles: ["test/support/isolate.ts"],
    // These tests mostly wait for timeouts.
    maxWorkers: 4,
    testTimeout: 240_000,
    hookTimeout: 90_000,
  },
});
