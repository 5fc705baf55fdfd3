import type { z } from "zod";
import { DeputantError } from "../errors.ts";
import type { PlanOptions } from "../runs/options.ts";
import { openTools } from "./open.ts";

/** A tool in the shape that the `ai` SDK takes. */
export interface AgentTool {
  description: string;
  inputSchema: z.ZodObject;
  /** Resolves to the text for the model. Throws for a refused call or aborted work, which the SDK tells the model. */
  execute(input: Record<string, unknown>, options?: { abortSignal?: AbortSignal }): Promise<string>;
}

export async function agentTools(options: PlanOptions = {}): Promise<Record<string, AgentTool>> {
  const { tools, close } = openTools(options);
  if (options.signal?.aborted) await close();
  options.signal?.addEventListener("abort", () => void close());
  const entries = Object.entries(tools).map(([name, { description, schema, run }]): [string, AgentTool] => {
    const execute: AgentTool["execute"] = async (input, { abortSignal } = {}) => {
      const { kind, text } = await run(schema.parse(input), { signal: abortSignal });
      if (kind === "aborted") throw new DeputantError("aborted", text);
      return text;
    };
    return [name, { description, inputSchema: schema, execute }];
  });
  return Object.fromEntries(entries);
}
