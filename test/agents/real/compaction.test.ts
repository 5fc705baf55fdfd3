import { expect, test } from "vitest";
import { claude } from "../mock/profiles/claude.ts";
import { codex } from "../mock/profiles/codex.ts";
import { TOKENS } from "../mock/script.ts";
import { sessionWith } from "../mock/user.ts";

test.each([claude, codex])(
  "$name shortens a full conversation, and its summary is not the turn's result",
  async (profile) => {
    const reply = (response, answer, request) => {
      const tokens = "text" in answer.content ? TOKENS : { ...TOKENS, input: 2_000_000 };
      profile.protocol.reply(response, { ...answer, tokens }, request);
    };
    const { mock, turn, script } = await sessionWith({ ...profile, protocol: { ...profile.protocol, reply } });
    script((conversation) => {
      if (mock.seen.length === 0) return { shell: "echo some work" };
      return { say: conversation.prompts.join().includes("The story so far.") ? "Done." : "The story so far." };
    });
    const { end, usage } = await turn("build");

    expect(end).toEqual({ kind: "finished", text: "Done." });
    expect(usage.input).toBe(2_000_000 + (mock.seen.length - 1) * TOKENS.input);
  },
);
