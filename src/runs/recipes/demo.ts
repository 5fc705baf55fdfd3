import { cp, mkdtemp, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { assetPath } from "../../files.ts";
import { git } from "../../store/git/git.ts";
import { shellWord } from "../../text.ts";
import type { Run } from "../run.ts";
import { runPlan } from "./plan.ts";

const ANSWER = "Round half up, as a shop's till does.";

/** With `wait`, the demo's question is left to the person. */
export async function demo({ wait = false, signal }: { wait?: boolean; signal?: AbortSignal } = {}): Promise<Run> {
  const cwd = await realpath(await mkdtemp(join(tmpdir(), "deputant-demo-")));
  await cp(assetPath("demo/project"), cwd, { recursive: true });
  await git(cwd, ["init", "--quiet", "--initial-branch=main"]);
  const own = { "user.name": "deputant demo", "user.email": "demo@localhost", "commit.gpgsign": "false" };
  for (const [key, value] of Object.entries(own)) await git(cwd, ["config", key, value]);
  await git(cwd, ["add", "--all"]);
  await git(cwd, ["commit", "--quiet", "--message=Start the bill splitter"]);

  const scripted = `command:${shellWord(process.execPath)} ${shellWord(assetPath("demo/agent.js"))}`;
  // The user's own settings must not change what the demo shows.
  const fixed = {
    jobs: 4,
    serial: false,
    lookahead: false,
    batch: false,
    checkpoint: 100,
    maxRounds: 5,
    test: "node --test",
    setup: "",
  };
  const run = await runPlan(
    { path: "plan.md" },
    { ...fixed, cwd, signal, agent: "scripted", agents: { scripted }, sandbox: { enabled: false } },
  );
  if (wait) return run;

  // Answered the instant that it is asked, so the run never stops for it.
  const stop = run.journal.listen(() => {
    const asking = run.journal.state.tasks.find(({ hold }) => hold?.kind === "question" && hold.to === "person");
    if (!asking) return;
    stop();
    queueMicrotask(() => run.request({ type: "answer", task: asking.id, text: ANSWER }));
  });
  return run;
}
