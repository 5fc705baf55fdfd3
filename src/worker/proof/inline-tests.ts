// Rust keeps tests in the file that they test. An experiment needs one version's tests on another version's code.
import { childrenOf, type Node, withTree } from "./syntax.ts";

interface Item {
  node: Node;
  /** Where its attributes and the comments above it start. */
  start: number;
  isTest: boolean;
}

/** A file, a module, an `impl` or a trait, with the items that it holds. */
interface Block {
  parts: Part[];
  /** Where its last item ends. */
  end: number;
}

interface Part {
  /** With the white space before it. */
  start: number;
  end: number;
  isTest: boolean;
  /** Its text up to its body. */
  heading: string;
  /** What it is found by in another version: its name, or else its heading. */
  name: string;
  block?: Block;
}

interface Edit {
  start: number;
  end: number;
  text: string;
}

/** `cfg(any(test, …))` and `cfg(not(test))` are code: they are compiled without tests too. */
const TEST_ATTRIBUTE = /^#!?\[((\w+::)*(test|rstest|test_case|bench)[\](]|cfg\((test\)|all\(([^()]*,)?test[,)]))/;

/** `code` is the same for two versions that differ only in their tests, and `tests` for two that differ only in code. */
export async function splitInlineTests(text: string): Promise<{ code: string; tests: string }> {
  const tests = testsIn(await outline(text));
  return {
    code: edited(
      text,
      tests.map((test) => ({ ...test, text: "" })),
    ),
    tests: tests.map(({ start, end }) => text.slice(start, end).trim()).join("\n\n"),
  };
}

/** The code of `codeFrom`, with the inline tests of `testsFrom` in place of its own. */
export async function graftInlineTests({
  codeFrom,
  testsFrom,
}: {
  codeFrom: string;
  testsFrom: string;
}): Promise<string> {
  const { code } = await splitInlineTests(codeFrom);
  return edited(code, insertions(await outline(testsFrom), testsFrom, await outline(code)));
}

/** A node's children, without their attributes. */
export function itemsOf(parent: Node): Item[] {
  const items: Item[] = [];
  let start: number | undefined;
  let isTest = false;
  for (const node of parent.namedChildren) {
    if (!node) continue;
    if (node.type === "attribute_item") {
      start ??= node.startIndex;
      isTest ||= isTestAttribute(node);
    } else if (!node.type.endsWith("comment")) {
      items.push({
        node,
        start: start ?? node.startIndex,
        isTest: isTest || isTestOnly(node.childForFieldName("body")),
      });
      [start, isTest] = [undefined, false];
    } else if (node.startPosition.row !== items.at(-1)?.node.endPosition.row && !/^\/[/*]!/.test(node.text)) {
      start ??= node.startIndex;
    }
  }
  return items;
}

/** Whether a file, or a module's body, starts with `#![cfg(test)]`. */
export function isTestOnly(body: Node | null): boolean {
  return childrenOf(body).some((child) => child.type === "inner_attribute_item" && isTestAttribute(child));
}

function isTestAttribute({ text }: Node): boolean {
  return TEST_ATTRIBUTE.test(text.replace(/\s/g, ""));
}

function outline(text: string): Promise<Block> {
  return withTree("rust", text, (root) => {
    if (!isTestOnly(root)) return blockOf(root, text);
    return { parts: [{ start: 0, end: text.length, isTest: true, heading: "", name: "" }], end: text.length };
  });
}

/** A field or a statement under `cfg(test)` stays with the code, which would not compile without it. */
function blockOf(parent: Node, text: string): Block {
  const parts = itemsOf(parent).map(({ node, start, isTest }): Part => {
    const body = node.childForFieldName("body");
    const heading = text.slice(node.startIndex, body?.startIndex ?? node.endIndex).trim();
    return {
      start: text.slice(0, start).trimEnd().length,
      end: node.endIndex,
      isTest,
      heading,
      name: `${node.type} ${node.childForFieldName("name")?.text ?? heading}`,
      block: body?.type === "declaration_list" && !isTest ? blockOf(body, text) : undefined,
    };
  });
  const inside = parent.type === "declaration_list" ? text.slice(0, parent.endIndex - 1) : text;
  return { parts, end: inside.trimEnd().length };
}

function testsIn(block?: Block): Part[] {
  return (block?.parts ?? []).flatMap((part) => (part.isTest ? part : testsIn(part.block)));
}

/** A test goes before the code that followed it, since a macro is seen only below its definition. */
function insertions(donor: Block, text: string, target: Block): Edit[] {
  // A name can stand several times, as with one `mod` for each platform. Those are paired in order.
  const twins = new Map<string, Part[]>();
  for (const part of target.parts) twins.set(part.name, [...(twins.get(part.name) ?? []), part]);
  const edits: Edit[] = [];
  let waiting = "";
  const insertAt = (start: number): void => {
    // At the top of a file there is no line break to either side.
    const lines = start === 0 ? `${waiting}\n` : waiting.replace(/^(?=\S)/, "\n");
    if (waiting) edits.push({ start, end: start, text: lines });
    waiting = "";
  };
  for (const part of donor.parts) {
    const twin = part.isTest ? undefined : twins.get(part.name)?.shift();
    if (twin) insertAt(twin.start);
    else waiting += testsAlone(part, text);
    if (part.block && twin?.block) edits.push(...insertions(part.block, text, twin.block));
  }
  insertAt(target.end);
  return edits;
}

/** The tests of a module that the code lacks get an empty one, where they fail to compile as they should. */
function testsAlone(part: Part, text: string): string {
  if (part.isTest) return text.slice(part.start, part.end);
  const inner = (part.block?.parts ?? []).map((each) => testsAlone(each, text)).join("");
  return inner && `\n${part.heading} {${inner}\n}`;
}

function edited(text: string, edits: Edit[]): string {
  let result = "";
  let from = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    result += text.slice(from, edit.start) + edit.text;
    from = edit.end;
  }
  return result + text.slice(from);
}
