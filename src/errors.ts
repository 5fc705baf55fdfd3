/** Bad usage, input or set-up. The message says what happened, where, and what to do; `code` is stable. */
export class DeputantError extends Error {
  override readonly name = "DeputantError";

  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether an error, be it deputant's, the system's or SQLite's, has one of these codes. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as { code?: string } | undefined)?.code ?? "");
}

/** What `read` returns, or `undefined` if it throws. With `codes`, only an error that has one of them is passed over. */
export function orUndefined<T>(read: () => T, ...codes: string[]): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codes.length === 0 || hasCode(error, ...codes)) return undefined;
    throw error;
  }
}
