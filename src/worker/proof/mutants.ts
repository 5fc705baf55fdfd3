// Mutants: copies of a file in which one changed line is made wrong, for the tests to catch.
import { isTestOnly, itemsOf } from "./inline-tests.ts";
import { type Mutation, mutationsOf, type Scope, scopeIn } from "./mutations.ts";
import { childrenOf, grammarOf, type Language, LONGEST_FILE, type Node, withTree } from "./syntax.ts";

export interface Mutant {
  file: string;
  /** From 1. */
  line: number;
  /** Such as `* to /`. */
  change: string;
  /** The whole file, with that change. */
  text: string;
}

const MOST_MUTANTS = 12;

const NOT_BEHAVIOUR = new RegExp(
  `^(${[
    "ERROR",
    "import_.*|use_declaration|export_clause",
    "type|type_annotation|type_arguments|type_parameters|type_alias_.*|array_type|ambient_declaration",
    "decorator|annotation|attribute_item|assert_statement",
  ].join("|")})$`,
);
/** Python's list of exports, and its guards around imports and scripts. */
const PYTHON_SCAFFOLD = /^(__all__\b|if\s+(__name__|(\w+\.)?TYPE_CHECKING)\b)/;
const CALL = /^(call|call_expression|method_invocation|macro_invocation)$/;
/** Imports, and calls whose arguments only say how much memory to set aside. */
const NEUTRAL_CALL = /^(require|import|make)$|\.(import_module|with_capacity|reserve|ensureCapacity|Grow)$/;
const LOGGER_CALL =
  /(^|\.)[_#]*(console|[skg]?log|\w*logger|logging|logrus|tracing|warnings|System\.(out|err)|stderr)\.(log|trace|debug|info|warn|error|fatal|critical|exception|severe|fine|print|write|with|at[A-Z])\w*$/i;
/** These count as logging only where the result is dropped, since `Math.log(x)` is none. */
const LOGGING_NAME = /(^|\.)_*(log|trace|debug|info|warn|warning|e?print(ln|f)?|dbg)$|^error$/i;

/** At most one mutant for each of the changed lines, in the file's order. None for a language that has no grammar here. */
export async function mutantsOf(file: string, text: string, changedLines: Iterable<number>): Promise<Mutant[]> {
  const language = grammarOf(file);
  if (!language || text.length > LONGEST_FILE) return [];
  const best = await withTree(language, text, (root) => bestByLine(root, language, new Set(changedLines)));
  return [...best]
    .sort(([a], [b]) => a - b)
    .map(([line, { start, end, replacement, change }]) => {
      // `a+-b` must not become `a--b`, nor Go's `a**p` the start of a comment.
      const gap = /[-+*/]$/.test(replacement) && /[-+*/]/.test(text.charAt(end)) ? " " : "";
      return { file, line, change, text: text.slice(0, start) + replacement + gap + text.slice(end) };
    });
}

/** The files take turns, and each one's share is spread over its lines. Any start of the result is spread too. */
export function pickMutants(mutants: Mutant[], most = MOST_MUTANTS): Mutant[] {
  const byFile = new Map<string, Mutant[]>();
  for (const mutant of mutants.toSorted((a, b) => a.line - b.line)) {
    const earlier = byFile.get(mutant.file);
    if (earlier) earlier.push(mutant);
    else byFile.set(mutant.file, [mutant]);
  }
  const files = middleFirst([...byFile.keys()].sort()).map((file) => middleFirst(byFile.get(file) ?? []));
  const rounds = Array.from({ length: most }, (_, round) => files.flatMap((own) => own[round] ?? []));
  return rounds.flat().slice(0, most);
}

/** The middle item, then the middles of the two halves, and so on. */
function middleFirst<Item>(items: Item[]): Item[] {
  const order: Item[] = [];
  const ranges: [number, number][] = [[0, items.length]];
  for (const [from, to] of ranges) {
    if (from === to) continue;
    const middle = Math.floor((from + to) / 2);
    order.push(items[middle] as Item);
    ranges.push([from, middle], [middle + 1, to]);
  }
  return order;
}

function bestByLine(root: Node, language: Language, lines: Set<number>): Map<number, Mutation> {
  const best = new Map<number, Mutation>();
  // A queue, since generated code can nest deeper than the stack. Of two equal mutations, the outer one is met first.
  const queue: [Node, Scope][] = [[root, { language }]];
  for (const [node, outer] of queue) {
    if (isLeftAlone(node, language)) continue;
    const scope = scopeIn(node, outer);
    for (const mutation of mutationsOf(node, scope)) {
      const rival = best.get(mutation.line);
      if (lines.has(mutation.line) && (!rival || mutation.rank < rival.rank)) best.set(mutation.line, mutation);
    }
    for (const child of mutableChildren(node, language)) queue.push([child, scope]);
  }
  return best;
}

function mutableChildren(node: Node, language: Language): Node[] {
  if (language === "rust") {
    return isTestOnly(node) ? [] : itemsOf(node).flatMap((item) => (item.isTest ? [] : item.node));
  }
  // A loop that counts the wrong way never ends, which shows nothing about the tests and takes their whole time.
  const step =
    node.type.startsWith("for_") && (node.childForFieldName("increment") ?? node.childForFieldName("update"));
  return childrenOf(node).filter((child) => !step || child.id !== step.id);
}

function isLeftAlone(node: Node, language: Language): boolean {
  if (NOT_BEHAVIOUR.test(node.type) || onlyLogs(node)) return true;
  if (language === "python" && node.type.endsWith("_statement")) return PYTHON_SCAFFOLD.test(node.text);
  return NEUTRAL_CALL.test(calleeOf(node));
}

/** A call to a logger, or a statement, an `if` or an arrow function that holds nothing else. */
function onlyLogs(node: Node, isDropped = false): boolean {
  const { type } = node;
  if (CALL.test(type)) return LOGGER_CALL.test(calleeOf(node)) || (isDropped && LOGGING_NAME.test(calleeOf(node)));
  if (type === "expression_statement") return childrenOf(node).every((child) => onlyLogs(child, true));
  if (type === "return_statement" || type === "arrow_function") {
    const value = childrenOf(node).at(-1);
    return value !== undefined && CALL.test(value.type) && onlyLogs(value);
  }
  if (!/^if_(statement|expression)$/.test(type) || node.childForFieldName("alternative")) return false;
  const body = node.childForFieldName("consequence");
  const statements = statementsOf(body);
  return statements.length > 0 && statements.every((statement) => onlyLogs(statement, true));
}

function statementsOf(body: Node | null): Node[] {
  if (!body) return [];
  return /block$|^statement_list$/.test(body.type) ? childrenOf(body).flatMap(statementsOf) : [body];
}

/** The names that a call starts with, such as `this.logger.info`. Empty for anything else. */
function calleeOf(node: Node): string {
  if (!CALL.test(node.type)) return "";
  const [names = ""] = /^[\w$#.:?]+/.exec(node.text.slice(0, 200)) ?? [];
  return names.replace(/::|\?\./g, ".");
}
