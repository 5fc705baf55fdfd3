import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  root: fileURLToPath(new URL("../../", import.meta.url)),
  test: {
    include: ["test/install/*.test.ts"],
    setupFiles: ["test/support/isolate.ts"],
    testTimeout: 240_000,
    hookTimeout: 90_000,
  },
});
