import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { assetPath } from "../../files.ts";
import { inert } from "../../text.ts";
import { type Block, type Section, spansOf, type Text } from "./document.ts";

/** One file that needs no other. Its policy allows its own style sheet and nothing else: no script, image or request. */
export function toHtml(report: Section, lang: string): string {
  const style = inert(readFileSync(assetPath("report.css"), "utf8"));
  const hash = createHash("sha256").update(style).digest("base64");
  return [
    "<!doctype html>",
    `<html lang="${lang}">`,
    '<meta charset="utf-8">',
    `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-${hash}'; base-uri 'none'; form-action 'none'">`,
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
    tag("title", escaped(report.title)),
    tag("style", style),
    tag("main", render(report, 1)),
    "</html>\n",
  ].join("\n");
}

function render(block: Block, depth: number): string {
  switch (block.kind) {
    case "section":
      return [tag(`h${depth}`, inline(block.title)), ...block.blocks.map((each) => render(each, depth + 1))].join("\n");
    case "paragraph":
      return tag("p", inline(block.text));
    case "list":
      return tag("ul", each("li", block.items));
    case "table":
      return tag(
        "table",
        [each("th", block.head), ...block.rows.map((row) => each("td", row))].map((row) => tag("tr", row)).join("\n"),
      );
    case "code":
      return tag("pre", escaped(block.text));
  }
}

function each(name: string, texts: Text[]): string {
  return texts.map((text) => tag(name, inline(text))).join("");
}

function inline(text: Text): string {
  return spansOf(text)
    .map((span) => {
      if (typeof span === "string") return escaped(span);
      return "code" in span ? tag("code", escaped(span.code)) : tag("strong", escaped(span.strong));
    })
    .join("");
}

function tag(name: string, html: string): string {
  return `<${name}>${html}</${name}>`;
}

function escaped(text: string): string {
  return inert(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
