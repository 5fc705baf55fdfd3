// The ways to make one node of a syntax tree wrong. The grammars name most of their nodes alike, so one set of rules
// serves them all.
import { oneLine } from "../../text.ts";
import { childrenOf, type Language, type Node } from "./syntax.ts";

export interface Mutation {
  line: number;
  start: number;
  end: number;
  replacement: string;
  change: string;
  /** The lower, the likelier that it compiles and that it behaves differently. */
  rank: number;
}

export interface Scope {
  language: Language;
  /** The declared types of what the innermost function returns, where the language needs them kept. */
  results?: string[];
}

const RANK = { operator: 0, condition: 1, literal: 2, sum: 3, result: 4 };

/** A comparison becomes its opposite. Moving its boundary often changes nothing, as in `a < b ? a : b`. */
const OPERATORS = new Map([
  ...bothWays("==", "!="),
  ...bothWays("===", "!=="),
  ...bothWays("<", ">="),
  ...bothWays(">", "<="),
  ...bothWays("is", "is not"),
  ...bothWays("&&", "||"),
  ...bothWays("and", "or"),
  ...bothWays("+", "-"),
  ...bothWays("+=", "-="),
  ...bothWays("++", "--"),
  ...bothWays("*", "/"),
  ...bothWays("*=", "/="),
  ["%", "*"],
  ["//", "*"],
]);
const PYTHON_OPERATORS = new Map([...OPERATORS, ...bothWays("in", "not in")]);
const BOOLEANS = new Map([...bothWays("true", "false"), ...bothWays("True", "False")]);

const OPERATION =
  /^(binary_(expression|operator)|(boolean|comparison)_operator|(augmented_)?assignment(_expression|_statement)?|compound_assignment_expr|update_expression|(inc|dec)_statement)$/;
const BRANCH = /^(if_statement|if_expression|elif_clause|ternary_expression|conditional_expression)$/;
const FUNCTION = /^(function_(declaration|item)|method_declaration|func_literal|(closure|lambda)_expression)$/;
const NUMBER = /^(number|integer|float|\w*(int|integer|float|floating_point)_literal)$/;
const STRING = /string(_literal)?$/;
const SEQUENCE = /^(list|tuple|list_comprehension|reference_expression)$/;
const NUMBER_TYPE = /^(u?int\d*|float\d*|long|double|[iu](\d+|size)|f32|f64)$/;

export function scopeIn(node: Node, outer: Scope): Scope {
  if (!FUNCTION.test(node.type)) return outer;
  const declared = ["result", "return_type", "type"].map((field) => node.childForFieldName(field)).find(Boolean);
  if (declared?.type !== "parameter_list") return { ...outer, results: declared ? [declared.text] : [] };
  // Go's `(a, b int, err error)` is three results.
  const results = childrenOf(declared).flatMap((result) => {
    const count = Math.max(1, result.childrenForFieldName("name").length);
    return Array<string>(count).fill(result.childForFieldName("type")?.text ?? "");
  });
  return { ...outer, results };
}

/** Each lies within one line. */
export function mutationsOf(node: Node, scope: Scope): Mutation[] {
  if (OPERATION.test(node.type)) return swapOperator(node, scope);
  if (BRANCH.test(node.type)) return negateCondition(node, scope);
  const values = returnedBy(node, scope);
  // Go's `return f()` can stand for several results.
  const types = scope.results?.length === values.length ? scope.results : [];
  return values.flatMap((value, index) => changeResult(value, scope.language, types[index] ?? ""));
}

function swapOperator(node: Node, { language }: Scope): Mutation[] {
  const operator = node.children.find((child) => child && !child.isNamed);
  const swapped = operator && (language === "python" ? PYTHON_OPERATORS : OPERATORS).get(operator.type);
  if (!operator || !swapped) return [];
  if (!/^[-+*/%]/.test(swapped)) return replace(operator, swapped, RANK.operator);

  const operands = childrenOf(node);
  const neutral = /^[-+]/.test(operator.type) ? /^0(\.0*)?$/ : /^-?1(\.0*)?$/;
  if (operands.some((operand) => isTextOrList(operand)) || neutral.test(operands[1]?.text ?? "")) return [];
  // Without a number in sight, `+` may join strings, and then `-` does not compile.
  const mayJoin = /^\+=?$/.test(operator.type) && !operands.some(({ type }) => NUMBER.test(type));
  return replace(operator, swapped, mayJoin ? RANK.sum : RANK.operator);
}

/** Looks a few operands into a chain such as `"a" + b + c`. */
function isTextOrList(node: Node, depth = 0): boolean {
  if (STRING.test(node.type) || SEQUENCE.test(node.type)) return true;
  const isChain = /^(binary_(expression|operator)|expression_list)$/.test(node.type);
  return isChain && depth < 8 && childrenOf(node).some((child) => isTextOrList(child, depth + 1));
}

function negateCondition(node: Node, { language }: Scope): Mutation[] {
  const whole = node.type === "conditional_expression" ? childrenOf(node)[1] : node.childForFieldName("condition");
  const condition = whole?.type === "parenthesized_expression" ? childrenOf(whole)[0] : whole;
  // Rust's `if let` and Java's `instanceof T t` bind names, which the branch would then lack.
  if (!condition || condition.type.startsWith("let_") || bindsName(condition)) return [];
  const negated = `${language === "python" ? "not " : "!"}(${condition.text})`;
  return replace(condition, negated, RANK.condition, "the condition to its opposite");
}

function bindsName(condition: Node): boolean {
  return condition.type === "instanceof_expression" && childrenOf(condition).length > 2;
}

function returnedBy(node: Node, { language }: Scope): Node[] {
  if (/^return_(statement|expression)$/.test(node.type)) {
    return childrenOf(node).flatMap((value) => (language === "go" ? childrenOf(value) : value));
  }
  const body = /^(arrow_function|function_item)$/.test(node.type) ? node.childForFieldName("body") : null;
  // An arrow function's expression, or the last one in a Rust function.
  const last = body?.type === "block" ? childrenOf(body).at(-1) : body;
  return last && !/statement|_declaration$|_item$|^return_|^macro_/.test(last.type) ? [last] : [];
}

function changeResult(value: Node, language: Language, type: string): Mutation[] {
  const { text } = value;
  const literal = BOOLEANS.get(text) ?? otherLiteral(value);
  if (literal) return replace(value, literal, RANK.literal);
  const other = otherValue(text, language, type);
  return other && other !== text ? replace(value, other, RANK.result) : [];
}

function otherLiteral({ type, text }: Node): string | undefined {
  if (NUMBER.test(type) && /^\d+(\.\d+)?$/.test(text)) {
    return (Number(text) === 0 ? "1" : "0") + (text.includes(".") ? ".0" : "");
  }
  if (STRING.test(type) && /^["']/.test(text)) return text.length > 2 ? '""' : '"x"';
  return undefined;
}

/** Another value of the declared type. It keeps using the expression where it can, as Go refuses an unused name. */
function otherValue(text: string, language: Language, type: string): string | undefined {
  if (/^(null|undefined|None|nil|void .*)$/.test(text)) return undefined;
  if (language === "python") return "None";
  if (language === "javascript") return "undefined";
  if (language === "typescript" || language === "tsx") return "undefined as never";
  if (/^bool(ean)?$/.test(type)) return `!(${text})`;
  if (NUMBER_TYPE.test(type)) return `(${text}) + ${/^f(32|64)$/.test(type) ? "1.0" : "1"}`;
  if (language === "java") return /^[A-Z]|\]$/.test(type) ? "null" : undefined;
  if (language === "go") {
    if (type === "string") return `${text} + "x"`;
    return /^(error$|\*|\[\]|map\[)/.test(type) ? "nil" : undefined;
  }
  if (type.startsWith("Option<")) return "None";
  const [empty] = /^(String$|Vec(?=<))/.exec(type) ?? [];
  return empty && `${empty}::new()`;
}

function replace(node: Node, replacement: string, rank: number, change?: string): Mutation[] {
  const { startPosition, endPosition, startIndex: start, endIndex: end } = node;
  if (startPosition.row !== endPosition.row) return [];
  const described = change ?? `${oneLine(node.text, 40)} to ${oneLine(replacement, 50)}`;
  return [{ line: startPosition.row + 1, start, end, replacement, rank, change: described }];
}

function bothWays(a: string, b: string): [string, string][] {
  return [
    [a, b],
    [b, a],
  ];
}
