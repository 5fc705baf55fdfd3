// Each feature through each interface, with agents that take no time.
import { timeDashboard } from "../dashboard.js";
import { deputant, flagsFor, optionsFor, projectWith } from "../deputant.js";
import { time } from "../format.js";
import { withServer } from "../mcp.js";
import { medianSeconds, Skipped } from "../measure.js";
import { generatedPlan } from "../plans.js";
import { manyFiles, pathOf } from "../project.js";

const SIZES = {
  small: { files: 10, tasks: 1, sentences: 1 },
  large: { files: 5000, tasks: 10, sentences: 4000 },
};
const ROUNDS = 3;
const NONE = "-";

export async function* features() {
  const [small, large] = [await timeFeatures(SIZES.small), await timeFeatures(SIZES.large)];
  for (const [name, cells] of Object.entries(small)) {
    const both = Object.entries(cells).map(([way, cell]) => [way, cell ? `${cell} / ${large[name][way]}` : NONE]);
    yield ["Each feature, small / large", { Feature: `\`${name}\``, ...Object.fromEntries(both) }];
  }
}

export async function* dashboard() {
  const seconds = await timeDashboard();
  if (!seconds) throw new Skipped("Chromium is not installed");
  yield ["The dashboard's first paint", { "10 tasks": time(seconds.small), "1,000 tasks": time(seconds.large) }];
}

async function timeFeatures(size) {
  const plan = generatedPlan(size.tasks, { chained: false });
  const text = `Add a part.\n${"It has to be small and plain.\n".repeat(size.sentences)}`;
  const tasks = plan.tasks.map(({ id }) => ({ description: id, prompt: "Do it.", allowedPaths: [`tasks/${id}.txt`] }));
  const files = { ...manyFiles(size.files), "brief.md": text, "spawn.json": JSON.stringify({ tasks }) };
  const project = await projectWith(plan, { files });
  // Something for `review` to look at.
  await project.run("sh", ["-c", "echo A change >tasks/0.txt && git add -A && git commit -qm Change"]);

  return withServer(project, async (tool) => {
    const timed = async (job) => time((await medianSeconds([job], ROUNDS))[0]);
    const look = (...args) => timed(() => deputant(project, args));
    const cli = (...args) => look(...args, ...flagsFor(project));
    const mcp = (name, input) => timed(() => tool(name, input));
    const library = async (name, input, more) => {
      const job = JSON.stringify({ name, input, options: { ...optionsFor(project), ...more }, rounds: ROUNDS });
      return time(Number((await project.run(process.execPath, [pathOf("library.js")], { input: job })).stdout));
    };
    const ways = (CLI, MCP, Library) => ({ CLI, MCP, Library });

    let id;
    const runToEnd = async () => {
      [, id] = /^id: (\S+)$/m.exec(await tool("RunPlan", { path: "plan.md" }));
      await tool("TaskOutput", { id, wait: true });
    };
    const [path, job] = [{ path: "plan.md" }, { description: "A job", prompt: text }];
    await deputant(project, ["run", "plan.md", ...flagsFor(project)]);
    return {
      check: ways(await look("check", "plan.md"), undefined, await library("checkPlan", path)),
      delegate: ways(await cli("delegate", text), await mcp("Delegate", job), await library("delegate", job)),
      implement: ways(
        await cli("implement", "brief.md"),
        await mcp("Implement", { brief: text }),
        await library("implement", { text }),
      ),
      spawn: ways(
        await cli("spawn", "spawn.json"),
        await mcp("SpawnSubTask", { tasks }),
        await library("spawn", { tasks }),
      ),
      review: ways(
        await cli("review", "--base", "HEAD~"),
        await mcp("Review", { base: "HEAD~" }),
        await library("review", {}, { base: "HEAD~" }),
      ),
      run: ways(await cli("run", "plan.md"), await timed(runToEnd), await library("runPlan", path)),
      status: ways(await look("status"), await mcp("TaskOutput", { id }), await library("openRun", id)),
      report: ways(await look("report")),
      diff: ways(await look("diff")),
    };
  });
}
