import type { Protocol } from "./profile.ts";
import { responses } from "./responses.ts";
import { RESETS_AT } from "./script.ts";
import { sendEvents, textOf } from "./wire.ts";

/** OpenAI's Chat Completions API, which most local servers and gateways speak. */
export const chatCompletions: Protocol = {
  read({ path, body }) {
    if (!path.endsWith("/chat/completions")) return undefined;
    const system = [];
    const prompts = [];
    let results = [];
    for (const { role, content } of body.messages) {
      if (role === "system") system.push(textOf(content));
      if (role === "tool") results.push(textOf(content));
      if (role === "user") {
        prompts.push(textOf(content));
        results = [];
      }
    }
    const tools = (body.tools ?? []).map((tool) => tool.function.name);
    return { model: body.model, system: system.join("\n"), prompts, results, tools };
  },

  reply(response, { id, content, tokens }, { body }) {
    const says = "text" in content;
    const call = { name: content.name, arguments: JSON.stringify(content.input) };
    const delta = says
      ? { content: content.text }
      : { tool_calls: [{ index: 0, id: `call_${id}`, type: "function", function: call }] };
    const prompt = tokens.input + tokens.cacheRead;
    const usage = {
      prompt_tokens: prompt,
      prompt_tokens_details: { cached_tokens: tokens.cacheRead },
      completion_tokens: tokens.output,
      total_tokens: prompt + tokens.output,
    };
    const head = { id: `chatcmpl-${id}`, object: "chat.completion.chunk", created: 0, model: body.model };
    sendEvents(response, [
      { ...head, choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
      { ...head, choices: [{ index: 0, delta: {}, finish_reason: says ? "stop" : "tool_calls" }] },
      // A stream has no usage unless the client asks for it.
      ...(body.stream_options?.include_usage ? [{ ...head, choices: [], usage }] : []),
      "[DONE]",
    ]);
  },

  refuse(response, failure) {
    // A client that obeys this header by itself goes silent for hours.
    if (failure === "usage-limit") response.setHeader("retry-after", Math.round(RESETS_AT - Date.now() / 1000));
    if (failure === "rate-limit") response.setHeader("retry-after", 1);
    responses.refuse(response, failure);
  },
};
