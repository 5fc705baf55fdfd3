import { execa } from "execa";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { CLI } from "../../support/project.ts";
import { scratchRepository } from "../../support/scratch.ts";
import { CHROMIUM } from "../../web/chromium.js";
import { useBrowser } from "../../web/page.ts";
import { claude } from "../mock/profiles/claude.ts";
import { deputant, done, pass, team } from "../mock/team.ts";
import { userWith } from "../mock/user.ts";

const PLAN = "# Greeting\n\n### Task 1: Greet\n\nFiles: `greet.txt`\n\nWrite a greeting.\n";

describe.skipIf(!CHROMIUM)("in a browser", () => {
  const open = useBrowser();

  test("the page shows Claude Code's transcript and cost, across a kill and a resume", async () => {
    let killed = false;
    const { mock, env } = await userWith(
      [claude],
      team(({ role }) => {
        if (role === "builder") return { actions: [{ shell: "echo Salve > greet.txt" }], result: done };
        if (role === "sequencer") return { result: { tasks: [] } };
        return { actions: killed ? [] : [{ shell: "cat greet.txt" }, { hang: true }], result: pass("greet.txt") };
      }),
    );
    const cwd = scratchRepository({ "plan.md": PLAN });
    const options = { cwd, env, extendEnv: false, reject: false };
    const engine = execa(process.execPath, [CLI, "run", "plan.md", "--agent", claude.spec], options);
    onTestFinished(() => engine.kill());
    // The dashboard reads this user's runs.
    vi.stubEnv("HOME", env.HOME);
    await vi.waitUntil(() => mock.seen.some(({ action }) => action.hang), { timeout: 120_000 });
    const page = await open(cwd, { route: "task=1&pane=steps" });
    const steps = (label) => page.locator(".pane > .fold", { has: page.locator("> summary b", { hasText: label }) });
    await steps("Spec review").getByText("cat greet.txt").waitFor();

    engine.kill("SIGKILL");
    await engine;
    killed = true;
    await page.stands("crashed");
    const { json } = await deputant(["resume"], { cwd, env });
    await page.stands("done");

    await steps("Quality review").waitFor();
    expect(await steps("Spec review").locator("> summary").allTextContents()).toEqual([
      expect.stringContaining("stopped"),
      expect.stringMatching(/passed.*\$0\.\d+/),
    ]);
    await steps("Spec review").first().getByText("cat greet.txt").waitFor();
    await steps("builder")
      .locator("> summary", { hasText: /done.*\$0\.\d+/ })
      .click();
    await steps("builder").getByText("echo Salve > greet.txt").waitFor();
    await page.link("Cost").click();
    expect(json.usage.knownCost).toBeGreaterThan(0);
    expect(await page.locator("tfoot .figure").last().textContent()).toContain(`$${json.usage.knownCost.toFixed(3)}`);
    expect(json.usage).toMatchObject(mock.spent());
  });
});
