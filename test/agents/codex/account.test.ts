import { expect, test } from "vitest";
import { readAccount } from "../../../src/worker/agents/codex/account.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";

test("a provider's bearer token is masked when a key is used beside it", () => {
  const folder = scratch();
  writeFiles(folder, {
    "config.toml": `model_provider = "own"
[model_providers.own]
base_url = "http://127.0.0.1:1"
requires_openai_auth = true
experimental_bearer_token = "the-bearer"
`,
  });

  expect(readAccount({ CODEX_HOME: folder, CODEX_API_KEY: "the-key" }).secrets).toEqual(["the-bearer", "the-key"]);
});
