import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

// These tests download packages, so they get the machine's mirrors and certificates, which all others do without.
const FOR_DOWNLOADS =
  /^(https?_proxy|no_proxy|npm_config_registry|pip_(cert|index_url)|goproxy|ssl_cert_.*|.*_ca_(certs|bundle))$/i;
const variables = Object.fromEntries(Object.entries(process.env).filter(([name]) => FOR_DOWNLOADS.test(name)));

export default defineConfig({
  root: fileURLToPath(new URL("../../", import.meta.url)),
  test: {
    include: ["test/projects/*.test.ts", "test/check/runners.test.ts"],
    env: { DEPUTANT_TEST_DOWNLOADS: JSON.stringify(variables), DEPUTANT_TEST_RUNNERS: "1" },
    globalSetup: ["test/support/build.ts"],
    setupFiles: ["test/support/isolate.ts"],
    testTimeout: 600_000,
    hookTimeout: 90_000,
  },
});
