import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { tryAgents } from "../../src/index.ts";
import { openStore } from "../../src/store/git/store.ts";
import { canConfine } from "../sandbox/rig.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { anthropic } from "./mock/anthropic.ts";
import { chatCompletions } from "./mock/chat-completions.ts";
import { TOKENS } from "./mock/script.ts";
import { sendJson } from "./mock/wire.ts";
import { openSession } from "./session.ts";

afterEach(() => vi.unstubAllEnvs());

/** Says "Done." to every request, and tells Ollama's context to whoever asks. */
async function modelServer(protocol, context) {
  const bodies = [];
  const server = createServer(async (incoming, response) => {
    if (incoming.url === "/api/ps") {
      return sendJson(response, 200, { models: [{ name: "small:latest", context_length: context }] });
    }
    bodies.push(await json(incoming));
    protocol.reply(response, { id: "1", content: { text: "Done." }, tokens: TOKENS }, { body: bodies.at(-1) });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { bodies, url: `http://127.0.0.1:${server.address().port}` };
}

const turnOf = async (spec, env, prompt = "Build") =>
  (await (await openSession(spec, { env: { ...process.env, ...env }, confined: false })).turn(prompt)).end;

test("a live check says what it costs first, and names the step at which each agent stops", async () => {
  const said = [];
  const agents = { works: "command:sh word.sh > answer.txt; tail -n 3", idle: "command:sh word.sh", absent: "codex" };
  const options = {
    cwd: scratch(),
    agent: "works",
    agents,
    escalate: "command:false",
    sandbox: { enabled: canConfine },
  };

  expect(await tryAgents(options, (text) => said.push(text))).toMatchObject([
    { ok: true, detail: "managed a command, an edit, a result" },
    { ok: false, detail: "managed a command", fix: expect.stringContaining("did not edit") },
    { ok: false, fix: expect.stringContaining("not installed") },
    { name: "command:false", ok: false },
  ]);
  expect(said).toEqual([expect.stringContaining("300,000 tokens")]);
});

test.each([
  [4096, "Build", { cause: "cannot-start", message: expect.stringContaining("OLLAMA_CONTEXT_LENGTH") }],
  [32_768, "word ".repeat(30_000), { kind: "failed", message: expect.stringContaining("32768 tokens") }],
  [32_768, "Build", { kind: "finished" }],
])("a reply from Ollama with a context of %i counts only if the conversation fits", async (context, prompt, end) => {
  const { url } = await modelServer(chatCompletions, context);

  expect(await turnOf("api:ollama/small", { OLLAMA_HOST: url }, prompt)).toMatchObject(end);
});

test("another vendor's model behind Anthropic's API gets room for a long reply, and a variable sets how much", async () => {
  const { url, bodies } = await modelServer(anthropic);
  await turnOf("api:anthropic/other", { ANTHROPIC_BASE_URL: url });
  await turnOf("api:anthropic/other", { ANTHROPIC_BASE_URL: url, ANTHROPIC_MAX_OUTPUT_TOKENS: "9000" });

  expect(bodies.map((body) => body.max_tokens)).toEqual([32_000, 9000]);
});

test("a git that is too old is refused before a run is stored", async () => {
  const bin = scratch();
  writeFiles(bin, { git: "#!/bin/sh\necho git version 2.34.1" });
  chmodSync(join(bin, "git"), 0o755);
  vi.stubEnv("PATH", `${bin}:${process.env.PATH}`);

  await expect(openStore({ root: bin }, join(bin, "store"))).rejects.toThrow(/2\.38 or later, and found 2\.34\.1/);
});
