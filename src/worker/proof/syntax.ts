// Syntax trees, from tree-sitter's grammars as WebAssembly. A grammar is loaded when a file first needs it.
import { createRequire } from "node:module";
import { extname, join } from "node:path";
import type { Node, Parser } from "@vscode/tree-sitter-wasm";
import { packagePath } from "../../files.ts";

export type { Node };
export type Language = "javascript" | "typescript" | "tsx" | "python" | "go" | "rust" | "java";

const LANGUAGES: Record<string, Language> = {
  ".js": "javascript",
  ".jsx": "javascript",
  ".mjs": "javascript",
  ".cjs": "javascript",
  ".ts": "typescript",
  ".mts": "typescript",
  ".cts": "typescript",
  ".tsx": "tsx",
  ".py": "python",
  ".go": "go",
  ".rs": "rust",
  ".java": "java",
};

/** The build copies the parser and these grammars there. Their package has many more, and is four times the size. */
const GRAMMARS = packagePath("dist/grammars");
/** A longer file is generated or minified, and its tree would take hundreds of megabytes. */
export const LONGEST_FILE = 500_000;

const require = createRequire(import.meta.url);
const parsers = new Map<Language, Promise<Parser>>();
let started: Promise<void> | undefined;

export function grammarOf(path: string): Language | undefined {
  return LANGUAGES[extname(path)];
}

/** The tree lives outside JavaScript's heap and is freed when `read` returns, so no node may be kept. */
export async function withTree<Result>(
  language: Language,
  text: string,
  read: (root: Node) => Result,
): Promise<Result> {
  const parser = parsers.get(language) ?? openParser(language);
  parsers.set(language, parser);
  const tree = (await parser).parse(text);
  if (!tree) throw new Error(`The ${language} parser has no grammar.`);
  try {
    return read(tree.rootNode);
  } finally {
    tree.delete();
  }
}

/** The same for two texts that differ only in comments and layout. Undefined where the file cannot be parsed. */
export async function wordsOf(path: string, text: string): Promise<string | undefined> {
  const language = grammarOf(path);
  if (!language || text.length > LONGEST_FILE) return undefined;
  return withTree(language, text, (root) => {
    const words: string[] = [];
    const queue = [root];
    for (const node of queue) {
      const isWhole = node.childCount === 0 || /string/.test(node.type);
      const children = isWhole
        ? []
        : node.children.filter((child): child is Node => child !== null && !isRemark(child));
      words.push(isWhole ? node.text : `${node.type} ${children.length}`);
      for (const child of children) queue.push(child);
    }
    return words.join("\0");
  });
}

/** Go's `//go:build` is no remark, and neither is an example that runs as a test. */
function isRemark(node: Node): boolean {
  const isDocstring = node.type === "expression_statement" && /^[ru]?("""|''')/.test(node.text);
  return (isDocstring || node.type.endsWith("comment")) && !/^\/\/ ?(go:|\+build|Output:)|>>> /.test(node.text);
}

/** Without punctuation, keywords and comments. */
export function childrenOf(node: Node | null | undefined): Node[] {
  return (node?.namedChildren ?? []).filter(
    (child): child is Node => child !== null && !child.type.endsWith("comment"),
  );
}

async function openParser(language: Language): Promise<Parser> {
  const treeSitter: typeof import("@vscode/tree-sitter-wasm") = require(join(GRAMMARS, "tree-sitter.cjs"));
  started ??= treeSitter.Parser.init();
  await started;
  const grammar = join(GRAMMARS, `tree-sitter-${language}.wasm`);
  return new treeSitter.Parser().setLanguage(await treeSitter.Language.load(grammar));
}
