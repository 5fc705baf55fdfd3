import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { resolveAgent } from "../../../src/worker/agents/registry.ts";
import { answeredThenIgnored, probeServer } from "../mcp-probe.ts";
import { API_KEY, api, apiAnthropic, apiGoogle, apiOpenai } from "../mock/profiles/api.ts";
import { RESETS_AT, steps, TOKENS } from "../mock/script.ts";
import { sessionWith } from "../mock/user.ts";
import { sendEvents } from "../mock/wire.ts";
import { openSession } from "../session.ts";

async function start(profile, script, options) {
  const session = await sessionWith(profile, { confined: false, ...options });
  session.script(script);
  return session;
}

/** The same agent, on a wire whose replies are these. */
function replying(profile, reply) {
  return { ...profile, protocol: { ...profile.protocol, reply } };
}

describe.each([api, apiAnthropic, apiOpenai, apiGoogle])("$name", (profile) => {
  test("works through its tools, resumes, and counts each turn's own tokens", async () => {
    const script = (asked) =>
      asked.prompts.length === 1
        ? steps({ write: { path: "src/a.txt", content: "é\n" } }, { shell: "env" }, { say: "Built" })(asked)
        : { say: "Fixed" };
    const { turn, mock, cwd } = await start(profile, script, { files: { "AGENTS.md": "Indent with seven spaces." } });

    const first = await turn("Build");
    expect(first.end).toEqual({ kind: "finished", text: "Built" });
    expect(first.usage).toEqual(mock.spent());
    expect(readFileSync(join(cwd, "src/a.txt"), "utf8")).toBe("é\n");
    const { system, results, headers } = mock.seen.at(-1);
    expect(system).toContain("Indent with seven spaces.");
    expect(JSON.stringify(headers)).toContain(API_KEY);
    expect(results[1]).toMatch(/^HOME=/m);
    expect(results[1]).not.toContain("API_KEY");

    const second = await turn("Fix");
    expect(second.end).toEqual({ kind: "finished", text: "Fixed" });
    expect(second.usage).toEqual(TOKENS);
    expect(mock.seen.at(-1).prompts).toEqual(["Build", "Fix"]);
  });

  test("tells the four refusals apart, and retries none", async () => {
    const { turn, mock } = await start(profile, ({ prompts }) => ({ fail: prompts.at(-1).split("\n").at(-1) }));
    const ends = {};

    for (const cause of ["rate-limit", "usage-limit", "login", "overloaded"]) {
      ends[cause] = (await turn(cause)).end;
      expect(ends[cause]).toMatchObject({ kind: "refused", cause });
    }

    expect(mock.seen).toHaveLength(4);
    expect(ends.login.message).toMatch(/Set \w+_API_KEY/);
    expect(ends["usage-limit"].resetsAt).toBe(profile === apiGoogle ? undefined : RESETS_AT * 1000);
  });
});

test.each([
  [apiAnthropic, { cache_control: { type: "ephemeral" } }],
  [apiOpenai, { prompt_cache_key: expect.any(String), store: false }],
])("asks for prompt caching where a provider has to be asked (%#)", async (profile, expected) => {
  const bodies = [];
  const watched = replying(profile, (response, reply, request) => {
    bodies.push(request.body);
    profile.protocol.reply(response, reply, request);
  });

  await (await start(watched, steps({ say: "Done" }))).turn("Build");

  expect(bodies).toMatchObject([expected]);
});

test("a turn that is stopped in a command can be continued", async () => {
  const script = ({ prompts }) => (prompts.length === 1 ? { shell: "sleep 600" } : { say: "Done" });
  const { turn } = await start(api, script);

  const stop = new AbortController();
  const onEvent = ({ type }) => type === "tool-start" && stop.abort();

  const stopped = await turn("Build", { signal: stop.signal, onEvent });

  expect(stopped).toMatchObject({ end: { kind: "stopped" }, usage: TOKENS });
  expect((await turn("Go on")).end).toEqual({ kind: "finished", text: "Done" });
});

test("a turn that is stopped while the model thinks ends at once", async () => {
  const stop = new AbortController();
  const { turn } = await start(api, () => {
    stop.abort();
    return { hang: true };
  });

  expect((await turn("Build", { signal: stop.signal })).end).toEqual({ kind: "stopped", text: "" });
});

test("an overload in the middle of a stream is a refusal", async () => {
  const error = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
  const begun = { type: "message_start", message: { id: "1", model: "m", usage: { input_tokens: 1 } } };
  const broken = replying(apiAnthropic, (response) => sendEvents(response, [begun, error]));

  const { end } = await (await start(broken, steps({ say: "Done" }))).turn("Build");

  expect(end).toMatchObject({ kind: "refused", cause: "overloaded" });
});

test("a reply that is cut short does not finish the turn", async () => {
  const choices = [{ delta: { content: "All tests pa" }, finish_reason: "length" }];
  const cut = replying(api, (response) => sendEvents(response, [{ choices }]));

  const { end, usage } = await (await start(cut, steps({ say: "Done" }))).turn("Build");

  expect(end).toMatchObject({ kind: "failed", text: "All tests pa", message: expect.stringContaining("cut off") });
  expect(usage).toBeUndefined();
});

test("a server that is not running is named, and not waited for", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const host = `127.0.0.1:${server.address().port}`;
  server.close();

  const { end } = await (
    await openSession("api:ollama/small", { env: { HOME: process.env.HOME, OLLAMA_HOST: host }, confined: false })
  ).turn("Build");

  expect(end).toMatchObject({ cause: "cannot-start", message: expect.stringContaining(host) });
});

test("a remote provider is reached through the user's proxy", async () => {
  const asked = [];
  const proxy = createServer().on("connect", (request, socket) => {
    asked.push(request.url);
    socket.end("HTTP/1.1 502 Bad Gateway\r\n\r\n");
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => proxy.close());
  const env = {
    ...process.env,
    LAB_BASE_URL: "https://lab.invalid/v1",
    HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`,
  };

  await (await openSession("api:lab/small", { env, confined: false })).turn("Build");

  expect(asked).toEqual(["lab.invalid:443"]);
});

test("calls the turn's MCP server, and gives up on a call at the turn's timeout", async () => {
  const { turn, mock, home } = await start(api, answeredThenIgnored);

  const { end } = await turn("Build", { mcp: probeServer(home, 1000) });

  expect(end.kind).toBe("finished");
  expect(mock.seen.at(-1).results).toEqual(["hello you from builder", "greet did not answer in 1 s."]);
});

test.each([
  ["api:claude", {}, "Write api:PROVIDER/MODEL"],
  ["api:anthropic/claude", {}, "Set ANTHROPIC_API_KEY"],
  ["api:my-lab/model", {}, "set MY_LAB_BASE_URL"],
  ["api:lab/model", { LAB_BASE_URL: "localhost:8080" }, "LAB_BASE_URL is not an address"],
])("%s is refused before any work, naming the fix", async (spec, env, fix) => {
  await expect(resolveAgent(spec, { env, cwd: "/" })).rejects.toThrow(fix);
});
