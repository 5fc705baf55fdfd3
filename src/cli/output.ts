// Results go to stdout, and everything else to stderr. Neither passes an escape sequence on.
import { createInterface } from "node:readline/promises";
import { inert } from "../text.ts";

/** The flags that every command takes. */
export interface Globals {
  json?: boolean;
  run?: string;
}

/** Prints a result: the value with `--json`, and otherwise its text. */
export function print({ json }: Globals, value: unknown, asText: () => string): void {
  if (json) printJson(value);
  else printText(asText());
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, undefined, process.stdout.isTTY ? 2 : undefined)}\n`);
}

export function printText(given: string): void {
  const text = inert(given);
  if (text) process.stdout.write(text.endsWith("\n") ? text : `${text}\n`);
}

/**
 * Prints text that a program may read, such as a patch. It stays exact in a pipe, and loses its escapes on a terminal.
 */
export function printExact(text: string): void {
  process.stdout.write(process.stdout.isTTY ? inert(text) : text);
}

/** Like `printExact`, for text of any size. With `--json`, it is the one `field` of the document. */
export async function printStream({ json }: Globals, field: string, pieces: AsyncIterable<string>): Promise<void> {
  // The document opens with the first piece, so that an error before it is the only one printed.
  let opening = `{${JSON.stringify(field)}:"`;
  for await (const piece of pieces) {
    const text = json ? opening + JSON.stringify(piece).slice(1, -1) : process.stdout.isTTY ? inert(piece) : piece;
    opening = "";
    // A reader such as `head` may have left.
    if (await new Promise((resolve) => process.stdout.write(text, resolve))) return;
  }
  if (json) process.stdout.write(`${opening}"}\n`);
}

/** Tells the person something that is no part of the result. */
export function say(text: string): void {
  process.stderr.write(`${inert(text)}\n`);
}

export function hasTerminal({ json }: Globals): boolean {
  return !json && process.stdin.isTTY && process.stderr.isTTY && !process.env.CI;
}

/** Ctrl-C or the end of input answers with nothing. */
export async function ask(question: string): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  try {
    return (await Promise.race([terminal.question(`${inert(question)} `).catch(() => ""), closed])).trim();
  } finally {
    terminal.close();
  }
}

export async function confirm(question: string): Promise<boolean> {
  return /^y(es)?$/i.test(await ask(`${question} [y/N]`));
}
