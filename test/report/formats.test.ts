import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { list, paragraph, prose, section, table } from "../../src/views/written/document.ts";
import { toMarkdown } from "../../src/views/written/markdown.ts";
import { planOf, project } from "../support/project.ts";

const PIECES = [
  ..."`\\|*_~#>-+=![]()<& \n\t\r日a",
  ...["```", "1.", "    ", "---", "@octocat", "closes #1", "GH-2", "https://x.example", "www.x.example"],
  ...["<img src=x>", "![a](b)", "[a]: b", "&#64;a", "&commat;a", "\u001b[2J", "\u0007"],
];
const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 8 }).map((pieces) => pieces.join(""));
const reader = new MarkdownIt({ html: true });

test("no text changes the shape of the Markdown, or acts as a link, mention or reference", () => {
  const shape = (a, b) => {
    const spans = [a, { code: b }, b, "."];
    const [report] = section(
      `${a}.`,
      paragraph(spans),
      list([spans]),
      table(["x", "y"], [[spans, "end"]]),
      prose(`x\n${a}x`),
    );
    return reader.parse(toMarkdown(report), {});
  };
  const plain = shape("a", "b").map((token) => token.type);

  fc.assert(
    fc.property(text, text, (a, b) => {
      const tokens = shape(a, b);
      const spans = tokens.flatMap((token) => token.children ?? []).filter((span) => span.type !== "code_inline");
      expect(tokens.map((token) => token.type)).toEqual(plain);
      expect(spans.filter((span) => span.type !== "text" || /@\w|#\d|GH-\d|:\/\/|www\./.test(span.content))).toEqual(
        [],
      );
      expect(spans.at(-1).content).toBe("end");
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("a run's report says what landed, on what evidence, and what is left, in each format", async () => {
  const p = project({
    plan: planOf("", "Approval: required"),
    script: ({ role, n, done, pass }) => {
      if (role === "coordinator") return { answer: "Use tabs." };
      if (role === "builder" && n === 1) return { status: "question", question: "Tabs?" };
      if (role === "builder") return done({ "1.txt": "1\n" }, { deviations: ["<script>x</script> closes #1"] });
      if (role === "quality") {
        return { ...pass(), findings: [{ severity: "minor", file: "1.txt", line: 1, message: "Terse." }] };
      }
    },
  });
  await p.run();
  const [{ stdout }] = await Promise.all([p.cli(["report"]), p.cli(["report", "--html", "r.html", "--lang", "ja"])]);

  expect(stdout.match(/(?<=^## ).*/gm).join(", ")).toBe(
    "Decisions left, Tasks, Untested tasks, Findings, Deviations from the plan, Decided by the coordinator, Cost, Evidence",
  );
  expect(stdout).toContain("- Task 1: F1 **minor** `1.txt:1` Terse. (Quality review, not blocking)");
  expect(stdout).toContain("- Task 1: \\<script>x\\</script> closes `#1`");
  expect(stdout).toContain("**Spec review**: passed\n\n- `1.txt:1` Looked at it.");
  expect(stdout).toContain("| **Whole run** | 5 |\n");

  const page = readFileSync(join(p.cwd, "r.html"), "utf8");
  const style = /<style>(.*)<\/style>/s.exec(page)[1];
  expect(page).toContain(
    `default-src 'none'; style-src 'sha256-${createHash("sha256").update(style).digest("base64")}'`,
  );
  expect(page).toContain("<h2>計画からの逸脱</h2>\n<ul><li>タスク 1: &lt;script&gt;");
  expect(page).not.toMatch(/<script|src=|href=/);
});
