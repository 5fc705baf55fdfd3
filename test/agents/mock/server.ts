import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { Profile } from "./profile.ts";
import { type Action, type Conversation, type Script, TOKENS } from "./script.ts";
import { sendJson } from "./wire.ts";

const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/** A model on loopback that serves these agents until the test ends. An error in the script fails the test. */
export async function startMock(profiles: Profile[], script: Script) {
  /** Every request that the script answered. */
  const seen: (Conversation & { agent: string; action: Action; headers: object; body: object })[] = [];
  const errors: unknown[] = [];

  async function serve(incoming, response) {
    const [, name, path = ""] = /^\/([^/]*)(.*)$/.exec(incoming.url) ?? [];
    const profile = profiles.find((candidate) => candidate.name === name);
    const request = { path, body: JSON.parse((await text(incoming)) || "{}") };
    const conversation = incoming.method === "POST" && profile?.protocol.read(request);
    if (!conversation) return sendJson(response, 404, { error: { message: "Not found" } });

    const reply = (content, tokens = TOKENS) =>
      profile.protocol.reply(response, { id: randomUUID().replaceAll("-", ""), content, tokens }, request);
    const aside = profile.aside?.(conversation);
    if (aside !== undefined) return reply({ text: aside }, FREE);

    const action = await script(conversation);
    seen.push({ ...conversation, agent: profile.name, action, headers: incoming.headers, body: request.body });
    if ("hang" in action) return;
    if ("fail" in action) return profile.protocol.refuse(response, action.fail);
    reply("say" in action ? { text: action.say } : profile.call(action, conversation));
  }

  const server = createServer((incoming, response) =>
    serve(incoming, response).catch((error) => {
      if (error.code !== "ECONNRESET") errors.push(error);
      sendJson(response, 400, { error: { message: String(error) } });
    }),
  );
  // Codex tries a WebSocket first, and takes only this status as the end of that.
  server.on("upgrade", (_incoming, socket) =>
    socket.on("error", () => {}).end("HTTP/1.1 426 Upgrade Required\r\n\r\n"),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
    if (errors.length > 0) throw errors[0];
  });

  return {
    seen,
    urlFor: (profile: Profile) => `http://127.0.0.1:${server.address().port}/${profile.name}`,
    /** The tokens of every request answered so far. */
    spent() {
      const answered = seen.filter(({ action }) => !("hang" in action || "fail" in action)).length;
      return Object.fromEntries(Object.entries(TOKENS).map(([kind, count]) => [kind, count * answered]));
    },
  };
}
