import { describe, expect, test, vi } from "vitest";
import { demo } from "../../src/index.ts";
import { project } from "../support/project.ts";
import { gitIn, scratch } from "../support/scratch.ts";
import { CHROMIUM } from "./chromium.js";
import { useBrowser } from "./page.ts";

describe.skipIf(!CHROMIUM)("in a browser", () => {
  const open = useBrowser();

  test("a person follows the demo, answers its question, opens a finding and merges", async () => {
    vi.stubEnv("TMPDIR", scratch());
    const run = await demo({ wait: true });
    vi.unstubAllEnvs();
    const page = await open(scratch());
    const link = (name) => page.getByRole("link", { name, exact: true });
    await page.getByRole("status").getByText("running").waitFor();
    await page.getByRole("region", { name: "Needs you" }).getByText("Round up or down?").waitFor();
    await page.getByRole("status").getByText("waiting").waitFor();
    await run.result();

    await page.getByLabel("Answer task 2").fill("Round down.");
    await page.keyboard.press("Control+Enter");

    await page.locator('[data-task="2"]').focus();
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await link("src/split.js:2").click();
    const finding = page.locator(".diff .finding");
    expect(await finding.textContent()).toContain("With 0 people");
    expect(await finding.evaluate((card) => card.previousElementSibling.textContent)).toMatch(/^2\+ {2}if \(!Number/);
    await link("Turns and tests").click();
    await page.locator("summary", { hasText: "Check" }).first().click();
    await page.getByText(/pass \d/).waitFor();
    await page.keyboard.press("Escape");
    await page.locator('[data-task="3"]:focus').waitFor();

    await page.getByRole("status").getByText("done").waitFor();
    expect(await run.diff("2")).toContain("Math.floor");
    await link("Graph").click();
    await expect.poll(() => page.locator(".node.done").count(), { timeout: 30_000 }).toBe(5);
    expect(await page.locator(".graph > svg path").count()).toBe(4);
    await link("Timeline").click();
    await page.locator(".track .span.wait.critical").waitFor();
    await link("Cost").click();
    await page.getByRole("cell", { name: "coordinator" }).waitFor();

    await page.getByRole("button", { name: "Finish…" }).click();
    await page.getByRole("button", { name: "Merge" }).click();
    await page.getByText("Merged into main").waitFor();
    expect(gitIn(run.view().folder, "ls-tree", "--name-only", "main")).toContain("cli.js");
  });

  test("markup from an agent stays text on a narrow screen, and discarding takes the typed word", async () => {
    const markup = `<img src=x onerror="window.hit=1"><script>window.hit=1</script>${"長".repeat(80)}`;
    const { cwd, run, git } = project({
      plan: `# ${markup}\n\n## Task 1: ${markup}\n\nFiles: \`1.txt\`\n\n- [ ] Do it.\n`,
      data: { markup },
      script: ({ role, n, data, done, fail }) => {
        if (role === "spec") return fail(data.markup);
        if (role !== "builder") return undefined;
        return n === 1
          ? done({ "1.txt": `${data.markup}\u202e\n` }, { summary: data.markup })
          : { status: "question", question: `\u001b[31m${data.markup}` };
      },
    });
    const { run: stopped } = await run();
    const page = await open(cwd, { viewport: { width: 375, height: 700 } });
    const shows = async (selector, text = markup) => {
      await page.locator(selector).getByText(text).first().waitFor();
      expect(await page.locator("body :is(img, script)").count()).toBe(0);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
    };

    await shows(".hold .prose");
    expect(await page.locator(".hold .prose").textContent()).toMatch(/^<img/);
    await page.locator('[data-task="1"]').click();
    await shows(".finding");
    await page.getByRole("link", { name: "Diff", exact: true }).click();
    await shows(".line", `${markup}‹U+202e›`);
    await page.getByRole("link", { name: "Turns and tests" }).click();
    await page.locator("summary", { hasText: "builder" }).first().click();
    await page.getByText("Prompt", { exact: true }).click();
    await shows(".fold .fold");
    expect(await page.evaluate(() => window.hit)).toBeUndefined();

    await page.getByRole("link", { name: "Close" }).click();
    await page.getByRole("button", { name: "Finish…" }).click();
    await page.getByRole("radio", { name: /^Discard/ }).check();
    const discard = page.getByRole("button", { name: "Discard" });
    expect(await discard.isDisabled()).toBe(true);
    await page.getByLabel("to go ahead").fill("discard");
    await discard.click();
    await page.getByText("Discarded.").waitFor();
    expect([stopped.view().finished.how, git("branch", "--list", "deputant/*")]).toEqual(["discard", ""]);
  });
});
