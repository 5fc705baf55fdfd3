import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { withLogin } from "../../src/worker/agents/login.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const FINISHED = { kind: "finished", text: "" };
const REFUSED = { kind: "refused", cause: "login", message: "" };
const tokens = (age, account = "me") => ({
  accessToken: `${age}-access`,
  refreshToken: `${age}-refresh`,
  account_id: account,
});
const read = (file) => JSON.parse(readFileSync(file, "utf8"));

function setUp() {
  const [user, home] = [scratch(), scratch()];
  writeFiles(user, { "auth.json": JSON.stringify({ oauth: tokens("old"), other: { token: "private" } }) });
  const login = { file: join(user, "auth.json"), copy: ".agent/auth.json", key: "oauth" };
  const copy = join(home, login.copy);
  const during = (act, end = FINISHED) =>
    withLogin(login, home, async () => {
      await act();
      return end;
    });
  return { user, home, login, copy, during };
}

test("a rotated token reaches the user's file during the turn, and no copy stays behind", async () => {
  const { login, copy, during } = setUp();
  await during(async () => {
    expect(read(copy)).toEqual({ oauth: tokens("old") });
    writeFileSync(copy, JSON.stringify({ oauth: tokens("new"), other: "planted" }));
    await vi.waitUntil(() => read(login.file).oauth.refreshToken === "new-refresh", 30_000);
  });

  expect(read(login.file)).toEqual({ oauth: tokens("new"), other: { token: "private" } });
  expect(existsSync(copy)).toBe(false);
});

test("a token that rotates elsewhere reaches the agent, and losing that race is no bad login", async () => {
  const { login, copy, during } = setUp();
  const end = await during(async () => {
    writeFileSync(login.file, JSON.stringify({ oauth: tokens("new") }));
    await vi.waitUntil(() => read(copy).oauth.refreshToken === "new-refresh", 30_000);
  }, REFUSED);

  expect(end.cause).toBe("overloaded");
  expect((await during(() => {}, REFUSED)).cause).toBe("login");
});

test.each([
  ["a logout", "{}"],
  ["a cleared token", JSON.stringify({ oauth: { ...tokens("new"), refreshToken: "" } })],
  ["another account", JSON.stringify({ oauth: tokens("new", "someone") })],
  ["another API key", JSON.stringify({ oauth: { ...tokens("new"), OPENAI_API_KEY: "theirs" } })],
  ["another bare key", JSON.stringify({ oauth: { ...tokens("new"), key: "theirs" } })],
  ["another server", JSON.stringify({ oauth: { ...tokens("new"), enterpriseUrl: "theirs.example" } })],
  ["a half-written file", '{"oauth":'],
])("%s never reaches the user", async (_name, text) => {
  const { login, copy, during } = setUp();
  const before = readFileSync(login.file, "utf8");
  await during(() => writeFileSync(copy, text));

  expect(readFileSync(login.file, "utf8")).toBe(before);
});

test("a key that is no API key may rotate with the tokens", async () => {
  const { login, copy, during } = setUp();
  const oauth = { ...tokens("new"), signingKey: "new-key" };
  await during(() => writeFileSync(copy, JSON.stringify({ oauth })));

  expect(read(login.file).oauth).toEqual(oauth);
});

test("a rotation that the engine did not live to see is carried back by the next turn", async () => {
  const { home, login, copy, during } = setUp();
  const left = {};
  await during(() => {
    for (const name of readdirSync(join(home, ".agent"))) left[name] = readFileSync(join(home, ".agent", name));
  });
  writeFiles(join(home, ".agent"), left);
  writeFileSync(copy, JSON.stringify({ oauth: tokens("new") }));
  await during(() => {});

  expect(read(login.file).oauth).toEqual(tokens("new"));
});

test("a link in the scratch home does not lead the clean-up to the user's file", async () => {
  const { user, home, login, during } = setUp();
  await during(() => {
    rmSync(join(home, ".agent"), { recursive: true });
    symlinkSync(user, join(home, ".agent"));
  });

  expect(readdirSync(user)).toEqual(["auth.json"]);
  expect(read(login.file).oauth).toEqual(tokens("old"));
});
