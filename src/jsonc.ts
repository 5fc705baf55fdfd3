import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";

/** Reads JSON as editors save it, with comments and trailing commas. Empty text has no value and no error. */
export function parseJsonc(text: string): { value?: unknown; error?: { problem: string; line: number } } {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return { value };
  return { error: { problem: printParseErrorCode(first.error), line: text.slice(0, first.offset).split("\n").length } };
}
