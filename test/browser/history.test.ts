// What the page and the report say has happened.
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openRun, review } from "../../src/index.ts";
import { planOf, project } from "../support/project.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { CHROMIUM } from "../web/chromium.js";
import { useBrowser } from "../web/page.ts";

const suiteOf = (seen) => `
const { test } = require("node:test");
const { existsSync, writeFileSync } = require("node:fs");
for (let n = 0; n < 150; n++) test("sound " + n, () => {});
test("shaky", () => {
  if (!existsSync("2.txt") || existsSync("${seen}")) return;
  writeFileSync("${seen}", "");
  throw new Error("Not this time.");
});
test("nothing is broken", () => require("node:assert").ok(!existsSync("broken")));
`;

/** Each task meets another gate's refusal first, and lands in the end. */
const troubled = async ({ role, task, n, done, fs, until, mark }) => {
  if (role === "coordinator") return { answer: "Use tabs." };
  if (role !== "builder") return undefined;
  if (task === "1" && n === 1) return done({ "1.txt": "1\n", "stray.txt": "x\n" });
  if (task === "2" && n <= 2) return done();
  if (task === "3" && n === 1) return done({ "3.txt": "3\n", broken: "" });
  if (task === "4" && n === 1) {
    console.error("The licence server is down.");
    process.exit(7);
  }
  if (task === "4" && n === 2) return { status: "question", question: "Tabs or spaces?" };
  if (task === "4") {
    const files = { "4.txt": "4\n", "0-large.txt": "A line of the large file.\n".repeat(100_000) };
    return done(files, { deviations: ["Added a large file."], openIssues: ["It is slow."] });
  }
  if (task === "5" || task === "6") {
    mark(task);
    await until(task === "5" ? "6" : "5");
    return done({ "shared.txt": n === 1 ? `${task}\n` : "5\n6\n" });
  }
  for (const path of ["stray.txt", "broken"]) fs.rmSync(path, { force: true });
  return undefined;
};

describe.skipIf(!CHROMIUM)("in a browser", () => {
  const open = useBrowser();

  test("a finished run opens on what was rejected and decided, and each step gives its reason", async () => {
    const p = project({
      plan: planOf("Allowed paths: 1.txt", "", "", "", "", ""),
      files: { "all.test.js": suiteOf(join(scratch(), "seen")) },
      script: troubled,
    });
    const { status } = await p.run({ test: "node --test all.test.js", jobs: 6 });
    expect(status).toBe("done");
    const page = await open(p.cwd);
    const { stdout: report } = await p.cli(["report"]);

    const reasons = [
      /Task 1.*stray\.txt is outside the allowed paths/,
      /Task 2.*but nothing changed/,
      /Task 3.*151 passed, 1 failed.*Failing: .*nothing is broken/,
      /Task [56].*conflicts with tasks that landed meanwhile, in: shared\.txt/,
    ];
    await page.region("Rejected").waitFor();
    const rejected = await page.region("Rejected").locator(".note").allTextContents();
    expect(rejected).toEqual(reasons.map((reason) => expect.stringMatching(reason)));
    for (const reason of reasons) expect(report.split("## Rejected")[1]).toMatch(reason);
    for (const [heading, text] of [
      ["Deviations from the plan", /Task 4.*Added a large file/],
      ["Flaky tests", /Task \d.*shaky/],
      ["Replaced builders", /Task 2.*A new builder took over/],
      ["Open issues", /Task 4.*It is slow/],
      ["Decided by the coordinator", /Task 4.*Tabs or spaces\?.*Use tabs/],
      ["Failed turns", /Task 4.*exited with code 7.*licence server is down/s],
    ]) {
      expect(await page.region(heading).textContent()).toMatch(text);
      expect(report.split(`## ${heading}`)[1]).toMatch(text);
    }

    const details = [
      ...(await page.region("Rejected").getByText("Details").all()),
      page.region("Failed turns").getByText("Details"),
    ];
    for (const [index, text] of [
      "outside the allowed",
      "nothing changed",
      "nothing is broken",
      "conflicts with",
      "licence server",
    ].entries()) {
      await details[index].click();
      const step = page.locator(".pane > .fold[open]", { hasText: text });
      await step.locator(".problem", { hasText: text }).waitFor();
      expect(await step.locator("> summary .mark").getAttribute("class")).toBe("mark stuck");
      // However long the output, what failed stands above it.
      expect((await step.locator(".problem").boundingBox()).y).toBeLessThan(600);
    }

    await page.link("Diff").click();
    await page.getByText("Too large to show here: 0-large.txt.").waitFor();
    await page.locator(".line.added", { hasText: "+4" }).waitFor();
  });

  test("fix rounds add up across a retry, and a blocked card has its finding, Retry and Tell", async () => {
    const p = project({
      script: ({ role, n, fail }) => {
        if (role === "spec" && n <= 3) return fail(`Wrong, ${n}.`);
        return role === "final" && n <= 3 ? fail("The parts do not fit.") : undefined;
      },
    });
    const { run } = await p.run({ maxRounds: 2, maxFinalRounds: 1 });
    const page = await open(p.cwd);
    await page.card("1").getByText("Wrong, 3.").waitFor();
    await page.card("1").getByLabel("Tell task 1").waitFor();

    await page.evaluate(() => {
      window.seen = new Set();
      const note = () => window.seen.add(document.querySelector("[role=status]").textContent);
      new MutationObserver(note).observe(document.body, { subtree: true, childList: true, characterData: true });
    });
    await page.button("Retry").click();
    const whole = page.locator(".hold", { hasText: "The whole change" });
    await whole.getByText("The parts do not fit.").waitFor();
    await page.stands("failed");
    expect(await page.row("1").textContent()).toContain("fix round 3");
    expect(run.view().tasks[0].round).toBe(3);
    expect((await page.evaluate(() => [...window.seen])).sort()).toEqual(["failed", "running"]);

    p.agent.play(() => undefined);
    await whole.getByRole("button", { name: "Retry" }).click();
    await page.stands("done");
  });

  test("a killed run reads as crashed, its downtime is no agent time, and a discarded one says so", async () => {
    const p = project({
      plan: planOf("", "Approval: required"),
      script: ({ role, n, mark, hang }) => (role === "builder" && n === 1 ? (mark("working") ?? hang()) : undefined),
    });
    const engine = p.cli(["run", "plan.md", ...p.flags]);
    await p.agent.until("working");
    engine.kill("SIGKILL");
    await engine;
    const page = await open(p.cwd);
    const said = async () =>
      (await Promise.all(["list", "report"].map((name) => p.cli([name])))).map(({ stdout }) => stdout);
    await page.stands("crashed");
    await page.region("Tasks").getByText("stopped").waitFor();
    expect(await said()).toEqual([
      expect.stringContaining(" crashed "),
      expect.stringMatching(/\*\*crashed\*\*.*\| stopped \|/s),
    ]);

    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3_600_000, shouldAdvanceTime: true });
    onTestFinished(() => vi.useRealTimers());
    await p.resume(await openRun(undefined, { cwd: p.cwd }));
    vi.useRealTimers();
    await page.stands("waiting");
    expect(await page.row("1").locator(".time").textContent()).toMatch(/^(\dm )?[\d.]+s$/);
    await page.link("Cost").click();
    expect(await page.locator("tfoot .figure").nth(1).textContent()).toMatch(/^(\dm )?[\d.]+s$/);

    await page.button("Finish…").click();
    await page.getByRole("radio", { name: /^Discard/ }).check();
    await page.getByLabel("to go ahead").fill("discard");
    await page.button("Discard").click();
    await page.stands("discarded");
    await page
      .getByRole("navigation", { name: "Runs" })
      .getByText(/^discarded/)
      .waitFor();
    await page.link("Tasks").click();
    expect(await page.locator("main").textContent()).not.toMatch(/waiting|needs you|deputant\/plan/i);
    const [list, report] = await said();
    expect(list).toContain(" discarded ");
    expect(report).toMatch(/\*\*discarded\*\*.*\| unfinished \|/s);
    expect(report).not.toMatch(/waiting|deputant\/plan/);
  });

  test("a specialist's finding leads to its line, in the diff or outside it", async () => {
    const lines = (last) => `${Array.from({ length: 30 }, (_, n) => `line ${n + 1}\n`).join("")}${last}\n`;
    const p = project({
      files: { "a.txt": lines("old") },
      script: () => ({
        verdict: "fail",
        findings: [
          { severity: "critical", file: "a.txt", line: 31, message: "In the change." },
          { severity: "minor", file: "a.txt", line: 7, message: "Far from it." },
        ],
      }),
    });
    writeFiles(p.cwd, { "a.txt": lines("new") });
    await (await review({ lenses: ["security"] }, p.options)).result();
    const page = await open(p.cwd);

    expect(await page.locator(".finding", { hasText: "critical" }).getAttribute("class")).toBe("finding stuck");
    for (const [place, message, code] of [
      ["a.txt:31", "In the change.", "+new"],
      ["a.txt:7", "Far from it.", " line 7"],
    ]) {
      await page.link(place).click();
      const card = page.locator(".diff .finding", { hasText: message });
      expect(await card.evaluate((each) => each.previousElementSibling.querySelector("code").textContent)).toBe(code);
    }
    await page.link("Tasks").click();
    expect(await page.row("security").locator(".status").textContent()).toBe("done");
  });

  test("a hollow test is rejected, the proof is said in a line, and a surviving mutant stands at its line", async () => {
    const p = project({
      files: {
        "package.json": '{ "scripts": { "test": "node --test" } }',
        "fee.js": "exports.fee = () => 0;\n",
        "test/zero.test.js":
          'require("node:test")("free", () => require("node:assert").equal(require("../fee.js").fee(2), 0));\n',
        "test/old.test.js": 'require("node:test")("old", () => {});\n',
      },
      script: ({ role, n, done, fs }) => {
        if (role !== "builder") return undefined;
        fs.rmSync("test/zero.test.js", { force: true });
        const changedTests = [{ file: "test/zero.test.js", why: "Nothing is free now." }];
        const code =
          "exports.fee = (n) => {\n  const base = n * 3;\n  if (n > 100) {\n    return base - 5;\n  }\n  return base;\n};\n";
        const check = n === 1 ? "" : 'require("node:assert").equal(require("../fee.js").fee(2), 6)';
        return done(
          { "fee.js": code, "test/fee.test.js": `require("node:test")("fee", () => {${check}});\n` },
          { changedTests },
        );
      },
    });
    await p.run();
    const page = await open(p.cwd);

    await page.region("Rejected").getByText("Proof", { exact: true }).waitFor();
    await page.region("Declarations").getByText("Nothing is free now.").waitFor();
    const proof = /Proven: 1 new test fails without it; 1 old test kept; \d of \d mutants caught/;
    expect(await page.region("Proof").textContent()).toMatch(proof);
    expect((await p.cli(["report"])).stdout.split("## Proof")[1]).toMatch(proof);
    await page.region("Proof").getByText("Task 1").click();
    await page.link("Diff").click();
    const mutant = page.locator(".mutant").first();
    expect(await mutant.evaluate((card) => card.previousElementSibling.textContent)).toMatch(/n > 100|base - 5/);
  });

  test("a Japanese run has a Japanese page, with the engine's notices", async () => {
    const p = project({ plan: "# 計画\n\n## Task 1: 集計\n\nApproval: required\n\n- [ ] 作る\n" });
    writeFiles(p.cwd, { メモ: "x" });
    await p.run({ lang: "ja" });
    const page = await open(p.cwd);

    await page.stands("対応待ち");
    await page.getByText("このタスクの開始には承認が必要です。").first().waitFor();
    await page.getByText("未コミットの変更").waitFor();
    await page.row("1").click();
    await page.link("ターンとテスト").waitFor();
    const prose = await page.locator("nav, h3, button, .button, .hold, .notices, .tallies").allTextContents();
    expect(prose.join(" ").replace(/deputant|--[\w-]+|project/g, "")).not.toMatch(/[a-z]{3}/i);
  });
});
