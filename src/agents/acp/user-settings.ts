import { readFileSync, statSync } from "node:fs";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { z } from "zod";
import { DeputantError } from "../../errors.ts";

/** Another program's settings, in JSON with comments. A missing file is an empty one. */
export function readSettings<T>(path: string, schema: z.ZodType<T>): T {
  return parseSettings(textOf(path) ?? "", path, schema);
}

export function parseSettings<T>(text: string, source: string, schema: z.ZodType<T>): T {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split("\n").length;
    const problem = printParseErrorCode(errors[0].error);
    throw new DeputantError("agent-settings", `${source}:${line}: this is not valid JSON (${problem}). Correct it.`);
  }
  const parsed = schema.safeParse(value ?? {});
  if (parsed.success) return parsed.data;
  throw new DeputantError("agent-settings", `${source} needs correcting:\n${z.prettifyError(parsed.error)}`);
}

export function textOf(path: string): string | undefined {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? new TextDecoder().decode(readFileSync(path)) : undefined;
}

/** The host that the sandbox must let through for an address that `setting` holds. */
export function hostOf(address: string, setting: string): string {
  const host = URL.canParse(address) && new URL(address).host;
  if (host) return host;
  throw new DeputantError("bad-address", `${setting} is not an address. Start it with http:// or https://.`);
}
