// The other features through each interface, with agents that take no time.
import { timeDashboard } from "../dashboard.js";
import { flagsFor, optionsFor, projectWith } from "../deputant.js";
import { time, times } from "../format.js";
import { INTERFACES } from "../interfaces.js";
import { Skipped, secondsFor } from "../measure.js";
import { generatedPlan } from "../plans.js";
import { manyFiles } from "../project.js";

const SIZES = {
  small: { files: 10, tasks: 1, sentences: 1 },
  large: { files: 5000, tasks: 3, sentences: 4000 },
};

export async function* features() {
  const [small, large] = [await timeFeatures(SIZES.small), await timeFeatures(SIZES.large)];
  for (const name of Object.keys(small)) {
    const cells = Object.keys(INTERFACES).map((way) => [way, growth(small[name][way], large[name][way])]);
    yield ["The other features, small / large", { Feature: `\`${name}\``, ...Object.fromEntries(cells) }];
  }
}

export async function* dashboard() {
  const seconds = await timeDashboard();
  if (!seconds) throw new Skipped("Chromium is not installed");
  const { small, large } = seconds;
  yield [
    "The dashboard's first paint",
    { "10 tasks": time(small), "1,000 tasks": `${time(large)} (${times(large / small)})` },
  ];
}

function growth(small, large) {
  return `${time(small)} / ${time(large)} (${times(large / small)})`;
}

/** Seconds by feature, then by interface. Each interface has a new project, with no state. */
async function timeFeatures(size) {
  const plan = generatedPlan(size.tasks, { chained: false });
  const text = `Add a part.\n${"It has to be small and plain.\n".repeat(size.sentences)}`;
  const tasks = plan.tasks.map(({ id }) => ({ description: id, prompt: "Do it.", allowedPaths: [`tasks/${id}.txt`] }));
  const files = { ...manyFiles(size.files), "brief.md": text, "spawn.json": JSON.stringify({ tasks }) };
  const seconds = {};
  for (const [way, open] of Object.entries(INTERFACES)) {
    const project = await projectWith(plan, { files });
    // Something for `review` to look at.
    await project.run("sh", ["-c", "echo A change >tasks/0.txt && git add -A && git commit -qm Change"]);
    await open(project, async (call) => {
      for (const [name, request] of Object.entries(callsFor(project, text, tasks))) {
        seconds[name] = { ...seconds[name], [way]: await secondsFor(() => call(request)) };
      }
    });
  }
  return seconds;
}

function callsFor(project, text, tasks) {
  const [flags, options] = [flagsFor(project), optionsFor(project)];
  const job = { description: "A job", prompt: text };
  const base = "HEAD~";
  return {
    delegate: {
      CLI: ["delegate", text, ...flags],
      MCP: ["Delegate", job],
      Library: { name: "delegate", args: [job, options] },
    },
    implement: {
      CLI: ["implement", "brief.md", ...flags],
      MCP: ["Implement", { brief: text }],
      Library: { name: "implement", args: [{ text }, options] },
    },
    spawn: {
      CLI: ["spawn", "spawn.json", ...flags],
      MCP: ["SpawnSubTask", { tasks }],
      Library: { name: "spawn", args: [{ tasks }, options] },
    },
    review: {
      CLI: ["review", "--base", base, ...flags],
      MCP: ["Review", { base }],
      Library: { name: "review", args: [{}, { ...options, base }] },
    },
  };
}
