// @module-tag slow
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, runExamples } from "./examples.ts";

const EXAMPLES = join(ROOT, "examples");
const files = Object.fromEntries(
  ["package.json", "src/notes.js", "web/render.js", "test/notes.test.js"].map((path) => [
    path,
    readFileSync(join(EXAMPLES, "project", path), "utf8"),
  ]),
);
// The project's own test command, without the time that npm takes to start.
const settings = { "deputant.json": JSON.stringify({ test: "node test/notes.test.js", setup: "true" }) };

const pattern = (heading, script) =>
  runExamples("examples/README.md", { heading, script, files: { ...files, ...settings }, env: { EXAMPLES } });

test("four specialists review at the same time", { tags: "sample" }, async () => {
  const { agent, git } = await pattern("A parallel", async ({ task, mark, until, fail }) => {
    mark(task);
    for (const other of ["security", "performance", "architecture", "tests"]) await until(other);
    const place = { file: "web/render.js", line: 3 };
    if (task === "security") return fail("The note's text is not escaped.", { ...place, severity: "critical" });
    if (task === "tests") return fail("Note text is not escaped here.", place);
  });

  expect(agent.calls()).toHaveLength(4);
  expect(git("status", "--porcelain")).toBe("");
});

test("backend and frontend are built at the same time, and reviewed as one diff", async () => {
  const { agent, git } = await pattern("Backend", async ({ role, task, mark, until, done }) => {
    if (role !== "builder") return;
    mark(task);
    await until(task === "1" ? "2" : "1");
    return done({ [task === "1" ? "src/search.js" : "web/search-form.js"]: "export {};\n" });
  });

  expect(agent.calls("final")[0].prompt).toMatch(/b\/src\/search\.js.*b\/web\/search-form\.js/s);
  expect(git("ls-files", "*search*")).toBe("src/search.js\nweb/search-form.js");
});

test("each link of the chain builds on the one before, and the last is the tests specialist's", async () => {
  const { agent, git } = await pattern("A chain", ({ role, task, done, fs }) => {
    const chain = ["src/notes.js", "src/tag-schema.js", "src/tags.js", "test/tags.test.js"];
    if (role === "builder") return done({ [chain[task]]: `${fs.readFileSync(chain[task - 1])}// ${task}\n` });
  });

  expect(git("show", "deputant/schema-to-tests:test/tags.test.js")).toContain("// 1\n// 2\n// 3");
  expect(agent.calls("builder", "3")[0].prompt).toContain("You are the tests specialist.");
  expect(agent.calls("spec", "3")[0].prompt).not.toContain("You are the tests specialist.");
});

test("the fix follows the approval, and a fresh agent verifies it", async () => {
  const { agent, outputs } = await pattern("Audit", ({ role, task, done }) => {
    if (role === "builder") {
      return done(task === "1" ? { "AUDIT.md": "Unescaped.\n" } : { "web/render.js": "// Fixed.\n" });
    }
  });

  expect(outputs[0]).toContain("deputant approve 2");
  expect(agent.calls("reviewer")[0].prompt).toContain("+// Fixed.");
  expect(new Set(agent.calls().map((call) => call.session)).size).toBe(agent.calls().length);
});
