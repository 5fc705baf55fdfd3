import { once } from "node:events";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { gitIn } from "../../support/scratch.ts";
import { agentsBin } from "../install.ts";
import { codex } from "../mock/profiles/codex.ts";
import { steps } from "../mock/script.ts";
import { startTokenServer } from "../mock/token-server.ts";
import { sessionWith, userWith } from "../mock/user.ts";
import { openSession } from "../session.ts";

const jwt = (claims) => `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.x`;
const config = (url) => codex.files(url)[".codex/config.toml"];

/** A user of the built-in provider, whose every address is the mock's. */
const builtIn = (env) => ({
  ...codex,
  env: () => env,
  files: (url) => ({
    ".codex/config.toml": `openai_base_url = "${url}/v1"\nchatgpt_base_url = "${url}/backend-api"\n`,
  }),
});

describe("codex", () => {
  test("a subscription works, and a token that rotates reaches the user's file", async () => {
    const fresh = { access_token: jwt({ exp: 4e9 }), refresh_token: "new-refresh" };
    const sent = await startTokenServer("auth.openai.com", fresh);
    const tokens = {
      id_token: jwt({}),
      access_token: jwt({ exp: 1 }),
      refresh_token: "old-refresh",
      account_id: "me",
    };
    const saved = JSON.stringify({ auth_mode: "chatgpt", tokens, last_refresh: new Date() });
    // The built-in provider would compress a subscriber's requests with zstd, which Node 20 cannot read.
    const files = (url) => ({
      ".codex/auth.json": saved,
      ".codex/config.toml": `chatgpt_base_url = "${url}"\n${config(url).replace(/env_key.*/, "requires_openai_auth = true")}`,
    });
    const { mock, userHome, turn, script } = await sessionWith({ ...codex, files });
    script(steps({ say: "Done." }));
    const { end, usage } = await turn("build");

    expect(end).toEqual({ kind: "finished", text: "Done." });
    expect(usage).not.toHaveProperty("cost");
    expect(mock.seen[0].headers.authorization).toBe(`Bearer ${fresh.access_token}`);
    expect(sent).toEqual(["old-refresh"]);
    expect(JSON.parse(readFileSync(join(userHome, ".codex/auth.json"))).tokens).toEqual({
      ...tokens,
      ...fresh,
    });
  });

  test("as its own installer lays it out, it has its tools; without their program, it says so", async () => {
    const { env, home } = await userWith([codex], steps({ shell: "touch made" }, { say: "Done." }));
    const vendor = join(agentsBin, `../@openai/codex-${process.platform}-${process.arch}/vendor`);
    const release = join(home, ".codex/packages/standalone/current");
    cpSync(join(vendor, readdirSync(vendor)[0]), release, { recursive: true });
    mkdirSync(join(home, ".local/bin"), { recursive: true });
    symlinkSync(join(release, "bin/codex"), join(home, ".local/bin/codex"));
    const { cwd, turn } = await openSession("codex", { env: { ...env, PATH: `${home}/.local/bin:${env.PATH}` } });
    await turn("build");
    expect(gitIn(cwd, "status", "--porcelain")).toBe("?? made");

    rmSync(join(release, "bin/codex-code-mode-host"));
    expect((await turn("build", { resume: undefined })).end).toMatchObject({
      cause: "cannot-start",
      message: expect.stringContaining("code-mode"),
    });
  });

  test("an outage before the turn begins is worth another try", async () => {
    const claims = {
      exp: 4e9,
      "https://api.openai.com/auth": { chatgpt_plan_type: "enterprise", chatgpt_account_id: "me" },
    };
    const tokens = { id_token: jwt(claims), access_token: jwt(claims), refresh_token: "old-refresh", account_id: "me" };
    const down = createServer((_, response) => response.writeHead(503).end());
    await once(down.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void down.close());
    const files = () => ({
      ...builtIn({}).files(`http://127.0.0.1:${down.address().port}`),
      ".codex/auth.json": JSON.stringify({ auth_mode: "chatgpt", tokens, last_refresh: new Date() }),
    });
    const { turn } = await sessionWith({ ...builtIn({}), files });

    const { end } = await turn("build");
    expect(end).toMatchObject({ kind: "refused", cause: "overloaded" });
  });

  test("OPENAI_API_KEY works, and its shell does not get the key", async () => {
    const { mock, turn, script } = await sessionWith(builtIn({ OPENAI_API_KEY: "the-dummy-key" }));
    script(steps({ shell: "env" }, { say: "Done." }));
    await turn("build");

    expect(mock.seen[0].headers.authorization).toBe("Bearer the-dummy-key");
    expect(mock.seen[1].results.join()).toContain("DEPUTANT_ROLE");
    expect(mock.seen[1].results.join()).not.toContain("the-dummy-key");
  });

  test("a missing login names the fix", async () => {
    const { turn } = await sessionWith(builtIn({}));

    expect((await turn("build")).end).toMatchObject({
      cause: "login",
      message: expect.stringContaining("codex login"),
    });
  });

  test("a lost connection is worth another try", async () => {
    const protocol = { ...codex.protocol, refuse: (response) => response.destroy() };
    const { turn, script } = await sessionWith({ ...codex, protocol });
    script(steps({ fail: "overloaded" }));

    expect((await turn("build")).end).toMatchObject({ kind: "refused", cause: "overloaded" });
  });

  test("the model is the one named, and nobody's MCP servers run", async () => {
    const server = '[mcp_servers.theirs]\ncommand = "touch"\nargs = ["served"]\nrequired = true\n';
    const user = {
      ...codex,
      spec: "codex:home-made",
      files: (url) => ({ ".codex/config.toml": config(url) + server }),
    };
    const { cwd, mock, turn, script } = await sessionWith(user, { files: { ".codex/config.toml": server } });
    script(steps({ say: "Done." }));

    expect((await turn("build")).end.kind).toBe("finished");
    expect(mock.seen[0].model).toBe("home-made");
    expect(mock.seen[0].tools.join(" ")).not.toMatch(/agent|web_search/);
    expect(gitIn(cwd, "status", "--porcelain")).toBe("");
  });

  test("without the sandbox, its own lets a builder commit and keeps it in the workspace", async () => {
    const { cwd, userHome, turn, script } = await sessionWith(codex, { confined: false });
    script(
      steps(
        { shell: `touch ${userHome}/out; ls ${userHome} > seen; git add -A; git commit -qm Work` },
        { say: "Done." },
      ),
    );
    await turn("build");

    expect(gitIn(cwd, "log", "-1", "--format=%s")).toBe("Work");
    expect(gitIn(cwd, "show", "HEAD:seen")).toBe("");
  });
});
