import type { Protocol } from "./profile.ts";
import { RESETS_AT } from "./script.ts";
import { sendEvents, sendJson, textOf } from "./wire.ts";

const FAILURES = {
  "rate-limit": [429, { type: "requests", code: "rate_limit_exceeded", message: "Rate limit reached for requests." }],
  "usage-limit": [
    429,
    { type: "usage_limit_reached", message: "The usage limit has been reached", resets_at: RESETS_AT },
  ],
  login: [401, { type: "invalid_request_error", code: "invalid_api_key", message: "Incorrect API key provided." }],
  overloaded: [500, { type: "server_error", message: "The server had an error while processing your request." }],
};

/** OpenAI's Responses API. */
export const responses: Protocol = {
  read({ path, body }) {
    if (!path.endsWith("/responses")) return undefined;
    const system = [body.instructions ?? ""];
    const prompts = [];
    const tools = [...(body.tools ?? [])];
    let results = [];
    for (const item of body.input) {
      if (item.tools) tools.push(...item.tools);
      else if (item.type?.endsWith("_call_output")) results.push(textOf(item.output));
      else if (item.role === "system" || item.role === "developer") system.push(textOf(item.content));
      else if (item.role === "user") {
        prompts.push(textOf(item.content));
        results = [];
      }
    }
    const names = tools.flatMap((tool) => tool.tools ?? tool).map((tool) => tool.name ?? tool.type);
    return { model: body.model, system: system.join("\n"), prompts, results, tools: names };
  },

  reply(response, { id, content, tokens }, { body }) {
    const item = { id: `item_${id}`, status: "completed", ...itemOf(content, `call_${id}`) };
    const input = tokens.input + tokens.cacheRead;
    const usage = {
      input_tokens: input,
      input_tokens_details: { cached_tokens: tokens.cacheRead },
      output_tokens: tokens.output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: input + tokens.output,
    };
    const head = { id: `resp_${id}`, object: "response", created_at: 0, model: body.model };
    const whole = { ...head, status: "completed", output: [item], usage };
    if (!body.stream) return sendJson(response, 200, whole);

    const says = "text" in content;
    sendEvents(response, [
      { type: "response.created", response: head },
      { type: "response.output_item.added", output_index: 0, item: says ? { ...item, content: [] } : item },
      ...(says ? [{ type: "response.output_text.delta", item_id: item.id, output_index: 0, delta: content.text }] : []),
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response: whole },
    ]);
  },

  refuse(response, failure) {
    const [status, error] = FAILURES[failure];
    sendJson(response, status, { error });
  },
};

function itemOf(content, callId) {
  if ("text" in content) {
    return {
      type: "message",
      role: "assistant",
      content: [{ type: "output_text", text: content.text, annotations: [] }],
    };
  }
  const { input, ...tool } = content;
  return typeof input === "string"
    ? { type: "custom_tool_call", call_id: callId, ...tool, input }
    : { type: "function_call", call_id: callId, ...tool, arguments: JSON.stringify(input) };
}
