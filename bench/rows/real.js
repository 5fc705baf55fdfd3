// Real plans, through takt and through deputant with and without lookahead.
import { createHash } from "node:crypto";
import { criticalPath } from "../../dist/plan/graph.js";
import { timeDeputant } from "../deputant.js";
import { target, time, times } from "../format.js";
import { median, sum } from "../measure.js";
import { realPlans } from "../plans.js";
import { timeTakt } from "../takt.js";

/** The fourth round always passes, so that no task is blocked. */
const REJECTING_ROUNDS = [1, 2, 3];

export async function* real(agent) {
  const results = yield* compare("Real plans", () => agent);
  for (const [work, mode, wanted] of [
    ["Four real plans", "usual", 1.5],
    ["The same with `--lookahead`", "ahead", 2.3],
  ]) {
    const speed = medianSpeed(results, mode);
    yield target(work, `median ${times(speed)} takt's speed`, `at least ${wanted}x`, speed >= wanted);
  }
}

export async function* longBuilds({ review }) {
  yield* compare("Real plans, with builds four times as long as a review", () => ({ build: 4 * review, review }));
}

export async function* rejections(agent) {
  yield* compare("Real plans, with 30% of reviews rejecting", (plan) => ({ ...agent, rejects: rejectsFor(plan) }));
}

async function* compare(heading, scenarioFor) {
  const results = [];
  for (const plan of await realPlans()) {
    const scenario = scenarioFor(plan);
    const takt = await timeTakt(plan, scenario);
    const usual = await timeDeputant(plan, scenario);
    const ahead = await timeDeputant(plan, scenario, ["--lookahead"]);
    results.push({ takt, usual, ahead });

    const reviews = usual.turns.filter(({ task, verdict }) => task && verdict);
    const against = ({ seconds }) => `${time(seconds)} (${times(takt.seconds / seconds)})`;
    yield [
      heading,
      {
        Plan: plan.name,
        "Longest chain": `${longestChain(usual.tasks)} of ${plan.tasks.length} tasks`,
        takt: time(takt.seconds),
        deputant: against(usual),
        "`--lookahead`": against(ahead),
        "Calls by each": [takt.calls, usual.turns, ahead.turns].map(({ length }) => length).join(", "),
        ...(scenario.rejects && {
          Rejected: `${sum(reviews.map(({ verdict }) => verdict === "fail"))} of ${reviews.length}`,
        }),
        "Agent time that lookahead wastes": `${(ahead.agentSeconds - usual.agentSeconds).toFixed(1)} s of ${time(ahead.agentSeconds)}`,
      },
    ];
  }
  return results;
}

function longestChain(tasks) {
  return criticalPath(tasks.map(({ id, dependsOn }) => ({ id, edges: dependsOn.map((on) => ({ on })) }))).length;
}

function medianSpeed(results, mode) {
  return median(results.map((result) => result.takt.seconds / result[mode].seconds));
}

/** A hash stands in for chance, so that both tools, and every run, meet the same rejections. */
function rejectsFor({ name, tasks }) {
  return tasks
    .flatMap(({ id }) => REJECTING_ROUNDS.flatMap((round) => [`spec:${id}:${round}`, `quality:${id}:${round}`]))
    .filter((review) => createHash("sha256").update(`${name} ${review}`).digest().readUInt32BE() < 0.3 * 2 ** 32);
}
