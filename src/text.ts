import { stripVTControlCharacters } from "node:util";

/** Text that a terminal shows and never obeys: no escape sequences, controls or direction overrides. */
export function inert(text: string): string {
  return stripVTControlCharacters(text).replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "");
}

export function oneLine(text: string, length: number): string {
  const characters = [
    ...inert(text.slice(0, length * 8))
      .replace(/\s+/g, " ")
      .trim(),
  ];
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : characters.join("");
}

/** One word for a shell, in quotes unless it is plain. */
export function shellWord(text: string): string {
  return /^[\w.:/-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

/** A run of at least `shortest` backticks that nothing in the text can close. */
export function fenceFor(text: string, shortest: number): string {
  let length = shortest;
  for (const [run] of text.matchAll(/`+/g)) length = Math.max(length, run.length + 1);
  return "`".repeat(length);
}

/** A code block that holds the text, whatever that contains. */
export function fenced(text: string): string {
  const marks = fenceFor(text, 4);
  return `${marks}\n${text.trimEnd()}\n${marks}`;
}

/** What a run stores in place of a secret in its plan or settings: the variable's name, and a tag. */
export const STAND_IN = /\[masked:[\w.-]+:[0-9a-f]{8}\]/g;

/** The first few, and then how many were left out. */
export function firstFew(items: string[], most: number): string[] {
  return items.length > most ? [...items.slice(0, most), `and ${items.length - most} more`] : items;
}
