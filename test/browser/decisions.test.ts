// What the page's buttons do, and what they must not.
import { chmodSync, readFileSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { serveDashboard } from "../../src/web/server.ts";
import { planOf, project, statuses } from "../support/project.ts";
import { gitIn, scratch, writeFiles } from "../support/scratch.ts";
import { CHROMIUM } from "../web/chromium.js";
import { useBrowser } from "../web/page.ts";

const APPROVAL = "Approval: required";
const GH = `#!/bin/sh
case "$1 $2" in
  "pr create") cat > "$(dirname "$0")/body"; echo https://example.com/o/r/pull/1 ;;
  "pr list") echo [] ;;
  *) echo {} ;;
esac
`;

async function doubleClick(page, button) {
  await button.hover();
  for (const pause of [0, 200]) {
    await page.waitForTimeout(pause);
    await page.mouse.down();
    await page.mouse.up();
  }
}

describe.skipIf(!CHROMIUM)("in a browser", () => {
  const open = useBrowser();

  test("on a live run, each decision is made once, and only about the question that was on show", async () => {
    const p = project({
      plan: planOf(APPROVAL, APPROVAL, APPROVAL, APPROVAL, "", ""),
      script: ({ role, task, n, hang }) => {
        if (role !== "builder") return undefined;
        return task === "5" && n <= 2 ? { status: "question", question: `Question ${n}?` } : hang();
      },
    });
    const run = await p.start({ jobs: 6 });
    onTestFinished(() => run.cancel());
    const page = await open(p.cwd);
    const requests = () =>
      run
        .history()
        .flatMap(({ type, task }) => (["approve", "skip", "answer", "tell"].includes(type) ? `${type} ${task}` : []));
    const ready = (id, name) => page.card(id).getByRole("button", { name, disabled: false });
    await page.getByText("1–4 of 5").waitFor();

    await doubleClick(page, ready("1", "Approve"));
    await page.card("1").waitFor({ state: "detached" });
    await doubleClick(page, ready("2", "Skip"));
    await page.card("2").waitFor({ state: "detached" });
    await ready("3", "Skip").waitFor();
    expect(requests()).toEqual(["approve 1", "skip 2"]);
    await ready("3", "Skip").press("Enter");
    await page.card("3").waitFor({ state: "detached" });
    expect(await page.evaluate(() => document.activeElement.ariaLabel)).toBe("Needs you");

    // Another tab answers first. This one is cut off until the second question has come, and then sends its draft.
    const draft = page.getByLabel("Answer task 5");
    await draft.fill("For the first question.");
    await page.route(/api\/runs\/[^/]+\?/, () => undefined);
    run.request({ type: "answer", task: "5", text: "From elsewhere." });
    await vi.waitUntil(() => run.view().tasks[4].question === "Question 2?", { timeout: 40_000 });
    await ready("5", "Answer").click();
    await page.getByRole("alert").getByText("meant for an earlier question").waitFor();
    await page.unrouteAll({ behavior: "ignoreErrors" });
    await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
    await page.card("5").getByText("Question 2?").waitFor();
    expect(await draft.inputValue()).toBe("");
    await page.button("Dismiss").click();
    expect(await page.getByRole("alert").count()).toBe(0);
    await draft.fill("For the second.");
    await ready("5", "Answer").click();

    await page.row("6").click();
    await page.getByLabel("Tell task 6").fill("Be brief.");
    await page.getByRole("complementary").getByRole("button", { name: "Tell" }).click();
    await expect.poll(requests).toEqual(["approve 1", "skip 2", "skip 3", "answer 5", "answer 5", "tell 6"]);
    expect(run.details().decisions.map(({ answer }) => answer)).toEqual([
      "From elsewhere.",
      "For the second.",
      "Be brief.",
    ]);
    await page.link("Close").click();

    await page.button("Cancel run").click();
    await page.stands("cancelled");
    await page.button("Resume").click();
    await page.stands("running");
    expect(statuses(run.view())).toMatchObject({ 2: "skipped", 3: "skipped", 4: "waiting" });
  });

  test("Finish starts fresh, names its target, shows progress, and says a refusal once", async () => {
    const [remote, bin] = [scratch(), scratch()];
    const p = project({
      script: ({ role, done }) =>
        role === "builder" ? done({ "1.txt": "1\n" }, { deviations: ["Named it 1."] }) : undefined,
    });
    const { run } = await p.run({
      test: `test ! -e late.txt || { until test -e '${bin}/go'; do sleep 0.1; done; test ! -e '${bin}/fail'; }`,
    });
    const page = await open(p.cwd);
    const finish = async (choice) => {
      await page.button("Finish…").click();
      await page.getByRole("radio", { name: choice }).check();
    };

    await finish(/^Discard/);
    await page.getByLabel("to go ahead").fill("discard");
    await page.button("Close").click();
    await page.button("Finish…").click();
    expect(await page.getByRole("radio", { name: /^Merge into main/ }).isChecked()).toBe(true);
    await page.getByRole("radio", { name: /^Discard/ }).check();
    expect(await page.getByLabel("to go ahead").inputValue()).toBe("");
    await page.getByLabel("to go ahead").press("Enter");
    await page.keyboard.press("Escape");

    await finish(/^Keep/);
    await page.button("Keep").click();
    await page.stands("kept");

    gitIn(remote, "init", "-q", "--bare");
    p.git("remote", "add", "origin", remote);
    p.git("push", "-q", "origin", "main");
    writeFiles(bin, { gh: GH });
    chmodSync(join(bin, "gh"), 0o755);
    vi.stubEnv("PATH", `${bin}${delimiter}${process.env.PATH}`);
    onTestFinished(() => vi.unstubAllEnvs());
    await finish(/^Open a pull request/);
    await page.button("Open a pull request into main").click();
    expect(await page.link("https://example.com/o/r/pull/1").getAttribute("href")).toBe(
      "https://example.com/o/r/pull/1",
    );
    const body = readFileSync(join(bin, "body"), "utf8");
    expect(body).toMatch(
      /^## What was built\n\n- \*\*Step 1\*\*.*## What needs your attention.*Named it 1\..*## Proof/s,
    );
    expect(body).not.toContain("unknown");

    writeFiles(p.cwd, { "late.txt": "x" });
    p.git("add", ".");
    p.git("commit", "-qm", "Move on");
    writeFiles(bin, { fail: "" });
    await finish(/^Merge/);
    await page.button("Merge into main").click();
    await page.getByText("Merging, and testing the result…").waitFor();
    writeFiles(bin, { go: "" });
    await page.getByRole("dialog").getByText("so nothing was merged").waitFor();
    expect(await page.getByRole("alert", { includeHidden: true }).count()).toBe(1);
    rmSync(join(bin, "fail"));
    await page.button("Merge into main").click();
    await page.stands("merged");
    expect([run.view().standing, p.filesOn("main")]).toEqual(["merged", expect.arrayContaining(["1.txt", "late.txt"])]);
  });

  test("comments on lines of the diff outlast a reload, and go to a builder as one amendment", async () => {
    const p = project({
      script: ({ role, task, done }) =>
        role === "builder" && task === "1" ? done({ "1.txt": "one\ntwo\nthree\n" }) : undefined,
    });
    const { run } = await p.run();
    const page = await open(p.cwd, { route: "task=*&pane=diff" });
    const file = page.locator(".fold", { hasText: "three" });

    await file.getByLabel("Comment on line 1").click();
    await page.keyboard.type("Say it in Latin.");
    await file.getByLabel("Comment on line 1").press("ArrowDown");
    await page.keyboard.press("Enter");
    await page.keyboard.type("Never mind.");
    await page.button("Remove").last().click();
    await file.getByLabel("Comment on line 3").click();
    await page.keyboard.type("Drop this line.");
    await page.reload();
    await page.button("Send 2 comments as one amendment").click();

    await expect
      .poll(() => run.view())
      .toMatchObject({
        status: "done",
        tasks: [{ id: "1" }, { title: "Address the comments on 1.txt", status: "landed" }],
      });
    const { prompt } = p.agent.calls("builder").at(-1);
    expect(prompt).toContain("1.txt:1\n> one\n\nSay it in Latin.\n\n1.txt:3\n> three\n\nDrop this line.");
    expect([prompt.includes("Never mind"), await page.locator(".comment, .amendment").count()]).toEqual([false, 0]);
  });

  test("an open point of the plan is offered while the run goes on, and its answer is in the history", async () => {
    const p = project({
      plan: "# A plan\n\nDates are [NEEDS CLARIFICATION: local or UTC?]\n\n## Task 1: Step 1\n\nFiles: `1.txt`\n\n- [ ] Do it.\n",
      script: ({ role, hang }) => (role === "builder" ? hang() : undefined),
    });
    const run = await p.start();
    onTestFinished(() => run.cancel());
    const page = await open(p.cwd, { route: "tab=outcome" });

    await page.locator(".hold", { hasText: "local or UTC?" }).getByRole("textbox").fill("UTC.");
    await page.button("Answer").click();
    await page.region("Decided by you").getByText("UTC.", { exact: true }).first().waitFor();
    expect(run.view().points).toEqual([]);
  });

  test("a run from a detached HEAD is offered no merge, and a restarted dashboard is told from a stopped one", async () => {
    const p = project();
    p.git("checkout", "-q", "--detach");
    await p.run();
    const first = await serveDashboard({ cwd: p.cwd });
    const { origin, port } = new URL(first.url);
    const page = await open(p.cwd, { served: { url: first.url, origin }, route: "task=1" });

    await page.button("Finish…").click();
    await page.getByText("deputant finish merge --into BRANCH").waitFor();
    expect(await page.getByRole("radio", { name: /^Merge/ }).count()).toBe(0);
    await page.button("Close").click();

    await first.close();
    await page.getByRole("alert").getByText("The dashboard has stopped").waitFor();
    const second = await serveDashboard({ cwd: p.cwd, port: Number(port) });
    onTestFinished(second.close);
    await page.getByRole("alert").getByText("Open the new address").waitFor();
    expect(await page.getByRole("alert").count()).toBe(1);
  });
});
