import { type Node as JsonNode, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments } from "yaml";
import { splitLines } from "../markdown/lines.ts";
import { planError, refuseTooMany } from "../outline.ts";

const DEEPEST = 32;

/** A JSON or YAML value, with its place in the plan so that it can be changed there. */
export interface Tree {
  start: number;
  end: number;
  /** A string, number or boolean, as text. */
  scalar?: string;
  items?: Tree[];
  entries?: Entry[];
}

interface Entry {
  key: string;
  /** The key in lower case and without separators. */
  plain: string;
  value: Tree;
}

export interface Source {
  name: string;
  text: string;
  lineAt(offset: number): number;
}

export function sourceOf(text: string, name: string): Source {
  const lines = new LineCounter();
  for (const { start } of splitLines(text)) lines.addNewLine(start);
  return { name, text, lineAt: (offset) => Math.max(lines.linePos(offset).line, 1) };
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
  refuseTooMany(countListedTasks(text), source.name);
  return withinDepth(source, () =>
    parseAllDocuments(text, { schema: "failsafe", prettyErrors: false, uniqueKeys: false }).map((document) => {
      const [error] = document.errors;
      if (error) throw broken(source, start + error.pos[0], "YAML", error.message);
      return fromYaml(document.contents, start, 0);
    }),
  );
}

/** The entries of a top-level block list of tasks. The parser would take seconds to find that they are too many. */
function countListedTasks(yamlText: string): number {
  const list = /^(?:tasks|todos):[ \t]*(?:#[^\n]*)?$(.*?)(?:^[^\s#-]|^---|$(?!.))/ims.exec(yamlText)?.[1] ?? "";
  const dash = /\n *-(?=\s)/.exec(list)?.[0];
  const entries = dash ? list.split(dash).slice(1) : [];
  return entries.filter((entry) => !/^\S/.test(entry)).length;
}

/** The value of the first of the keys that the tree has, whatever their case and separators. */
export function get(tree: Tree | undefined, ...keys: string[]): Tree | undefined {
  for (const key of keys) {
    const entry = tree?.entries?.find(({ plain }) => plain === key);
    if (entry) return entry.value;
  }
  return undefined;
}

function entryOf(key: string, value: Tree): Entry {
  return { key, plain: key.toLowerCase().replace(/[_-]/g, ""), value };
}

/** The node comes from a text without errors, so each property has its key and its value. */
function fromJson(node: JsonNode | undefined, depth: number): Tree {
  if (!node || depth > DEEPEST) throw new RangeError();
  const { type, offset: start, children = [] } = node;
  const end = start + node.length;
  if (type === "array") return { start, end, items: children.map((item) => fromJson(item, depth + 1)) };
  if (type !== "object") return { start, end, scalar: String(node.value ?? "") };
  const entries = children.map(({ children: pair }) => entryOf(pair?.[0]?.value, fromJson(pair?.[1], depth + 1)));
  return { start, end, entries };
}

function fromYaml(node: unknown, offset: number, depth: number): Tree {
  if (depth > DEEPEST) throw new RangeError();
  const range = isNode(node) ? node.range : undefined;
  const start = offset + (range?.[0] ?? 0);
  const end = offset + (range?.[1] ?? 0);
  if (isSeq(node)) return { start, end, items: node.items.map((item) => fromYaml(item, offset, depth + 1)) };
  if (!isMap(node)) return { start, end, scalar: String((isScalar(node) ? node.value : node) ?? "") };
  const entries = node.items.map(({ key, value }) => entryOf(String(key), fromYaml(value, offset, depth + 1)));
  return { start, end, entries };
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
