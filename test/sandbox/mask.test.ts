import fc from "fast-check";
import { expect, test } from "vitest";
import { knownSecrets, maskSecrets } from "../../src/worker/sandbox/mask.ts";

test("secret-looking values are known, and settings that merely sound like them are not", () => {
  const env = {
    OPENAI_API_KEY: "dummy-key-1",
    GITHUB_TOKEN: "dummy-key-2\n",
    DATABASE_URL: "postgres://me:dummy-key-3@db/shop",
    SHORT_SECRET: "true",
    DB_PASSWORD: "postgres",
    TOKEN_FILE: "/etc/token-file",
    MAX_OUTPUT_TOKENS: "20000000",
    SSH_AUTH_SOCK: "/tmp/agent.sock",
    PATH: "/usr/local/bin",
  };
  expect(knownSecrets(env)).toEqual(["dummy-key-1", "dummy-key-2", "dummy-key-3"]);
});

test("a secret that contains another is masked whole", () => {
  expect(maskSecrets("a dummy-key-long b", ["dummy-key", "", "dummy-key-long"])).toBe("a [masked] b");
});

test("a secret is masked in any text, plain or inside JSON", () => {
  const property = fc.property(fc.string(), fc.string({ minLength: 8 }), fc.string(), (before, body, after) => {
    const secret = `§${body}§`;
    const text = before + secret + after;
    expect(maskSecrets(text, [secret])).toBe(`${before}[masked]${after}`);
    expect(JSON.parse(maskSecrets(JSON.stringify(text), [secret]))).toBe(`${before}[masked]${after}`);
  });
  fc.assert(property, { seed: 1 });
});

test("a Claude subscription's token is masked by its shape alone", () => {
  expect(maskSecrets(`{"accessToken":"sk-ant-oat01-${"a-B_".repeat(20)}"}`, [])).toBe('{"accessToken":"[masked]"}');
});
