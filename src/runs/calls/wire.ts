// What crosses a channel: one request a connection, then lines of progress and one ending. Hanging up cancels.
import { z } from "zod";
import type { Reply } from "./caller.ts";

const id = z.string();
const patienceMs = z.number().optional();
const job = z.strictObject({ prompt: z.string(), description: z.string().optional() });

export const requestSchema = z.discriminatedUnion("method", [
  z.strictObject({ method: z.literal("delegate"), job, patienceMs }),
  z.strictObject({ method: z.literal("send"), id, message: z.string(), patienceMs }),
  z.strictObject({ method: z.literal("output"), id, wait: z.boolean(), patienceMs }),
  z.strictObject({ method: z.literal("stop"), id, patienceMs }),
]);

export type ChannelRequest = z.infer<typeof requestSchema>;

export type ChannelLine = { progress: string } | { reply: Reply } | { error: { code: string; message: string } };
