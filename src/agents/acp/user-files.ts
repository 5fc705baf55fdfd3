import { statSync } from "node:fs";
import { textIn } from "../../files.ts";
import { parseJsonc } from "../../json.ts";

/** JSON with comments and trailing commas, as Gemini CLI and opencode accept it. */
export function parseSettings(text: string): unknown {
  const { value, error } = parseJsonc(text);
  if (error) throw new Error(`${error.problem} on line ${error.line}.`);
  return value ?? {};
}

/** A folder counts as no file: `.env` is also a usual name for a Python environment. */
export function textOf(path: string): string | undefined {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? textIn(path) : undefined;
}
