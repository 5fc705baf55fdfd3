import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/agents/real/**", "test/browser/**", "test/install/**", "test/projects/**"],
    globalSetup: ["test/support/build.ts"],
    setupFiles: ["test/support/isolate.ts"],
    tags: [
      { name: "slow", description: "A file of whole runs, left to `npm run test:slow`." },
      { name: "sample", description: "A test of a slow file that `npm test` runs." },
    ],
    // Most tests wait on processes, so more workers than cores is quicker.
    maxWorkers: 2 * availableParallelism(),
    testTimeout: 240_000,
    hookTimeout: 90_000,
  },
});
