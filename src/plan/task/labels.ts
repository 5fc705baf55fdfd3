import type { Line } from "../markdown/lines.ts";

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

/** A label whose list may go on. */
interface List {
  depth: number;
  field: Labelled;
}

const LABEL =
  /^\s*(?:[-*+]\s+)?(\[.\]\s+)?[*_]{0,2}(\p{L}[\p{L} /()-]{0,28}?)[*_]{0,2}\s?:(?:\*\*|__|[*_](?=\s|$))?\s*(.*)/u;
const HEADING = /^()#{2,6}\s+(\p{L}[\p{L} /()-]{0,28}):?()$/u;
const ITEM = /^(\s*)(?:[-*+]|\d+\.)\s+(.*)/;

/** `lines` has no blank ones. */
export function findLabels(lines: readonly Line[]): Labelled[] {
  const found: Labelled[] = [];
  let lists: List[] = [];
  lines.forEach((line, at) => {
    const previous = lines[at - 1];
    lists = addToLists(lists, line, previous);

    const match = LABEL.exec(line.text) ?? HEADING.exec(line.text);
    if (!match) return;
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
    if (!value) lists.push({ depth: ITEM.exec(line.text)?.[1]?.length ?? -1, field });
  });
  return found;
}

/** Gives the line to the lists that it is an item of, and returns those. */
function addToLists(lists: List[], line: Line, previous: Line | undefined): List[] {
  const listed = ITEM.exec(line.text);
  if (!listed) return [];
  const { 1: indent = "", 2: item = "" } = listed;
  const apart = previous?.number !== line.number - 1 || /^\[.\]\s/.test(item);
  const open = lists.filter(({ depth, field }) => depth < indent.length && !(apart && field.items.length));
  for (const { field } of open) {
    field.items.push(item);
    field.written.push(asWritten(line, item));
  }
  return open;
}

/** What a field says, on its line or in the list below. */
export function valuesOf({ value, items }: Labelled): string[] {
  return value ? [value] : items;
}

export function codeSpans(text: string): string[] {
  return (text.match(/`[^`]+`/g) ?? []).map((span) => span.slice(1, -1).trim());
}

function asWritten({ raw, text }: Line, end: string): string {
  return raw.slice(text.length - end.length).trim();
}
