import type { Prose } from "../outline.ts";

/** A line such as `**Files:** a.ts`, with the list under it. */
export interface Labelled {
  /** In lower case. */
  label: string;
  value: string;
  items: string[];
  /** The value, or the items, as written. */
  written: string[];
  line: number;
  /** The nearest lines of text on either side. */
  before: string;
  after: string;
  /** It is a checkbox, and so a step for the builder. */
  step: boolean;
  /** It is an item in the list of another. */
  nested: boolean;
}

const LABEL =
  /^\s*(?:[-*+]\s+)?(\[.\]\s+)?[*_]{0,2}(\p{L}[\p{L} /()-]{0,28}?)[*_]{0,2}\s?:(?:\*\*|__|[*_](?=\s|$))?\s*(.*)/u;
const HEADING = /^()#{2,6}\s+(\p{L}[\p{L} /()-]{0,28}):?()$/u;
const ITEM = /^(\s*)(?:[-*+]|\d+\.)\s+(.*)/;

export function findLabels(prose: readonly Prose[]): Labelled[] {
  const found: Labelled[] = [];
  const lines = prose.filter((line) => line.text);
  let lists: { depth: number; field: Labelled }[] = [];
  for (const [at, line] of lines.entries()) {
    const listed = ITEM.exec(line.text);
    const depth = listed?.[1]?.length ?? -1;
    const item = listed?.[2] ?? "";
    const previous = lines[at - 1];
    const apart = previous?.number !== line.number - 1 || /^\[.\]\s/.test(item);
    lists = lists.filter((list) => list.depth < depth && !(apart && list.field.items.length));
    for (const { field } of lists) {
      field.items.push(item);
      field.written.push(asWritten(line, item));
    }

    const match = LABEL.exec(line.text) ?? HEADING.exec(line.text);
    if (!match) continue;
    const { 1: box, 2: label = "", 3: value = "" } = match;
    const field = {
      label: label.trim().toLowerCase(),
      value,
      items: [],
      written: value ? [asWritten(line, value)] : [],
      line: line.number,
      before: previous?.text ?? "",
      after: lines[at + 1]?.text ?? "",
      step: Boolean(box),
      nested: lists.length > 0,
    };
    found.push(field);
    // A label that is no list item owns the list below it, even at its own indent.
    if (!value) lists.push({ depth, field });
  }
  return found;
}

/** What a field says, on its line or in the list below. */
export function valuesOf({ value, items }: Labelled): string[] {
  return value ? [value] : items;
}

export function codeSpans(text: string): string[] {
  return (text.match(/`[^`]+`/g) ?? []).map((span) => span.slice(1, -1).trim());
}

function asWritten({ raw, text }: Prose, end: string): string {
  return raw.slice(text.length - end.length).trim();
}
