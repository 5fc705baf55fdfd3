import type { Protocol } from "./profile.ts";
import { sendEvents, sendJson, textOf } from "./wire.ts";

const quota = (quotaId, retryDelay) => [
  { "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations: [{ quotaId }] },
  { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay },
];
// Google words both limits alike; only the quota's id tells them apart.
const EXCEEDED = "You exceeded your current quota, please check your plan and billing details.";

const FAILURES = {
  "rate-limit": [429, "RESOURCE_EXHAUSTED", EXCEEDED, quota("GenerateRequestsPerMinutePerProjectPerModel", "1s")],
  "usage-limit": [429, "RESOURCE_EXHAUSTED", EXCEEDED, quota("GenerateRequestsPerDayPerProjectPerModel", "30s")],
  login: [401, "UNAUTHENTICATED", "Request had invalid authentication credentials."],
  overloaded: [500, "INTERNAL", "An internal error has occurred."],
};

/** Google's `generateContent` API. */
export const generateContent: Protocol = {
  read({ path, body }) {
    const model = /\/models\/([^:]+):(streamG|g)enerateContent/.exec(path)?.[1];
    if (!model) return undefined;
    const prompts = [];
    let results = [];
    for (const part of body.contents.filter(({ role }) => role === "user").flatMap(({ parts }) => parts)) {
      const response = part.functionResponse?.response;
      if (response) results.push(response.output ?? response.content ?? response.error ?? "");
      else {
        prompts.push(part.text);
        results = [];
      }
    }
    const tools = (body.tools ?? []).flatMap((group) => group.functionDeclarations ?? []).map((tool) => tool.name);
    return { model, system: textOf(body.systemInstruction?.parts), prompts, results, tools };
  },

  reply(response, { content, tokens }, { path }) {
    const part = "text" in content ? content : { functionCall: { name: content.name, args: content.input } };
    const prompt = tokens.input + tokens.cacheRead;
    // Thinking is billed as output, but counted apart from it.
    const thoughts = tokens.output / 4;
    const whole = {
      candidates: [{ index: 0, content: { role: "model", parts: [part] }, finishReason: "STOP" }],
      usageMetadata: {
        promptTokenCount: prompt,
        cachedContentTokenCount: tokens.cacheRead,
        candidatesTokenCount: tokens.output - thoughts,
        thoughtsTokenCount: thoughts,
        totalTokenCount: prompt + tokens.output,
      },
    };
    if (path.includes(":stream")) sendEvents(response, [whole]);
    else sendJson(response, 200, whole);
  },

  refuse(response, failure) {
    const [code, status, message, details] = FAILURES[failure];
    sendJson(response, code, { error: { code, status, message, details } });
  },
};
