import { describe, expect, test } from "vitest";
import { project } from "../support/project.ts";
import { CHROMIUM } from "./chromium.js";
import { useBrowser } from "./page.ts";

describe.skipIf(!CHROMIUM)("in a browser", () => {
  const open = useBrowser();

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
