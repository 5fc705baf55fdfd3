// Edits that leave every other byte of a JSON file alone. The library's own `modify` reformats the neighbouring
// property, and drops the comments beside one that it removes.
import { createScanner, findNodeAtLocation, type Node, parseTree } from "jsonc-parser";

/** Adds a property, first in its object, making the objects on the way where they are missing. */
export function addJson(text: string, path: string[], value: unknown, eol: string): string {
  const [name = "", parent] = [path.at(-1), path.slice(0, -1)];
  const root = treeOf(text);
  if (!root) return addJson(`${text}${/[^\n]$/.test(text) ? eol : ""}{}${eol}`, path, value, eol);
  const object = findNodeAtLocation(root, parent);
  if (!object) return addJson(text, parent, { [name]: value }, eol);

  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const newLine = (depth: number): string => eol + unit.repeat(depth);
  const property = `${newLine(path.length)}${JSON.stringify(name)}: ${JSON.stringify(value, undefined, unit).replaceAll("\n", newLine(path.length))}`;
  const after = object.children?.length ? "," : object.length === 2 ? newLine(parent.length) : "";
  return text.slice(0, object.offset + 1) + property + after + text.slice(object.offset + 1);
}

/** Removes a property with the space before it and one comma. */
export function removeJson(text: string, path: string[]): string {
  const root = treeOf(text);
  const property = root && findNodeAtLocation(root, path)?.parent;
  const object = property?.parent;
  if (!property || !object) return text;

  const previous = object.children?.[object.children.indexOf(property) - 1];
  const comma = commaAfter(text, property) ?? (previous && commaAfter(text, previous));
  const slice = (from: number, to: number): string =>
    comma !== undefined && comma >= from && comma < to
      ? text.slice(from, comma) + text.slice(comma + 1, to)
      : text.slice(from, to);
  const before = slice(object.offset + 1, property.offset);
  const after = slice(endOf(property), endOf(object) - 1);
  // A line comment needs a line break after it.
  const endsComment = /\/\/.*$/.test(before.trimEnd()) && !/^[ \t]*\r?\n/.test(after);
  const body = (endsComment ? before : before.trimEnd()) + after;
  return text.slice(0, object.offset + 1) + (body.trim() ? body : "") + text.slice(endOf(object) - 1);
}

function treeOf(text: string): Node | undefined {
  return parseTree(text, [], { allowTrailingComma: true, allowEmptyContent: true });
}

function endOf({ offset, length }: Node): number {
  return offset + length;
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}
