// That time and memory grow no faster than the plan.
import { CLI, timeDeputant } from "../deputant.js";
import { target, time, within } from "../format.js";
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
  "steps.md": ["Sections with four steps and their code", 15_000, (count) => each(count, section).join("\n")],
  "tasks.json": ["Task Master", 20_000, (count) => JSON.stringify({ tasks: records(count) }, undefined, 2)],
  "tasks.yaml": [
    "ralphy YAML",
    80_000,
    (count) => `tasks:\n${each(count, (id) => `  - title: Add part ${id}\n    completed: false\n`).join("")}`,
  ],
};

export async function* check() {
  const [usual, double] = [2000, 4000].map((size) => generatedPlan(size, { chained: true }).text);
  const files = { "usual.md": usual, "double.md": double };
  for (const [name, [, tooMany, textOf]] of Object.entries(DIALECTS)) {
    Object.assign(files, { [name]: textOf(2000), [`long-${name}`]: textOf(tooMany) });
  }
  const project = await createProject({ files });
  const reading = (name) => () => project.runBare(process.execPath, CLI, "check", name);
  const refusing = (name) => async () => {
    const { stderr } = await project.run(process.execPath, [CLI, "check", `long-${name}`], { reject: false });
    if (!stderr.includes("the limit is 5000")) throw new Error(`long-${name} was not refused for its tasks: ${stderr}`);
  };

  const [once, twice] = await medianSeconds([reading("usual.md"), reading("double.md")]);
  yield within(2, "`check`, 4,000 tasks", twice, once, "that at 2,000");

  for (const [name, [dialect, tooMany]] of Object.entries(DIALECTS)) {
    const [read, refused] = await medianSeconds([reading(name), refusing(name)]);
    yield [
      "`check` on other plans",
      {
        Plan: dialect,
        "2,000 tasks": time(read),
        "Too many tasks": `${tooMany.toLocaleString("en")}, refused in ${time(refused)}`,
      },
    ];
  }
}

export async function* manyTasks() {
  const runOf = (count) => timeDeputant(generatedPlan(count, { chained: false }), {}, ["--jobs", "32"]);
  const small = await runOf(100);
  const { seconds, megabytes } = await runOf(1000);
  yield within(1.5, "Time per task, 1,000 instant tasks, 32 slots", seconds / 1000, small.seconds / 100, "that at 100");
  if (megabytes > 0) {
    yield target(
      "Peak memory of that run, engine and keeper",
      `${Math.round(megabytes)} MB`,
      "250 MB",
      megabytes < 250,
    );
  }
}
