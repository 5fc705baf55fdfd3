import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { geminiUser } from "../../../src/worker/agents/acp/gemini-user.ts";
import { opencodeUser } from "../../../src/worker/agents/acp/opencode-user.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";
import { openSession } from "../session.ts";

function userWith(files, env = {}) {
  const home = scratch();
  writeFiles(home, files);
  return { HOME: home, ...env };
}

test("a Google sign-in gives Gemini CLI that login and its hosts, and no other variable", () => {
  const login = JSON.stringify({ refresh_token: "refresh-me" });
  const settings = '\uFEFF{\r\n  // Mine.\r\n  "security": { "auth": { "selectedType": "oauth-personal" } },\r\n}';
  const files = { ".gemini/settings.json": settings, ".gemini/oauth_creds.json": login };

  const user = geminiUser(userWith(files, { GOOGLE_CLOUD_PROJECT: "mine", OPENAI_API_KEY: "other" }));

  expect(user.files()).toEqual({ ".gemini/oauth_creds.json": login });
  expect(user.hosts).toContain("cloudcode-pa.googleapis.com");
  expect(user.env).toEqual({ GOOGLE_CLOUD_PROJECT: "mine" });
  expect(user.secrets).toEqual(["refresh-me"]);
});

test("Gemini CLI's copy of a login lasts only for the turn", async () => {
  const env = userWith(
    { ".gemini/oauth_creds.json": '{"refresh_token": "refresh-me"}' },
    { GOOGLE_GENAI_USE_GCA: "true" },
  );
  const script = '#!/bin/sh\ncp "$HOME/.gemini/oauth_creds.json" "$HOME/seen"\n';
  writeFileSync(join(env.HOME, "gemini"), script, { mode: 0o755 });
  const { turn, home } = await openSession("gemini", { env: { ...env, PATH: env.HOME }, confined: false });
  await turn("Work.");

  expect(readFileSync(join(home, "seen"), "utf8")).toContain("refresh-me");
  expect(existsSync(join(home, ".gemini/oauth_creds.json"))).toBe(false);
});

test("broken settings are refused with their file and line", () => {
  const env = userWith({ ".gemini/settings.json": '{\n  "model": oops\n}' });

  expect(() => geminiUser(env)).toThrow(/settings\.json.*line 2/);
});

test("opencode gets the key and hosts of the chosen provider alone", () => {
  const env = userWith({}, { ANTHROPIC_API_KEY: "first-key", OPENROUTER_API_KEY: "second-key" });

  const user = opencodeUser(env, "openrouter/vendor/model");

  expect(user.hosts).toEqual(["openrouter.ai"]);
  expect(user.secrets).toEqual(["second-key"]);
  expect(JSON.stringify(user)).not.toContain("first-key");
});

test("opencode uses the model last chosen in it, at the address in its own list of providers", () => {
  const files = {
    ".local/state/opencode/model.json": JSON.stringify({ recent: [{ providerID: "rare", modelID: "big" }] }),
    ".cache/opencode/models.json": JSON.stringify({ rare: { env: ["RARE_KEY"], api: "https://api.rare.example/v1" } }),
  };

  expect(opencodeUser(userWith(files, { RARE_KEY: "rare-key" }), undefined)).toMatchObject({
    model: "rare/big",
    hosts: ["api.rare.example:443"],
    env: { RARE_KEY: "rare-key" },
  });
});

test("opencode's subscription tokens are masked", () => {
  const logins = { openai: { type: "oauth", refresh: "refresh-me", access: "let-me-in", expires: 1 } };

  const user = opencodeUser(userWith({ ".local/share/opencode/auth.json": JSON.stringify(logins) }), undefined);

  expect(user).toMatchObject({ loggedIn: true, secrets: ["refresh-me", "let-me-in"] });
  expect(user.hosts).toContain("auth.openai.com");
});

test("a key that opencode's settings take from a file is filled in and masked", () => {
  const provider = { own: { options: { baseURL: "http://127.0.0.1:9000/v1", apiKey: "{file:~/key}" } } };
  const files = { ".config/opencode/opencode.json": JSON.stringify({ provider }), key: "key-in-a-file\n" };

  expect(opencodeUser(userWith(files), "own/small")).toMatchObject({
    hosts: ["127.0.0.1:9000"],
    secrets: ["key-in-a-file"],
  });
});
