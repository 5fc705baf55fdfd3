// Real plans, through takt and through deputant with and without lookahead.
import { createHash } from "node:crypto";
import { timeDeputant } from "../deputant.js";
import { target, time, times } from "../format.js";
import { median, sum } from "../measure.js";
import { realPlans } from "../plans.js";
import { timeTakt } from "../takt.js";

/** The fourth round always passes, so that no task is blocked. */
const REJECTING_ROUNDS = [1, 2, 3];

export async function* real(agent) {
  const results = yield* compare("Real plans", (plan) => ({ ...agent, rejects: rejectsFor(plan) }));
  for (const [work, mode, wanted] of [
    ["Four real plans", "usual", 1.25],
    ["The same with `--lookahead`", "ahead", 2.4],
  ]) {
    const speed = median(results.map((result) => result.takt.seconds / result[mode].seconds));
    yield target(work, `median ${times(speed)} takt's speed`, `at least ${wanted}x`, speed >= wanted);
  }
  const [usual, ahead] = ["usual", "ahead"].map((mode) => sum(results.map((result) => result[mode].agentSeconds)));
  const more = Math.round(100 * (ahead / usual - 1));
  yield target("Agent time with `--lookahead`", `${more}% more`, "at most 15% more", more <= 15);
}

export async function* longBuilds(agent) {
  const scenarioFor = (plan) => ({ ...agent, build: 4 * agent.review, rejects: rejectsFor(plan) });
  yield* compare("Real plans, with builds four times as long as a review", scenarioFor);
}

export async function* conflicts(agent) {
  const scenarioFor = (plan) => ({ ...agent, rejects: rejectsFor(plan), conflicts: conflictsFor(plan) });
  for (const plan of await realPlans()) {
    const scenario = scenarioFor(plan);
    const takt = await taktOn(plan, scenario);
    // Only in a stack is there a task above to conflict with.
    const { seconds, agentSeconds, turns } = await timeProven(plan, scenario, ["--lookahead"]);
    yield [
      "Real plans, with a fifth of the fixes conflicting with the task above",
      {
        Plan: plan.name,
        takt: time(takt.seconds),
        "`--lookahead`": against(takt, { seconds }),
        Builds: turns.filter(({ role }) => role === "builder").length,
        "Agent time": time(agentSeconds),
      },
    ];
  }
}

async function* compare(heading, scenarioFor) {
  const results = [];
  for (const plan of await realPlans()) {
    const scenario = scenarioFor(plan);
    const takt = await taktOn(plan, scenario);
    const usual = await timeProven(plan, scenario);
    const ahead = await timeProven(plan, scenario, ["--lookahead"]);
    results.push({ takt, usual, ahead });

    const reviews = usual.turns.filter(({ task, verdict }) => task && verdict);
    yield [
      heading,
      {
        Plan: plan.name,
        "Longest chain": `${longestChain(usual.tasks)} of ${plan.tasks.length} tasks`,
        takt: time(takt.seconds),
        deputant: against(takt, usual),
        "`--lookahead`": against(takt, ahead),
        "Calls by each": [takt.calls, usual.turns, ahead.turns].map(({ length }) => length).join(", "),
        Rejected: `${sum(reviews.map(({ verdict }) => verdict === "fail"))} of ${reviews.length}`,
        "Agent time": [usual, ahead].map(({ agentSeconds }) => time(agentSeconds)).join(", "),
        "Test runs": [usual, ahead].map(({ testRuns }) => testRuns).join(", "),
      },
    ];
  }
  return results;
}

const taktRuns = new Map();

/** takt runs a plan as a chain, so conflicts change nothing for it, and one run serves both rows. */
function taktOn(plan, scenario) {
  const key = `${plan.name} ${scenario.build}`;
  if (!taktRuns.has(key)) taktRuns.set(key, timeTakt(plan, scenario));
  return taktRuns.get(key);
}

async function timeProven(plan, scenario, flags) {
  const result = await timeDeputant(plan, scenario, flags);
  if (result.tasks.some(({ proof }) => proof?.verdict !== "proven")) throw new Error("A task was not proven.");
  return result;
}

function against(takt, { seconds }) {
  return `${time(seconds)} (${times(takt.seconds / seconds)})`;
}

function longestChain(tasks) {
  const length = (id) => 1 + Math.max(0, ...tasks.find((task) => task.id === id).dependsOn.map(length));
  return Math.max(...tasks.map(({ id }) => length(id)));
}

function rejectsFor({ name, tasks }) {
  return tasks
    .flatMap(({ id }) => REJECTING_ROUNDS.flatMap((round) => [`spec:${id}:${round}`, `quality:${id}:${round}`]))
    .filter((review) => happens(0.3, `${name} ${review}`));
}

/** A fix writes the file of the first task that follows its own, which conflicts if that one has been built. */
function conflictsFor({ name, order }) {
  return order
    .flatMap(({ id }) => {
      const above = order.find(({ dependsOn }) => dependsOn.includes(id));
      return above ? REJECTING_ROUNDS.map((round) => `${id}:${round}:${above.id}`) : [];
    })
    .filter((fix) => happens(0.2, `${name} ${fix}`));
}

/** A hash stands in for chance, so that both tools, and every run, meet the same events. */
function happens(chance, event) {
  return createHash("sha256").update(event).digest().readUInt32BE() < chance * 2 ** 32;
}
