// Timing a plan through takt, the nearest tool that also enforces both reviews.
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { stringify } from "yaml";
import { install } from "./install.js";
import { Skipped, secondsFor } from "./measure.js";
import { AGENT, createProject, pathOf, writeFiles } from "./project.js";

/** No network, and no sight of any other process. */
const UNSHARE = ["--map-root-user", "-n", "-p", "-f", "--kill-child", "--mount-proc"];

/** takt has no graph, so a plan with any order runs as a chain of branches. Throws unless every task is built. */
export async function timeTakt(plan, scenario) {
  if ((await execa("unshare", [...UNSHARE, "true"], { reject: false })).failed) {
    throw new Skipped("takt runs only inside unshare, which does not work here");
  }
  const takt = join(await install("takt", "0.39.0"), "bin/takt");
  const project = await createProject({ ...scenario, files: { "plan.md": plan.text } });
  const calls = join(project.root, "calls");
  const config = { language: "en", provider: "claude", concurrency: plan.chained ? 1 : 4 };
  writeFiles(project.root, {
    "home/.takt/config.yaml": stringify({ ...config, notification_sound: false, analytics: { enabled: false } }),
    "home/.takt/workflows/bench.yaml": readFileSync(pathOf("takt-workflow.yaml")),
    "repository/.takt/tasks.yaml": stringify({ tasks: plan.tasks.map((task, n) => recordOf(plan, task, n)) }),
  });
  const env = [
    `PATH=${await onlyPrograms(project)}`,
    `HOME=${project.home}`,
    "NO_UPDATE_NOTIFIER=1",
    `BENCH_AGENT=${AGENT}`,
    `BENCH_SCENARIO=${project.scenario}`,
    `BENCH_CALLS=${calls}`,
  ];

  const command = [...UNSHARE, "env", "-i", ...env, process.execPath, takt, "run"];
  const seconds = await secondsFor(() => project.run("unshare", command, { stdin: "ignore" }));
  const wanted = plan.tasks.map(({ id }) => `task-${plan.chained ? plan.tasks.at(-1).id : id}:tasks/${id}.txt`);
  await project.run("git", ["rev-parse", ...wanted]);
  return { seconds, calls: readFileSync(calls, "utf8").trim().split("\n") };
}

function recordOf({ tasks, chained }, { id, text }, index) {
  return {
    name: `task-${id}`,
    slug: `task-${id}`,
    status: "pending",
    content: text,
    workflow: "bench",
    worktree: true,
    branch: `task-${id}`,
    base_branch: chained && index > 0 ? `task-${tasks[index - 1].id}` : "main",
    created_at: new Date().toISOString(),
    started_at: null,
    completed_at: null,
  };
}

/** A folder for PATH in which the only `claude` is the fake one. */
async function onlyPrograms({ root, run }) {
  const bin = join(root, "bin");
  mkdirSync(bin);
  symlinkSync(pathOf("claude.sh"), join(bin, "claude"));
  for (const name of ["git", "sh", "sleep"]) symlinkSync((await run("which", [name])).stdout, join(bin, name));
  return bin;
}
