// @module-tag slow
import { expect, test } from "vitest";
import { implement, resultText } from "../../../src/index.ts";
import { project } from "../../support/project.ts";

const BRIEF = "Goal: Count things\n\nChanges: write the number in words, as the other files do.\n";
const BRANCH = "deputant/count-things";

async function implemented(p, text, more = {}) {
  const run = await implement({ text }, { ...p.options, ...more });
  return { run, ...(await run.result()), report: resultText(run.details()) };
}

test("a brief with undecided points is refused, naming them, before any agent starts", { tags: "sample" }, async () => {
  const p = project();

  await expect(implemented(p, `${BRIEF}\nFormat: TBD\n\n期限は未定\n`)).rejects.toThrow(
    /5: Format: TBD\n.*7: 期限は未定/,
  );
  expect(p.agent.calls()).toEqual([]);
});

test("the builder is told of failing tests, and held to the brief's paths and command", async () => {
  const p = project({
    script: ({ role, n, done, fs }) => {
      if (role !== "builder") return;
      if (n === 1) return done({ "src/one": "1\n", stray: "x\n" });
      fs.rmSync("stray", { force: true });
      return done(n === 3 ? { "src/one": "one\n" } : {});
    },
  });
  const brief = `${BRIEF}\n**Allowed paths:** \`src/**\`\n\nVerify: \`grep one src/one\`\n`;
  const { status, report } = await implemented(p, brief, { test: "cat src/one" });

  const [first, second, third] = p.agent.calls("builder").map((call) => call.prompt);
  expect(first).toContain(brief);
  expect(first).toMatch(/These tests fail before any change.*No such file/s);
  expect(second).toContain("stray is outside the allowed paths");
  expect(third).toContain("$ grep one src/one");
  expect(status).toBe("done");
  expect(p.filesOn(BRANCH)).not.toContain("stray");
  expect(report).toContain("- `grep one src/one`: passed (run by the engine)");
  expect(report).not.toContain("trivial");
});

test("the compliance review sees no repository, and its mismatch goes to the same builder", {
  tags: "sample",
}, async () => {
  const p = project({
    files: { "AGENTS.md": "A house rule.\n" },
    script: ({ role, n, done, fail, pass, fs }) => {
      if (role === "builder") {
        return done({ "1.txt": `${n}\n` }, { deviations: ["Digits, since words were too wide."] });
      }
      if (n === 1) return fail(`Item 2 is missing. I see ${JSON.stringify(fs.readdirSync("."))}`);
      return { ...pass(), summary: "The brief allows that." };
    },
  });
  const { status, report } = await implemented(p, BRIEF, { lang: "ja" });

  const calls = p.agent.calls();
  expect(calls.map((call) => call.role)).toEqual(["builder", "compliance", "builder", "compliance"]);
  expect(calls[2].session).toBe(calls[0].session);
  expect(calls[2].prompt).toContain("Item 2 is missing. I see []");
  expect(calls[1].prompt).toMatch(/Count things.*Digits, since.*diff --git/s);
  expect(calls[1].prompt).toContain("A house rule.");
  expect(status).toBe("done");
  expect(report.match(/^#.*/gm)).toEqual(["# 実装結果", "## 変更ファイル", "## 計画からの逸脱"]);
  expect(report).toContain("準拠レビューで承認: The brief allows that.");
});

test("a trivial brief runs with advice, and a message after landing lands a second commit", async () => {
  const p = project({
    script: ({ role, n, done }) => (role === "builder" ? done({ [`${n}.txt`]: "x\n" }) : undefined),
  });
  const { run, report, branch } = await implemented(p, "Fix the typo in README.md");
  expect(report).toContain("Next time, edit directly");

  run.request({ type: "tell", task: "1", text: "Add a second file." });
  const again = await p.resume(run);

  const [first, second] = p.agent.calls("builder");
  expect(second.session).toBe(first.session);
  expect(second.prompt).toContain("Add a second file.");
  expect(again.status).toBe("done");
  expect(p.git("rev-list", "--count", `main..${branch}`)).toBe("2");
  expect(resultText(again.run.details())).toContain("- `1.txt`\n- `2.txt`");
});
