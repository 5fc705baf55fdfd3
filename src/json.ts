import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import type { z } from "zod";
import { orUndefined } from "./errors.ts";

/** `undefined` where the text is absent, is not JSON, or does not fit the schema. */
export function parseAs<T>(schema: z.ZodType<T>, text = ""): T | undefined {
  return orUndefined(() => schema.parse(JSON.parse(text)));
}

/** Reads JSON as editors save it, with comments and trailing commas. Empty text has no value and no error. */
export function parseJsonc(text: string): { value?: unknown; error?: { problem: string; line: number } } {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return { value };
  const problem = printParseErrorCode(first.error)
    .replace(/\B[A-Z]/g, " $&")
    .toLowerCase();
  return { error: { problem, line: text.slice(0, first.offset).split("\n").length } };
}
