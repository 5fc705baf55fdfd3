import { describe, expect, test } from "vitest";
import { project } from "../support/project.ts";
import { CHROMIUM } from "../web/chromium.js";
import { useBrowser } from "../web/page.ts";

const idOf = (number) => `T${String(number).padStart(3, "0")}`;
const BRIEF = Array.from({ length: 120 }, (_, n) => `Line ${n} of the brief.`).join("\n");
const PLAN = Array.from({ length: 260 }, (_, index) => {
  const fields = index < 35 ? "Depends on: none" : `Depends on: ${idOf(index)}`;
  return `## Task ${idOf(index + 1)}: Step ${index + 1}\n\nFiles: \`${index}.txt\`\n${fields}\n\n- [ ] ${index === 249 ? BRIEF : "Do it."}\n`;
}).join("\n");

describe.skipIf(!CHROMIUM)("in a browser", () => {
  const open = useBrowser();

  test("a long run has true counts, whole ids, and a list that keeps its place and the focus", async () => {
    const p = project({
      plan: PLAN,
      script: ({ role, n, hang }) =>
        role !== "builder" ? undefined : n > 1 ? hang() : { status: "blocked", summary: "No key." },
    });
    const { run } = await p.run({ jobs: 4 });
    run.request({ type: "skip", task: "T001" });
    const page = await open(p.cwd, { viewport: { width: 1280, height: 800 } });

    await page.getByText("1–4 of 34").waitFor();
    expect(await page.locator(".tallies .status").allTextContents()).toEqual([
      "34 blocked",
      "225 pending",
      "1 skipped",
    ]);
    await expect.poll(() => page.title()).toMatch(/^\(34\) /);
    expect((await p.cli(["report"])).stdout).toContain("0 of 259 tasks landed · 1 skipped · 34 blocked · 225 pending");
    expect((await page.row("T001").boundingBox()).y).toBeLessThan(750);
    expect(
      await page
        .row("T001")
        .locator(".id")
        .evaluate((id) => id.scrollWidth - id.clientWidth),
    ).toBe(0);
    await page.region("Needs you").getByRole("button", { name: "Next" }).click();
    await page.card("T006").waitFor();
    await page.region("Needs you").getByRole("button", { name: "Previous" }).click();
    await page.card("T002").waitFor();

    const filter = page.getByLabel("Filter tasks");
    await filter.pressSequentially("pending");
    await page.region("Tasks").getByRole("button", { name: "Next" }).click();
    await page.link("Graph").click();
    await page.getByLabel("Titles").check();
    await page.locator(".node", { hasText: "Step 2" }).first().waitFor();
    await page.goBack();
    await page.getByText("101–200 of 225").waitFor();
    expect(await filter.inputValue()).toBe("pending");

    await page.link("All projects").click();
    await page.locator('.switch [aria-current="true"]', { hasText: "All projects" }).waitFor();
    await page.goto(`${page.url().split("#")[0]}#run=${run.id}&task=T250`);
    await page.getByText("201–260 of 260").waitFor();
    await page.getByText("Line 119 of the brief.").waitFor();
    await page.keyboard.press("PageDown");
    await expect.poll(() => page.getByRole("complementary").evaluate((sheet) => sheet.scrollTop)).toBeGreaterThan(0);

    // The row leaves the list of tasks at work when the run stops, and the focus goes to its other row.
    await page.goto(`${page.url().split("#")[0]}#run=${run.id}&page=1`);
    await page.card("T002").getByLabel("Tell task T002").fill("The key is in the vault.");
    await page.card("T002").getByRole("button", { name: "Tell" }).click();
    await page.getByRole("heading", { name: "Now" }).waitFor();
    await page.locator('[data-task="T002"]').first().focus();
    await run.cancel();
    await page.getByRole("heading", { name: "Now" }).waitFor({ state: "detached" });
    await page.locator('[data-task="T002"]:focus').waitFor();

    await page.setViewportSize({ width: 375, height: 700 });
    await page.button("Runs").click();
    await page.link("This project").waitFor();
  });
});
