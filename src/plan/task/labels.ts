import type { Prose } from "../outline.ts";

/** A line such as `**Files:** a.ts`, with the list under it. */
export interface Labelled {
  /** In lower case. */
  label: string;
  value: string;
  items: string[];
  line: number;
  /** It is a checkbox, and so a step for the builder. */
  step: boolean;
}

const LABEL =
  /^(\s*)([-*+]\s+)?(\[.\]\s+)?[*_]{0,2}(\p{L}[\p{L} /()-]{0,28}?)[*_]{0,2}\s?:(?:\*\*|__|[*_](?=\s|$))?\s*(.*)/u;
const HEADING = /^()()()#{2,6}\s+(\p{L}[\p{L} /()-]{0,28}):?()$/u;
const ITEM = /^(\s*)(?:[-*+]|\d+\.)\s+(.*)/;

export function findLabels(prose: readonly Prose[]): Labelled[] {
  const found: Labelled[] = [];
  let lists: { depth: number; items: string[] }[] = [];
  for (const { text, number } of prose) {
    if (!text) {
      lists = lists.filter((list) => !list.items.length);
      continue;
    }
    const item = ITEM.exec(text);
    const depth = item?.[1]?.length ?? -1;
    lists = lists.filter(
      (list) => list.depth < depth && !(list.depth < 0 && /^\[.\]\s+\**step/i.test(item?.[2] ?? "")),
    );
    for (const list of lists) list.items.push(item?.[2] ?? "");

    const match = LABEL.exec(text) ?? HEADING.exec(text);
    if (!match) continue;
    const [, , , box, label = "", value = ""] = match;
    const items: string[] = [];
    found.push({ label: label.trim().toLowerCase(), value, items, line: number, step: Boolean(box) });
    if (!value) lists.push({ depth, items });
  }
  return found;
}

/** What a field says, on its line or in the list below. */
export function valuesOf({ value, items }: Labelled): string[] {
  return value ? [value] : items;
}

export function codeSpans(text: string): string[] {
  return [...text.matchAll(/`([^`]+)`/g)].map((match) => match[1]?.trim() ?? "");
}
