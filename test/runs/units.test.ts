// @module-tag slow
import { expect, test } from "vitest";
import { fold } from "../../src/core/evolve.ts";
import { assign } from "../../src/engine/prompts/assign.ts";
import { renderPrompt } from "../../src/engine/prompts/render.ts";
import { planOf, project, statuses } from "../support/project.ts";

const pair = (field = "") =>
  `# Parser\n\n## Task 1: Write failing tests for the parser\n\nFiles: \`test/p.txt\`\n${field}\n\n- [ ] Cover empty input; the tests must fail.\n\n## Task 2: Implement the parser\n\nFiles: \`2.txt\`\n\n- [ ] Make the tests pass.\n`;

test("each stage of a change is held to its own allowed paths", { tags: "sample" }, async () => {
  const p = project({
    plan: pair("Allowed paths: `test/**`"),
    script: ({ role, task, n, fs, done }) => {
      if (role === "builder" && task === "1") {
        return n === 1 ? done({ "test/p.txt": "x", "stray.txt": "x" }) : (fs.rmSync("stray.txt") ?? done());
      }
    },
  });

  expect((await p.run()).status).toBe("done");
  expect(p.agent.calls("builder").map(({ task }) => task)).toEqual(["1", "1", "2"]);
  expect(p.filesOn()).toEqual(["2.txt", "README.md", "plan.md", "test/p.txt"]);
});

test("a builder cannot escape its allowed paths by needing a task that has none", async () => {
  const p = project({
    plan: planOf("Allowed paths: `1.txt`", "Depends on: 1"),
    script: ({ role, done }) =>
      role === "builder" ? done({ "stray.txt": "x" }, { status: "needs", needs: ["2"] }) : undefined,
  });

  expect(statuses(await p.run({ maxRounds: 0 }))).toEqual({ 1: "blocked", 2: "pending" });
});

test("a session that has to fix the whole change is given the stages that it did not build", async () => {
  const p = project({
    plan: pair(),
    script: ({ role, n, fail }) => (role === "spec" && n === 1 ? fail("A case is missing.") : undefined),
  });
  const { events } = (await p.run()).run.journal;
  const at = events.findLastIndex(({ step }) => step?.role === "builder");
  const { prompt: followUp } = renderPrompt(
    assign(fold(events.slice(0, at + 1)), events[at].step, { token: "t", followUp: true, sections: [] }),
  );

  expect(p.agent.calls("builder", "2")[0].prompt).not.toContain("Cover empty input");
  expect(followUp).toMatch(/Cover empty input[\s\S]*A case is missing/);
});

test("a stage that is handed in by hand is followed by the others, and no task of a change is skipped unawares", async () => {
  const p = project({
    plan: pair(),
    script: ({ role, task, done }) =>
      role === "builder" && task === "1" ? done({ "test/p.txt": "x" }, { status: "blocked" }) : undefined,
  });
  const { run } = await p.run({ only: ["1"] });

  expect(() => run.request({ type: "skip", task: "2" })).toThrow("lands together with others (1, 2)");
  run.request({ type: "retry", task: "1", asIs: true });
  expect(statuses(await p.resume(run))).toEqual({ 1: "landed", 2: "landed" });
  expect(p.agent.calls("builder").map(({ task }) => task)).toEqual(["1", "2"]);
});
