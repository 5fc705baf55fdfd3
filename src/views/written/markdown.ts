// Markdown that is safe as a pull request's body: no text becomes a heading, link, image, tag, mention or reference.
import { fenceFor, inert } from "../../text.ts";
import { type Block, type Span, spansOf, type Text } from "./document.ts";

/** GitHub acts on these wherever they stand outside code, escaped or not. A stray backtick could end a code span. */
const ACTIVE = /@\w|#\d|gh-\d|:\/\/|www\.|`/i;

export function toMarkdown(block: Block, depth = 1): string {
  switch (block.kind) {
    case "section": {
      const below = block.blocks.map((each) => toMarkdown(each, depth + 1));
      return [`${"#".repeat(depth)} ${inline(block.title)}`, ...below].join("\n\n");
    }
    case "paragraph":
      return inline(block.text);
    case "list":
      return block.items.map((item) => `- ${inline(item)}`).join("\n");
    case "table": {
      const cells = (row: Text[]): string[] => row.map((cell) => inline(cell).replaceAll("|", "\\|"));
      const rows = [cells(block.head), block.head.map(() => "---"), ...block.rows.map(cells)];
      return rows.map((row) => `| ${row.join(" | ")} |`).join("\n");
    }
    case "code": {
      const text = inert(block.text);
      const fence = fenceFor(text, 3);
      return `${fence}\n${text}\n${fence}`;
    }
  }
}

function inline(text: Text): string {
  const spans: Span[] = [];
  for (const span of spansOf(text).flatMap(defused)) {
    const last = spans.at(-1);
    // Two code spans that touch would read as one longer run of backticks.
    if (isCode(last) && isCode(span)) spans[spans.length - 1] = { code: last.code + span.code };
    else spans.push(span);
  }
  return spans
    .map((span) =>
      typeof span === "string" ? escaped(span) : isCode(span) ? asCode(span.code) : asStrong(span.strong),
    )
    .join("")
    .trim()
    .replace(/^[-+>]|(?<=^\d{1,9})[.)](?= |$)/, "\\$&");
}

/** Puts the span on one line, and turns each word that GitHub would make a mention, reference or link into code. */
function defused(span: Span): Span[] {
  const flat = (text: string): string => inert(text.replace(/\s+/g, " "));
  if (isCode(span)) return flat(span.code).trim() ? [{ code: flat(span.code) }] : [];
  if (typeof span !== "string") return [span];
  const words = flat(span).split(/([!-~]+)/);
  return words.filter(Boolean).map((word) => (ACTIVE.test(word) ? { code: word } : word));
}

function escaped(text: string): string {
  return text.replace(/[\\*[\]<~#]|&(?=\w+;|#)|(?<![a-z\d])_|_(?![a-z\d])/gi, "\\$&");
}

function asCode(text: string): string {
  const fence = fenceFor(text, 1);
  const pad = fence.length > 1 ? " " : "";
  return `${fence}${pad}${text}${pad}${fence}`;
}

function asStrong(text: string): string {
  return `**${inline(text)}**`;
}

function isCode(span?: Span): span is { code: string } {
  return typeof span === "object" && "code" in span;
}
