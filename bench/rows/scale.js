// A large repository and a large plan, with agents that take no time.
import { CLI, projectWith, timeDeputant } from "../deputant.js";
import { target, within } from "../format.js";
import { medianSeconds } from "../measure.js";
import { generatedPlan } from "../plans.js";
import { manyFiles } from "../project.js";

export async function* largeRepository() {
  const plan = generatedPlan(12, { chained: true });
  const project = await projectWith(plan, { files: manyFiles(50_000) });
  // The first run makes the store and the workspaces.
  await timeDeputant(plan, {}, [], project);
  await project.run("sync", []);
  const { seconds } = await timeDeputant(plan, {}, [], project);
  const [status] = await medianSeconds([() => project.runBare("git", "status")]);
  yield within(10, "Engine time per task, 50,000 files, warm", seconds / plan.tasks.length, status, "`git status`");
}

export async function* manyTasks() {
  const runOf = (count) => timeDeputant(generatedPlan(count, { chained: false }), {}, ["--jobs", "32"]);
  const small = await runOf(100);
  const { seconds, megabytes, project } = await runOf(1000);
  yield within(1.5, "Time per task, 1,000 instant tasks, 32 slots", seconds / 1000, small.seconds / 100, "that at 100");
  if (megabytes > 0) {
    yield target(
      "Peak memory of that run, engine and keeper",
      `${Math.round(megabytes)} MB`,
      "250 MB",
      megabytes < 250,
    );
  }

  const [node, status] = await medianSeconds([
    () => project.runBare(process.execPath, "-e", "0"),
    () => project.runBare(process.execPath, CLI, "status"),
  ]);
  yield within(8, "`status` on that run", status, node, "`node -e 0`");
}
