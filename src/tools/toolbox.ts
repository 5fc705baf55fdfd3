// The tools as each caller gets them: a host over MCP, a delegate through its channel, or a program.
import type { z } from "zod";
import { parseFlags } from "../config/load.ts";
import { DeputantError } from "../errors.ts";
import { CallSession } from "../runs/calls/session.ts";
import { remoteCaller } from "../runs/calls/socket.ts";
import { openRun } from "../runs/find.ts";
import { flagsOf, type PlanOptions } from "../runs/options.ts";
import { delegate } from "../runs/recipes/delegate.ts";
import type { Run } from "../runs/run.ts";
import { recipeTools, type Tool, toolsOf } from "./tools.ts";

// For the CLI, which may not import from runs/.
export { replyOf } from "../runs/calls/reply.ts";
export { readInput } from "../runs/start/read-input.ts";
export { remoteCaller };

export interface Toolbox {
  tools: Record<string, Tool>;
  /** Stops all that the tools started, except plans. */
  close(): Promise<void>;
}

/** A tool in the shape that the `ai` SDK takes. */
export interface AgentTool {
  description: string;
  inputSchema: z.ZodObject;
  /** Resolves to the text for the model. Throws for a refused call or aborted work, which the SDK tells the model. */
  execute(input: Record<string, unknown>, options?: { abortSignal?: AbortSignal }): Promise<string>;
}

/** The tools of `deputant mcp`, for the `tools` of an `ai` SDK loop. */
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

/** The tools that a delegate has. The engine at the channel's other end stops what they started. */
export function remoteTools(channel: string): Toolbox {
  return { tools: toolsOf(remoteCaller(channel)), close: async () => undefined };
}

/** All the tools. They run with the person's options, which no argument of a tool can change. */
export function openTools(given: PlanOptions): Toolbox {
  const options = { ...given, shareJobs: true };
  parseFlags(flagsOf(options));
  const session = new CallSession({
    delegate: (job, signal) => delegate(job, { ...options, signal }),
    open: (id) => openOwn(id, options),
    resumption: () => ({ cwd: options.cwd, customAgents: options.customAgents }),
  });
  return { tools: toolsOf(session, recipeTools(session, options)), close: () => session.close() };
}

async function openOwn(id: string, options: PlanOptions): Promise<Run> {
  const run = await openRun(id);
  if (await run.belongsTo(options)) return run;
  await run.close();
  throw new DeputantError("no-run", `The run ${id} belongs to another project.`);
}
