import { createRequire } from "node:module";
import { type Node as JsonNode, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { planError } from "../outline.ts";

const DEEPEST = 32;

let loaded: typeof import("yaml") | undefined;
/** Loaded on first use: that takes longer than reading most plans, and few are YAML. */
const yaml = (): typeof import("yaml") => (loaded ??= createRequire(import.meta.url)("yaml"));

/** A JSON or YAML value, with its place in the plan so that it can be changed there. */
export interface Tree {
  start: number;
  end: number;
  /** A string, number or boolean, as text. */
  scalar?: string;
  items?: Tree[];
  entries?: [key: string, value: Tree][];
}

export interface Source {
  name: string;
  text: string;
  lineAt(offset: number): number;
}

export function sourceOf(text: string, name: string): Source {
  const breaks = Array.from(text.matchAll(/\r\n?|\n/g), (match) => match.index);
  const lineAt = (offset: number) => {
    let [low, high] = [0, breaks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((breaks[middle] ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    return low + 1;
  };
  return { name, text, lineAt };
}

export function parseJson(source: Source): Tree[] {
  const errors: ParseError[] = [];
  return withinDepth(source, () => {
    const root = parseTree(source.text.replace(/^\uFEFF/, " "), errors, { allowTrailingComma: true });
    const [error] = errors;
    if (!error) return root ? [fromJson(root, 0)] : [];
    const problem = printParseErrorCode(error.error).replace(/\B(?=[A-Z])/g, " ");
    throw broken(source, error.offset, "JSON", problem.toLowerCase());
  });
}

/** The documents between two offsets. */
export function parseYaml(source: Source, start = 0, end = source.text.length): Tree[] {
  const text = source.text.slice(start, end).replace(/\r(?!\n)/g, "\n");
  return withinDepth(source, () =>
    yaml()
      .parseAllDocuments(text, { schema: "failsafe", prettyErrors: false, uniqueKeys: false })
      .map((document) => {
        const [error] = document.errors;
        if (error) throw broken(source, start + error.pos[0], "YAML", error.message);
        return fromYaml(document.contents, start, 0);
      }),
  );
}

/** The value of the first of the keys that the tree has, whatever their case and separators. */
export function get(tree: Tree | undefined, ...keys: string[]): Tree | undefined {
  for (const key of keys) {
    const entry = tree?.entries?.find(([name]) => name === key || plainKey(name) === key);
    if (entry) return entry[1];
  }
  return undefined;
}

export function plainKey(key: string): string {
  return key.toLowerCase().replace(/[_-]/g, "");
}

function fromJson({ type, offset, length, value, children = [] }: JsonNode, depth: number): Tree {
  if (depth > DEEPEST) throw new RangeError();
  const place = { start: offset, end: offset + length };
  if (type === "array") return { ...place, items: children.map((item) => fromJson(item, depth + 1)) };
  if (type !== "object") return { ...place, scalar: String(value ?? "") };
  const entries = children.flatMap(({ children: [key, node] = [] }): Tree["entries"] & {} =>
    node ? [[String(key?.value), fromJson(node, depth + 1)]] : [],
  );
  return { ...place, entries };
}

function fromYaml(node: unknown, offset: number, depth: number): Tree {
  if (depth > DEEPEST) throw new RangeError();
  const { isMap, isNode, isScalar, isSeq } = yaml();
  const [start = 0, end = 0] = (isNode(node) && node.range) || [];
  const place = { start: offset + start, end: offset + end };
  if (isSeq(node)) return { ...place, items: node.items.map((item) => fromYaml(item, offset, depth + 1)) };
  if (!isMap(node)) return { ...place, scalar: String((isScalar(node) ? node.value : node) ?? "") };
  return { ...place, entries: node.items.map(({ key, value }) => [String(key), fromYaml(value, offset, depth + 1)]) };
}

/** The parsers recurse too, and overflow the stack with the same kind of error. */
function withinDepth(source: Source, parse: () => Tree[]): Tree[] {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw planError(source.name, 1, "this is nested too deeply to be a plan.\nList the tasks near the top level.");
  }
}

function broken(source: Source, offset: number, format: string, problem: string): Error {
  return planError(source.name, source.lineAt(offset), `broken ${format}: ${problem}.\nFix the syntax there.`);
}
