// @module-tag slow
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { projectWith } from "../safety/in-process.ts";
import { planOf } from "../support/project.ts";
import { writeFiles } from "../support/scratch.ts";

test("what the person told a task before and after it joined another follows it through an edit", async () => {
  const p = projectWith(
    ({ role, task, n, says }) =>
      role === "builder" && task === "1" && n === 1 ? says({ status: "needs", summary: "", needs: ["2"] }) : undefined,
    { plan: planOf("Approval: required", "Depends on: 1\nApproval: required") },
  );
  const { run } = await p.run();
  run.request({ type: "tell", task: "2", text: "Use base 36." });
  run.request({ type: "approve", task: "1" });
  const joined = await p.resume(run);
  expect(joined.run.history().map(({ type }) => type)).toContain("tasks-joined");
  joined.run.request({ type: "tell", task: "2", text: "Pad with zeros." });
  writeFiles(p.cwd, { "plan.md": planOf("", "Depends on: 1") });
  await p.resume(run);

  expect(p.calls("builder", "2")[0].prompt).toMatch(/Use base 36.*Pad with zeros/s);
});

test("an edit hands agents the documents that it adds, and leaves the earlier ones", async () => {
  const p = projectWith(undefined, { plan: planOf("Approval: required\n\nRead [the first](a/notes.md).") });
  writeFiles(p.cwd, { "a/notes.md": "First", "b/notes.md": "Second" });
  const { run } = await p.run();
  writeFiles(p.cwd, { "plan.md": planOf("Read [the second](b/notes.md) and [the first](a/notes.md).") });
  await p.resume(run);
  const { prompt } = p.calls("builder")[0];
  const copies = [...prompt.matchAll(/\d-notes\.md/g)].map(([name]) => join(run.layout.documents, name));

  expect(copies.map((path) => readFileSync(path, "utf8"))).toEqual(["First", "Second"]);
});

test("an edit raises the open points that it adds, and closes those that it settles", async () => {
  const planWith = (...lines) => planOf(["Approval: required", ...lines].join("\n\n"));
  const p = projectWith(undefined, { plan: planWith("The limit is TBD.", "The colour is TBD.") });
  const { run } = await p.run();
  writeFiles(p.cwd, { "plan.md": planWith("The limit is 5.", "The size is TBD.", "The colour is TBD.") });

  expect((await p.resume(run)).points).toEqual([
    { id: "Q2", text: expect.stringContaining("colour") },
    { id: "Q3", text: expect.stringContaining("size") },
  ]);
});
