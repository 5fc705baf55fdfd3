import { remoteCaller } from "../runs/calls/remote.ts";
import { toolsOf } from "./basic.ts";
import type { Toolbox } from "./tool.ts";

export { readInput } from "../runs/read-input.ts";
export { remoteCaller };

/** The tools that a delegate has. The engine at the channel's other end stops what they started. */
export function remoteTools(channel: string): Toolbox {
  return { tools: toolsOf(remoteCaller(channel)), close: async () => undefined };
}
