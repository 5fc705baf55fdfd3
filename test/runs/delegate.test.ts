import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { delegate, listRuns } from "../../src/index.ts";
import { ALL_CAPABILITIES } from "../../src/worker/agents/agent.ts";
import { project } from "../support/project.ts";
import { gitIn, scratch, scratchRepository, writeFiles } from "../support/scratch.ts";

/** Runs "Outer job." with an agent of this process, in a folder that is no repository. */
async function nested({ outer, inner }, options) {
  const play = async (turn) => {
    const use = (input) => turn.emit({ type: "usage", usage: { input, output: 0, cacheRead: 0, cacheWrite: 0 } });
    const sh = async (command) => (await (await turn.launch({ argv: ["sh", "-c", command] })).exited).stdout;
    const stopped = () => new Promise((resolve) => turn.signal.addEventListener("abort", resolve));
    const text = await (turn.prompt.includes("Outer job.") ? outer : inner)({ use, sh, stopped });
    return turn.signal.aborted ? { kind: "stopped", text: "" } : { kind: "finished", text };
  };
  const cwd = scratch();
  const customAgents = { own: { capabilities: ALL_CAPABILITIES, run: play } };
  const settings = { cwd, agent: "own", customAgents, sandbox: { enabled: false }, ...options };
  const run = await delegate({ prompt: "Outer job." }, settings);
  return { run, cwd, ...(await run.result()) };
}

test("a grandchild gets what is left of its parent's tokens, and the parent is charged for it", async () => {
  const outer = ({ use, sh, stopped }) => {
    use(600);
    return sh('deputant delegate "Inner job."').then(stopped);
  };
  const inner = ({ use, stopped }) => {
    use(450);
    return stopped();
  };
  const { status, usage, tasks } = await nested({ outer, inner }, { maxTokens: 1000 });

  expect([status, usage.tokens]).toEqual(["failed", 1050]);
  expect(tasks[0].detail).toContain("token limit");
});

test("a grandchild that is still at work stops when its parent's turn ends", async () => {
  let begun = false;
  const outer = async ({ sh }) => {
    void sh('deputant delegate "Inner job."');
    await vi.waitUntil(() => begun, { timeout: 30_000 });
    return "Left early.";
  };
  const inner = ({ stopped }) => {
    begun = true;
    return stopped();
  };
  const { id, cwd } = await nested({ outer, inner });

  const views = (await listRuns({ cwd })).map((run) => run.view());
  expect(views).toMatchObject([
    { parent: id, status: "cancelled" },
    { id, status: "done" },
  ]);
});

test("a child may read the git folder of its linked worktree, but not one that a forged .git names", async () => {
  const main = scratchRepository({ a: "" });
  const [linked, forged] = [join(scratch(), "linked"), scratch()];
  gitIn(main, "worktree", "add", "-q", linked);
  writeFiles(forged, { ".git": readFileSync(join(linked, ".git"), "utf8") });
  const readableIn = async (cwd) => {
    const { run } = await nested({ outer: () => "Done." }, { cwd });
    return run.journal.state.run.gitFolder;
  };

  expect([await readableIn(linked), await readableIn(forged)]).toEqual([join(main, ".git"), undefined]);
});

test("the command reads stdin, and prints the final text alone, or the reason and the partial text", async () => {
  const { cli, flags } = project({
    script: ({ prompt, write }) => {
      write({ "output/a.txt": "made" });
      process.exitCode = Number(prompt.includes("Break."));
      return " Text \u001b[1m\n\nso far\n";
    },
  });
  const cwd = scratch();
  const done = await cli(["delegate", "-", ...flags], { cwd, input: "Work.", stripFinalNewline: false });
  expect([done.exitCode, done.stdout]).toEqual([0, " Text \u001b[1m\n\nso far\n"]);
  expect(readFileSync(join(cwd, "output/a.txt"), "utf8")).toBe("made");

  const { exitCode, stdout } = await cli(["delegate", "Break.", ...flags], { cwd });
  expect([exitCode, stdout]).toEqual([1, expect.stringMatching(/^\[delegate aborted\].*code 1.*so far$/s)]);
});
