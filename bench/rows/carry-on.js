// A run and what may follow it, through each interface. Agents take no time; set-up and tests are real, and counted.
import { commandsOf, deputant, flagsFor, folderOf, optionsFor, projectWith } from "../deputant.js";
import { time } from "../format.js";
import { withServer } from "../mcp.js";
import { secondsFor } from "../measure.js";
import { generatedPlan } from "../plans.js";
import { manyFiles, pathOf } from "../project.js";

const SIZES = [
  { files: 10, tasks: 1 },
  { files: 5000, tasks: 10 },
];
const AMENDMENT = "Add one more part.";
const SETTINGS = {
  "deputant.json": JSON.stringify({ setup: "mkdir -p node_modules" }),
  ".gitignore": "node_modules\n",
};

export async function* carryOn({ suite }) {
  const results = [];
  for (const size of SIZES) {
    const ways = {};
    for (const [name, way] of Object.entries({ CLI: byCli, MCP: byMcp, Library: byLibrary })) {
      const plan = generatedPlan(size.tasks, { chained: false });
      const project = await projectWith(plan, { suite, files: { ...manyFiles(size.files), ...SETTINGS } });
      ways[name] = await way(project, (features) => timeEach(project, features));
    }
    results.push(ways);
  }
  for (const feature of ["run", "amend", "sync", "verify"]) {
    const both = (way, show) =>
      results.map((ways) => (ways[way][feature] && show(ways[way][feature])) ?? "-").join(" / ");
    const seconds = Object.keys(results[0]).map((way) => [way, both(way, (cell) => time(cell.seconds))]);
    yield [
      "A run and what follows it, small / large",
      {
        Feature: `\`${feature}\``,
        ...Object.fromEntries(seconds),
        Installs: both("CLI", ({ installs }) => installs),
        "Test runs": both("CLI", ({ testRuns }) => testRuns),
      },
    ];
  }
}

/** `run` resolves to the run's id. `verify` keeps no logs to count. */
async function timeEach(project, { run, amend, sync, verify }) {
  let id;
  let before = { installs: 0, testRuns: 0 };
  const counted = async (job) => {
    const seconds = await secondsFor(job);
    const [old, now] = [before, commandsOf(folderOf(project, id))];
    before = now;
    return { seconds, installs: now.installs - old.installs, testRuns: now.testRuns - old.testRuns };
  };
  const cells = {
    run: await counted(async () => {
      id = await run();
    }),
    amend: await counted(() => amend(id)),
  };
  await project.run("sh", ["-c", "echo Moved >moved.txt && git add -A && git commit -qm Move"]);
  cells.sync = await counted(() => sync(id));
  await project.run("git", ["checkout", "-q", "deputant/plan"]);
  return { ...cells, verify: verify && { seconds: await secondsFor(verify) } };
}

function byCli(project, use) {
  return use({
    run: async () =>
      JSON.parse((await deputant(project, ["run", "plan.md", "--json", ...flagsFor(project)])).stdout).id,
    amend: (id) => deputant(project, ["amend", AMENDMENT, "--run", id]),
    sync: (id) => deputant(project, ["sync", "--run", id]),
    verify: () => deputant(project, ["verify"]),
  });
}

function byMcp(project, use) {
  return withServer(project, (tool) => {
    const toEnd = async (name, input) => {
      const [, id] = /^id: (\S+)$/m.exec(await tool(name, input));
      await tool("TaskOutput", { id, wait: true });
      return id;
    };
    return use({
      run: () => toEnd("RunPlan", { path: "plan.md" }),
      amend: (id) => toEnd("Amend", { id, text: AMENDMENT }),
      sync: (id) => toEnd("Sync", { id }),
    });
  });
}

/** In a process of its own, so that the library has the project's home. Its time includes loading the library. */
function byLibrary(project, use) {
  const call = async (code, ...args) => {
    const program = `const deputant = await import(process.argv[1]), args = process.argv.slice(2); ${code}`;
    const node = ["--input-type=module", "-e", program, pathOf("../dist/index.js"), ...args];
    return (await project.run(process.execPath, node)).stdout;
  };
  const toEnd = (start, ...args) =>
    call(
      `const view = await (await ${start}).result(); console.log(view.id); process.exitCode = +(view.status !== "done")`,
      ...args,
    );
  return use({
    run: () => toEnd('deputant.runPlan({ path: "plan.md" }, JSON.parse(args[0]))', JSON.stringify(optionsFor(project))),
    amend: (id) => toEnd("(await deputant.openRun(args[0])).amend(args[1])", id, AMENDMENT),
    sync: (id) => toEnd("(await deputant.openRun(args[0])).sync()", id),
    verify: () => call("await deputant.verify()"),
  });
}
