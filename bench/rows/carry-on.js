// A run and what may follow it, through each interface. Agents take no time; set-up and tests are real, and counted.
import { costOf } from "../cost.js";
import { flagsFor, optionsFor, projectWith } from "../deputant.js";
import { time, times } from "../format.js";
import { INTERFACES, latestRun } from "../interfaces.js";
import { Skipped } from "../measure.js";
import { generatedPlan } from "../plans.js";
import { manyFiles } from "../project.js";
import { costsByHand, replayOf } from "../replay.js";

const SIZES = [
  { name: "1 task, 10 files", files: 10, tasks: 1 },
  { name: "3 tasks, 5,000 files", files: 5000, tasks: 3 },
];
const AMENDMENT = "Make one more change.";
/** A dependency that npm installs with no registry. */
const PACKAGE = {
  "package.json": JSON.stringify({ scripts: { test: "node --test" }, dependencies: { local: "file:local" } }),
  "local/package.json": "{}",
  ".npmrc": "offline=true\nupdate-notifier=false\n",
};

export async function* carryOn() {
  const results = [];
  for (const { files, tasks } of SIZES) {
    const plan = generatedPlan(tasks, { chained: false });
    // No test waits: that would add the same seconds to every figure.
    results.push(await costsOf(() => projectWith(plan, { suite: 0.001, files: { ...manyFiles(files), ...PACKAGE } })));
  }
  const [small] = results;
  for (const feature of Object.keys(small)) {
    for (const [index, { name }] of SIZES.entries()) {
      const cell = ({ seconds }, way) =>
        time(seconds) + (index > 0 ? ` (${times(seconds / small[feature][way].seconds)})` : "");
      yield [
        "A run and what follows it",
        { Feature: `\`${feature}\``, Input: name, ...cellsOf(results[index][feature], cell) },
      ];
    }
  }
}

export async function* repository(_, { repository: folder }) {
  if (!folder) throw new Skipped("--repository names no clone");
  const { install, suite } = await costsByHand(await replayOf(folder));
  const heading = "A run and what follows it, on a real repository";
  const cell = ({ seconds, cpu }) => `${time(seconds)} (${time(cpu)} CPU)`;
  yield ["That repository by hand", { "First install": cell(install), Suite: cell(suite) }];
  for (const [feature, costs] of Object.entries(await costsOf(() => replayOf(folder)))) {
    const ratio = times(costs.CLI.cpu / suite.cpu);
    yield [heading, { Feature: `\`${feature}\``, ...cellsOf(costs, cell), "CLI's CPU, in suites": ratio }];
  }
}

/** A cell for each interface, and the counts: one number where all agree. */
function cellsOf(costs, cell) {
  const count = (name) => {
    const counts = Object.values(costs).map((cost) => cost[name]);
    return new Set(counts).size === 1 ? counts[0] : counts.join(", ");
  };
  return {
    ...Object.fromEntries(Object.entries(costs).map(([way, cost]) => [way, cell(cost, way)])),
    Installs: count("installs"),
    "Test runs": count("testRuns"),
  };
}

/** By feature, then by interface. Each interface has a new project, with no state and empty caches. */
async function costsOf(newProject) {
  const costs = { run: {}, amend: {}, sync: {}, verify: {} };
  for (const [way, open] of Object.entries(INTERFACES)) {
    const project = await newProject();
    await open(project, (call) =>
      play(project, async (feature, request) => {
        costs[feature][way] = await costOf(project, () => call(request));
      }),
    );
  }
  return costs;
}

async function play(project, measure) {
  const plan = { path: "plan.md" };
  await measure("run", {
    CLI: ["run", plan.path, ...flagsFor(project)],
    MCP: ["RunPlan", plan],
    Library: { name: "runPlan", args: [plan, optionsFor(project)] },
  });
  const id = await latestRun(project);
  await measure("amend", {
    CLI: ["amend", AMENDMENT],
    MCP: ["Amend", { id, text: AMENDMENT }],
    Library: { run: id, name: "amend", args: [AMENDMENT] },
  });
  await project.run("sh", ["-c", "echo Moved >moved.txt && git add moved.txt && git commit -qm Move"]);
  await measure("sync", { CLI: ["sync"], MCP: ["Sync", { id }], Library: { run: id, name: "sync" } });
  await project.run("git", ["checkout", "-q", "deputant/plan"]);
  await measure("verify", { CLI: ["verify"], MCP: ["Verify", {}], Library: { name: "verify" } });
}
