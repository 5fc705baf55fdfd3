import { describe, expect, test, vi } from "vitest";
import { demo } from "../../src/index.ts";
import { gitIn, scratch } from "../support/scratch.ts";
import { CHROMIUM } from "../web/chromium.js";
import { useBrowser } from "../web/page.ts";

describe.skipIf(!CHROMIUM)("in a browser", () => {
  const open = useBrowser();

  test("a person follows the demo, answers its question, opens a finding and merges", async () => {
    vi.stubEnv("TMPDIR", scratch());
    const run = await demo({ wait: true });
    vi.unstubAllEnvs();
    const page = await open(scratch());
    const { link } = page;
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
});
