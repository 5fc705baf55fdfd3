// That time and memory grow no faster than the plan.
import { CLI, timeDeputant } from "../deputant.js";
import { time, times } from "../format.js";
import { medianSeconds } from "../measure.js";
import { generatedPlan } from "../plans.js";
import { createProject } from "../project.js";

const each = (count, entry) => Array.from({ length: count }, (_, at) => entry(at + 1));
const records = (count) =>
  each(count, (id) => ({
    id,
    title: `Add part ${id}`,
    description: `Write src/${id}.ts and its test.`,
    status: "pending",
    dependencies: id > 1 ? [id - 1] : [],
  }));
const steps = (id) =>
  ["Write the failing test", "Run it", "Implement", "Commit"].map(
    (step, at) => `- [ ] **Step ${at + 1}: ${step}**\n\n\`\`\`ts\npart(${id});\n\`\`\`\n`,
  );
const section = (id) =>
  [`### Task ${id}: Add part ${id}\n`, "**Files:**", `- Create: \`src/${id}.ts\`\n`, ...steps(id)].join("\n");

/** By file name: what it is, how many tasks are over the limit yet under 5 MB, and its text. */
const DIALECTS = {
  "tasks.md": [
    "spec-kit",
    9000,
    (count) => each(count, (id) => `- [ ] T${String(id).padStart(4, "0")} Add src/${id}.ts`).join("\n"),
  ],
  "steps.md": ["Sections with code", 15_000, (count) => each(count, section).join("\n")],
  "tasks.json": ["Task Master", 20_000, (count) => JSON.stringify({ tasks: records(count) }, undefined, 2)],
  "tasks.yaml": [
    "ralphy YAML",
    80_000,
    (count) => `tasks:\n${each(count, (id) => `  - title: Add part ${id}\n    completed: false\n`).join("")}`,
  ],
};

const SIZES = [1000, 4000];

export async function* check() {
  for (const [name, [dialect, tooMany, textOf]] of Object.entries(DIALECTS)) {
    const files = Object.fromEntries([...SIZES, tooMany].map((count) => [`${count}-${name}`, textOf(count)]));
    const project = await createProject({ files });
    const reading = (count) => () => project.runBare(process.execPath, CLI, "check", `${count}-${name}`);
    const refusing = async () => {
      const { stderr } = await project.run(process.execPath, [CLI, "check", `${tooMany}-${name}`], { reject: false });
      if (!stderr.includes("the limit is 5000")) throw new Error(`${name} was not refused for its tasks: ${stderr}`);
    };
    const [small, large, refused] = await medianSeconds([...SIZES.map(reading), refusing], 3);
    yield [
      "`check` on long plans",
      {
        Plan: dialect,
        "1,000 tasks": time(small),
        "4,000 tasks": `${time(large)} (${times(large / small)})`,
        "Too many tasks": `${tooMany.toLocaleString("en")}, refused in ${time(refused)}`,
      },
    ];
  }
}

export async function* manyTasks() {
  let first;
  for (const count of [10, 100]) {
    const run = await timeDeputant(generatedPlan(count, { chained: false }), {}, ["--jobs", "8"]);
    const each = run.seconds / count;
    first ??= each;
    yield [
      "Many tasks, with instant agents and tests, on 8 slots",
      {
        Tasks: count,
        Time: time(run.seconds),
        "For each task": `${time(each)} (${times(each / first)})`,
        "Test runs": run.testRuns,
        "Peak memory": run.megabytes > 0 ? `${Math.round(run.megabytes)} MB` : "-",
      },
    ];
  }
}
