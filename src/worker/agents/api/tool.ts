import type { FlexibleSchema } from "ai";
import type { ToolKind } from "../agent.ts";

/** About 12,000 tokens. */
export const OUTPUT_CHARACTERS = 48_000;

/** `run` gets input that has passed `inputSchema`. What it throws goes to the model as a failed call. */
export interface Tool<Input = unknown> {
  description: string;
  kind: ToolKind;
  inputSchema: FlexibleSchema<Input>;
  writes?(input: Input): string[];
  run(input: Input): Promise<string>;
}

/** Keeps the start and the end of a long text, and says so. */
export function shortened(text: string): string {
  if (text.length <= OUTPUT_CHARACTERS) return text;
  const half = OUTPUT_CHARACTERS / 2;
  const short = `${text.slice(0, half)}\n[… too long: the middle is left out …]\n${text.slice(-half)}`;
  // A cut can split a surrogate pair, which providers refuse.
  return Buffer.from(short).toString();
}
