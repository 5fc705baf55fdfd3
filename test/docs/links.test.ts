import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import MarkdownIt from "markdown-it";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { ROOT } from "./examples.ts";

const pages = globSync(["*.md", "docs/*.md", "examples/README.md", "assets/{manuals,skill}/*.md"], { cwd: ROOT });
const tokensOf = (page) => new MarkdownIt().parse(readFileSync(join(ROOT, page), "utf8"), {});

function linksOf(page) {
  return tokensOf(page)
    .flatMap((token) => token.children ?? [])
    .flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? [])
    .filter((address) => !/^https?:/.test(address))
    .map(decodeURI);
}

/** As GitHub makes them from the headings. */
function anchorsOf(page) {
  return tokensOf(page)
    .filter((_, index, tokens) => tokens[index - 1]?.type === "heading_open")
    .map(({ content }) => content.toLowerCase().replace(/[^\p{L}\p{N} _-]/gu, ""))
    .map((words) => words.replaceAll(" ", "-"));
}

test("every link in the docs leads to a file, and to a heading that it has", () => {
  const broken = pages.flatMap((page) =>
    linksOf(page).flatMap((link) => {
      const [path, anchor] = link.split("#");
      const target = path ? join(dirname(page), path) : page;
      const works = existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor));
      return works ? [] : `${page}: ${link}`;
    }),
  );

  expect(broken).toEqual([]);
});

test.each(pages.filter((page) => page.startsWith("README")))("%s links to every page of the manual", (readme) => {
  expect(linksOf(readme)).toEqual(expect.arrayContaining(pages.filter((page) => page.startsWith("docs/"))));
});
