import type { z } from "zod";

/** `undefined` where the text is absent, is not JSON, or does not fit the schema. */
export function parseAs<T>(schema: z.ZodType<T>, text = ""): T | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
