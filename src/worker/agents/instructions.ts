import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { INSTRUCTION_FILES } from "../../vocabulary.ts";
import type { Turn } from "./agent.ts";

const LARGEST_BYTES = 64 * 1024;

/** The project's instructions for agents. It may be a link to anywhere, so it is read only inside the sandbox. */
export function instructionsFile(folder: string): string | undefined {
  return INSTRUCTION_FILES.map((name) => join(folder, name)).find((path) => existsSync(path));
}

/** That file's text under a line that names it, for a system prompt. Empty if there is none to read. */
export async function readInstructions(turn: Turn, file = instructionsFile(turn.cwd)): Promise<string> {
  if (!file) return "";
  const launched = await turn.launch({ argv: ["head", "-c", String(LARGEST_BYTES), file], signal: turn.signal });
  const { code, stdout } = await launched.exited;
  if (code !== 0) return "";
  const rest = Buffer.byteLength(stdout) >= LARGEST_BYTES ? "\n[The rest is in that file.]" : "";
  return `The project's own instructions, from ${basename(file)}:\n\n${stdout}${rest}`;
}

/** The prompt for an agent that has the preamble in its system prompt. */
export function withoutPreamble({ prompt, preamble = "" }: Turn): string {
  return prompt.startsWith(preamble) ? prompt.slice(preamble.length) : prompt;
}
