// @module-tag slow
import stringWidth from "string-width";
import { describe, expect, test, vi } from "vitest";
import { planOf, project } from "../../support/project.ts";
import { deputant, hasTmux, terminal } from "./terminal.ts";

const asks = ({ role, n, prompt }) =>
  role === "delegate" ? (n === 1 ? { status: "question", question: "Which colour?" } : prompt) : undefined;

describe.skipIf(!hasTmux)("in a pseudo-terminal (skipped without tmux)", () => {
  test("a question is answered in place, and the same process finishes the run", { tags: "sample" }, async () => {
    const { cwd, flags, agent } = project({
      script: ({ role, n }) =>
        role === "builder" && n === 1
          ? { status: "question", question: "端数はどう丸めますか? \x1b]0;owned\x07\x1b[2J\x1b[31mred" }
          : undefined,
    });
    const tty = await terminal(cwd, deputant("run", "plan.md", ...flags));

    await tty.shows(/Task 1 \(Step 1\) asks:\n端数はどう丸めますか\? red\n[\s\S]*Ctrl-D leaves it for later/);
    await tty.type("四捨五人");
    await tty.press("BSpace");
    await tty.paste("入\nhalf up");
    await tty.shows(/^> 四捨五入↵half up$/m);
    expect(await tty.cursor()).toBe(18);
    await tty.press("Enter");

    await tty.shows(/exit 0\nicanon/);
    expect(agent.calls("builder")[1].prompt).toMatch(/四捨五入\s+half up/);
    expect(await tty.history()).toMatch(
      /earlier output[\s\S]*answered: 四捨五入[\s\S]*✓ 1 +landed +Step 1[\s\S]*Done: 1 of 1/,
    );
    expect(tty.raw()).not.toMatch(/owned|\[2J/);
    expect(
      tty
        .raw()
        .split("\x1b]9;")
        .slice(1)
        .map((rest) => rest.split("\x07")[0]),
    ).toEqual(["deputant: Task 1: 端数はどう丸めますか? red", "deputant: A plan: done"]);
  });

  test("only a typed yes approves, Tab picks the task, and Ctrl-D leaves with exit 3", async () => {
    const { cwd, flags, agent } = project({ plan: planOf("Approval: required", "Approval: required") });
    const tty = await terminal(cwd, deputant("run", "plan.md", ...flags), { env: { NO_COLOR: "1" } });

    await tty.shows(/Task 1 \(Step 1\) waits for you[\s\S]*Tab: next of 2 · Ctrl-D/);
    await tty.press("Enter", "n", "Enter", "Tab");
    await tty.shows(/Task 2 \(Step 2\) waits for you/);
    await tty.press("s", "k", "i", "p", "Enter");
    await tty.shows(/Resumed[\s\S]*- 2 +skipped[\s\S]*Task 1 \(Step 1\) waits for you[\s\S]*Ctrl-D/);
    await tty.press("C-d");

    expect(await tty.shows(/exit 3\nicanon/)).toContain("deputant approve 1");
    expect(agent.calls()).toEqual([]);
    expect(tty.raw()).not.toMatch(/\[[\d;]+m/);
  });

  test("80 Japanese tasks fit the window through a resize, and Ctrl-C cancels", async () => {
    const plan = planOf(...Array(80).fill("")).replaceAll(/Step (\d+)\n/g, `${"請求書の合計を計算する".repeat(5)}\n`);
    const { cwd, flags, agent } = project({ plan, script: ({ mark, hang }) => mark("busy") || hang() });
    const tty = await terminal(cwd, deputant("run", "plan.md", "--jobs", "1", ...flags));
    const frameOf = (text) => text.slice(text.lastIndexOf("A plan  ")).trimEnd().split("\n");

    await agent.until("busy");
    const full = frameOf(
      await tty.shows(
        /A plan {2}[\s\S]*0\/80 landed · 1 at work[\s\S]*▸ 1 +building +請求書.*… +[\d.]+s[\s\S]*more: \d+ pending/,
      ),
    );
    expect(full.length).toBeLessThan(24);
    expect(Math.max(...full.map((line) => stringWidth(line)))).toBeLessThan(80);

    await tty.resize(50, 12);
    const small = await tty.shows(/A plan {2}.*\n.*0\/80 landed[\s\S]*7\d more: 7\d pending\n\nCtrl-C cancels the run/);
    expect(small.match(/0\/80 landed/g)).toHaveLength(1);
    await tty.resize(100, 40);
    await tty.shows(/· 30 +pending/);

    await tty.press("C-d", "C-c");
    expect(await tty.shows(/exit 130\nicanon/)).toContain("Cancelled: 0 of 80 tasks");
    expect(await tty.history()).toContain("earlier output");
    // It has ended, but may not have been reaped yet.
    await vi.waitFor(() => expect(() => process.kill(agent.calls()[0].pid, 0)).toThrow(), 20_000);
  });

  test("Ctrl-C only leaves a watched run, and a watcher's answer sets it going again", async () => {
    const { cwd, flags, agent, cli } = project({
      script: async ({ n, until, prompt }) =>
        n === 1 ? (await until("go")) || { status: "question", question: "Which colour?" } : prompt,
    });
    const { id } = JSON.parse((await cli(["delegate", "Paint it.", "--detach", "--json", ...flags])).stdout);
    const watch = deputant("status", "--watch", "--run", id);
    const tty = await terminal(cwd, `${watch}; echo "left $?"; ${watch}`);

    await tty.shows(/Ctrl-C leaves it running/);
    await tty.press("C-c");
    await tty.shows(/Running: 0 of 1[\s\S]*left 0[\s\S]*Ctrl-C leaves it running/);
    agent.mark("go");
    await tty.shows(/Which colour\?[\s\S]*Ctrl-D/);
    await tty.type("Green.\r");

    await tty.shows(/Done: 1 of 1[\s\S]*exit 0/);
    expect(agent.calls()[1].prompt).toContain("Green.");
  });

  test("a dumb terminal gets plain lines", async () => {
    const { cwd, flags } = project({ script: asks });
    const tty = await terminal(cwd, `TERM=dumb ${deputant("delegate", "Paint it.", ...flags)}`);

    await tty.shows(/exit 3/);
    expect(tty.raw()).toContain("Which colour?");
    expect(tty.raw()).not.toContain("\x1b");
  });
});
