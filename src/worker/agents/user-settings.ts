// Reads the settings of the person's own agent CLIs, from which the adapters take the provider, the model and the login.
import { statSync } from "node:fs";
import { z } from "zod";
import { DeputantError, messageOf } from "../../errors.ts";
import { textIn } from "../../files.ts";
import { parseJsonc } from "../../json.ts";

/** One of an agent's own settings files. A missing or empty file reads as no settings. */
export function readUserSettings<Schema extends z.ZodType>(
  file: string,
  parse: (text: string) => unknown,
  schema: Schema,
): z.output<Schema> {
  return parseUserSettings(textIn(file) ?? "", file, parse, schema);
}

/** `source` is the file or the variable that the text came from. */
export function parseUserSettings<Schema extends z.ZodType>(
  text: string,
  source: string,
  parse: (text: string) => unknown,
  schema: Schema,
): z.output<Schema> {
  try {
    return schema.parse(text.trim() ? parse(text) : {});
  } catch (error) {
    // The rest of a parser's message may quote the file, and with it a key.
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error).split(/\n|, (\.\.\.)?"/)[0];
    throw new DeputantError("agent-settings", `${source} cannot be read: ${cause}\nFix it and try again.`);
  }
}

/** The variables that are set and whose names match. */
export function variablesMatching(env: NodeJS.ProcessEnv, wanted: (name: string) => boolean): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value && wanted(name) ? [[name, value]] : [])),
  );
}

/** JSON with comments and trailing commas, as Gemini CLI and opencode accept it. */
export function parseSettings(text: string): unknown {
  const { value, error } = parseJsonc(text);
  if (error) throw new Error(`${error.problem} on line ${error.line}.`);
  return value ?? {};
}

/** A folder counts as no file: `.env` is also a usual name for a Python environment. */
export function textIfFile(path: string): string | undefined {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? textIn(path) : undefined;
}
