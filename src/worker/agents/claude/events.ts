import { z } from "zod";

// The parts of `claude --output-format stream-json` that the adapter uses.

const count = z.number().nullish();

const tokens = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
});

const block = z
  .discriminatedUnion("type", [
    z.object({ type: z.literal("text"), text: z.string() }),
    z.object({
      type: z.literal("tool_use"),
      id: z.string(),
      name: z.string(),
      input: z.record(z.string(), z.unknown()),
    }),
    z.object({
      type: z.literal("tool_result"),
      tool_use_id: z.string(),
      is_error: z.boolean().optional(),
      content: z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]).optional(),
    }),
  ])
  .optional()
  .catch(undefined);

const modelUsage = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadInputTokens: z.number(),
  cacheCreationInputTokens: z.number(),
  costUSD: z.number(),
  costBasis: z.string().optional(),
});

const result = z.object({
  type: z.literal("result"),
  session_id: z.string(),
  subtype: z.string(),
  is_error: z.boolean(),
  result: z.string().nullish(),
  errors: z.array(z.string()).optional().catch(undefined),
  api_error_status: count,
  usage: tokens.optional(),
  /** Unlike `modelUsage` and `total_cost_usd`, this leaves out the session's earlier turns. */
  model_usage_since_last_result: z.record(z.string(), modelUsage).optional().catch(undefined),
});

export const eventSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("assistant"),
    session_id: z.string(),
    /** Set on a notice of the CLI's own, which is no reply of the model. */
    error: z.string().optional(),
    message: z.object({ id: z.string(), content: z.array(block), usage: tokens.optional() }),
  }),
  z.object({ type: z.literal("user"), message: z.object({ content: z.array(block) }) }),
  z.object({
    type: z.literal("stream_event"),
    event: z.discriminatedUnion("type", [
      z.object({ type: z.literal("message_start"), message: z.object({ id: z.string(), usage: tokens }) }),
      z.object({ type: z.literal("message_delta"), usage: tokens }),
      z.object({ type: z.literal("content_block_delta"), delta: z.object({ text: z.string() }) }),
    ]),
  }),
  z.object({
    type: z.literal("rate_limit_event"),
    rate_limit_info: z.object({ status: z.string(), resetsAt: z.number().optional() }),
  }),
  result,
]);

export type Tokens = z.infer<typeof tokens>;
export type Block = z.infer<typeof block>;
export type Result = z.infer<typeof result>;
