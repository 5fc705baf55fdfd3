import type { Protocol } from "./profile.ts";
import { RESETS_AT } from "./script.ts";
import { sendEvents, sendJson, textOf } from "./wire.ts";

const FAILURES = {
  "rate-limit": [429, "rate_limit_error", "This request would exceed your rate limit.", { "retry-after": "1" }],
  "usage-limit": [
    429,
    "rate_limit_error",
    "You have reached your usage limit.",
    {
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-reset": String(RESETS_AT),
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
    },
  ],
  login: [401, "authentication_error", "invalid x-api-key"],
  overloaded: [500, "api_error", "Internal server error"],
};

/** Anthropic's Messages API. */
export const anthropic: Protocol = {
  read({ path, body }) {
    if (!/\/messages(\?|$)/.test(path)) return undefined;
    const prompts = [];
    let results = [];
    for (const { content } of body.messages.filter((message) => message.role === "user")) {
      const returned = typeof content === "string" ? [] : content.filter((part) => part.type === "tool_result");
      results.push(...returned.map((part) => textOf(part.content)));
      // After a stopped turn, the next prompt shares a message with the last tool result.
      const text = textOf(content);
      if (returned.length > 0 && !text.replace(/<system-reminder>.*?<\/system-reminder>/gs, "").trim()) continue;
      prompts.push(text);
      results = [];
    }
    const notes = body.messages.filter((message) => message.role === "system").map(({ content }) => textOf(content));
    const tools = (body.tools ?? []).map((tool) => tool.name);
    return { model: body.model, system: [textOf(body.system), ...notes].join("\n"), prompts, results, tools };
  },

  reply(response, { id, content, tokens }, { body }) {
    const usage = {
      input_tokens: tokens.input,
      output_tokens: tokens.output,
      cache_read_input_tokens: tokens.cacheRead,
      cache_creation_input_tokens: tokens.cacheWrite,
    };
    const message = { id: `msg_${id}`, type: "message", role: "assistant", model: body.model };
    const says = "text" in content;
    const block = says ? { type: "text", ...content } : { type: "tool_use", id: `toolu_${id}`, ...content };
    const stop = { stop_reason: says ? "end_turn" : "tool_use", stop_sequence: null };
    if (!body.stream) return sendJson(response, 200, { ...message, ...stop, content: [block], usage });

    const delta = says
      ? { type: "text_delta", text: content.text }
      : { type: "input_json_delta", partial_json: JSON.stringify(content.input) };
    sendEvents(response, [
      // As in the real stream, the count of output tokens is final only at the end.
      { type: "message_start", message: { ...message, content: [], usage: { ...usage, output_tokens: 1 } } },
      { type: "content_block_start", index: 0, content_block: { ...block, ...(says ? { text: "" } : { input: {} }) } },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: stop, usage },
      { type: "message_stop" },
    ]);
  },

  refuse(response, failure) {
    const [status, type, message, headers] = FAILURES[failure];
    sendJson(response, status, { type: "error", error: { type, message } }, headers);
  },
};
