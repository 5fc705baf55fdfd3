import { z } from "zod";

// Extension notifications for what opencode leaves out of the protocol. assets/opencode-plugin.js sends them.

/** One request to the model has been answered. */
export const STEP = "_deputant/step";
export const stepSchema = z.object({
  input: z.number().nonnegative(),
  output: z.number().nonnegative(),
  cacheRead: z.number().nonnegative(),
  cacheWrite: z.number().nonnegative(),
  cost: z.number().positive().optional(),
});

/** What made the agent give up, or wait and try again. A lost connection or a broken stream has no status. */
export const PROVIDER_ERROR = "_deputant/provider_error";
export const providerErrorSchema = z.object({
  status: z.number().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  body: z.string(),
});
