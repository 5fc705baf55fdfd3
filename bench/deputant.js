// Timing a plan through deputant's command line.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Journal } from "../dist/store/journal.js";
import { peakMegabytes, secondsFor, sum } from "./measure.js";
import { AGENT, createProject, pathOf } from "./project.js";

export const CLI = pathOf("../dist/cli/main.js");

export function deputant(project, args, options) {
  return project.run(process.execPath, [CLI, ...args], options);
}

export function optionsFor({ scenario, suite, agent }) {
  if (agent) return { agent };
  return { agent: `command:sh '${AGENT}' '${scenario}'`, ...(!suite && { test: "sh test.sh" }) };
}

export function flagsFor(project) {
  return Object.entries(optionsFor(project)).flatMap(([name, value]) => [`--${name}`, value]);
}

export function projectWith(plan, scenario = {}) {
  return createProject({ ...scenario, files: { ...scenario.files, "plan.md": plan.text }, order: plan.order });
}

/** Runs the plan from the start of the process to its exit. Throws unless every task lands. */
export async function timeDeputant(plan, scenario, flags = []) {
  const project = await projectWith(plan, scenario);
  const subprocess = deputant(project, ["run", "plan.md", "--optional", "--json", ...flagsFor(project), ...flags]);
  const memory = peakMegabytes(subprocess);
  const seconds = await secondsFor(() => memory);

  const { id, tasks } = JSON.parse((await subprocess).stdout);
  if (tasks.length !== plan.tasks.length || tasks.some(({ status }) => status !== "landed")) {
    throw new Error(`Not every task landed in ${project.cwd}.`);
  }
  const turns = turnsOf(folderOf(project, id));
  // A turn that was cut short slept for no longer than it lasted.
  const slept = ({ role, lasted }) => Math.min(lasted, (role === "builder" ? scenario.build : scenario.review) ?? 0);
  return {
    project,
    tasks,
    ...commandsOf(folderOf(project, id)),
    seconds,
    megabytes: await memory,
    turns,
    agentSeconds: sum(turns.map(slept)),
  };
}

/** Where a run keeps its journal and its turns. */
export function folderOf({ home }, id) {
  const state = join(home, ".local/state/deputant");
  return readdirSync(state)
    .map((name) => join(state, name, "runs", id))
    .find(existsSync);
}

/** How often a run has run set-up and tests, whole or in part. Each leaves a folder of logs. */
function commandsOf(folder) {
  const logs = existsSync(join(folder, "checks")) ? readdirSync(join(folder, "checks")) : [];
  const count = (kind) => logs.filter((name) => name.startsWith(`${kind}-`)).length;
  return { installs: count("setup"), testRuns: count("test") };
}

export function turnsOf(folder) {
  const journal = new Journal(join(folder, "journal.db"));
  journal.close();
  const ends = new Map(journal.events.filter(({ type }) => type === "step-ended").map((end) => [end.id, end]));
  return journal.events
    .filter(({ type, step }) => type === "step-started" && step.kind === "turn")
    .map(({ id, at, step }) => ({
      id,
      role: step.role,
      task: step.task,
      lasted: (ends.get(id).at - at) / 1000,
      verdict: ends.get(id).outcome.result?.review?.verdict,
    }));
}
