// Plans of twelve tasks, against the time that the agents alone would take.
import { timeDeputant } from "../deputant.js";
import { target, time, within } from "../format.js";
import { generatedPlan } from "../plans.js";
import { timeTakt } from "../takt.js";

const TASKS = 12;
const SLOTS = 4;

export async function* chain(agent) {
  const { build, review } = agent;
  const plan = generatedPlan(TASKS, { chained: true });
  const task = build + 2 * review;
  const ours = await timeDeputant(plan, agent);
  yield within(1.08, "12-task chain", ours.seconds, TASKS * task + review, "the ideal");
  const ahead = await timeDeputant(plan, agent, ["--lookahead"]);
  yield within(1.12, "The same with `--lookahead`", ahead.seconds, TASKS * build + 3 * review, "the ideal");

  const calls = ours.turns.length;
  const perRun = calls - 3 * TASKS;
  yield target("Agent calls on the chain", `${calls}: 3 a task, plus ${perRun}`, "3 a task, plus 2", perRun <= 2);

  yield beside("12-task chain", ours, await timeTakt(plan, agent));
}

export async function* independent(agent) {
  const { build, review } = agent;
  const plan = generatedPlan(TASKS, { chained: false });
  const ours = await timeDeputant(plan, agent, ["--jobs", String(SLOTS)]);
  const ideal = (TASKS / SLOTS) * (build + 2 * review) + review;
  yield within(1.15, "12 independent tasks, 4 slots", ours.seconds, ideal, "the ideal");
  yield beside("12 independent tasks, 4 slots", ours, await timeTakt(plan, agent));
}

function beside(work, ours, takt) {
  const cell = (seconds, calls) => `${time(seconds)}, ${calls.length} calls`;
  return [
    "Beside takt",
    { Work: work, takt: cell(takt.seconds, takt.calls), deputant: cell(ours.seconds, ours.turns) },
  ];
}
