// What a report says, apart from its format. Every string is plain text, whoever wrote it.

export type Span = string | { code: string } | { strong: string };

/** Several spans are joined with nothing between them. */
export type Text = Span | Span[];

export type Block =
  | { kind: "paragraph"; text: Text }
  | { kind: "list"; items: Text[] }
  | { kind: "table"; head: string[]; rows: Text[][] }
  | { kind: "code"; text: string }
  | Section;

export interface Section {
  kind: "section";
  title: string;
  blocks: Block[];
}

// Each of these gives no block where it has nothing to say, so that an empty section drops out.

export function section(title: string, ...content: Block[][]): Block[] {
  const blocks = content.flat();
  return blocks.length > 0 ? [{ kind: "section", title, blocks }] : [];
}

export function paragraph(text: Text | undefined | false): Block[] {
  return text ? [{ kind: "paragraph", text }] : [];
}

export function list(items: Text[]): Block[] {
  return items.length > 0 ? [{ kind: "list", items }] : [];
}

export function table(head: string[], rows: Text[][]): Block[] {
  return rows.length > 0 ? [{ kind: "table", head, rows }] : [];
}

export function code(text = ""): Block[] {
  return text.trim() ? [{ kind: "code", text: text.trimEnd() }] : [];
}

/** Text that an agent wrote. With more than one line it becomes a code block, which keeps its line breaks. */
export function prose(text = ""): Block[] {
  return text.trim().includes("\n") ? code(text) : paragraph(text.trim());
}

/** Blocks under a line in bold, where a heading would be too much. */
export function labelled(label: string, blocks: Block[]): Block[] {
  return blocks.length > 0 ? [...paragraph({ strong: label }), ...blocks] : [];
}

export function joined(texts: Text[], separator: string): Span[] {
  return texts.flatMap((text, index) => (index > 0 ? [separator, text].flat() : text));
}

/** The spans of a text, with what its author put in backticks as code. */
export function spansOf(text: Text): Span[] {
  const split = (span: string): Span[] =>
    span.split(/(?<!`)`([^`\n]+)`(?!`)/).map((part, index) => (index % 2 ? { code: part } : part));
  return [text].flat().flatMap((span) => (typeof span === "string" ? split(span) : span));
}
