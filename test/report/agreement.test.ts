import fc from "fast-check";
import { expect, test } from "vitest";
import { decide } from "../../src/core/decide.ts";
import { fold } from "../../src/core/evolve.ts";
import { runStatus } from "../../src/core/status.ts";
import { runDetails } from "../../src/views/details.ts";
import { historyOf } from "../../src/views/history.ts";
import { overviewOf } from "../../src/views/overview.ts";
import { runRow } from "../../src/views/run-list.ts";
import { summary, taskTable } from "../../src/views/summary.ts";
import { runOutcome, taskSheet } from "../../src/views/task-sheet.ts";
import { timelineOf } from "../../src/views/timeline.ts";
import { runView } from "../../src/views/view.ts";
import { WORDS } from "../../src/views/words.ts";
import { toMarkdown } from "../../src/views/written/markdown.ts";
import { recordSections, runReport } from "../../src/views/written/run-report.ts";
import { scenario, simulate } from "../core/simulation.ts";

const RUNS = Number(process.env.DEPUTANT_TEST_RUNS ?? 60);
const DOWNTIME = 1e9;

/** A random run, seen at its end or killed at a random moment, and perhaps discarded afterwards. */
const journals = fc.record({
  input: scenario,
  killedAt: fc.option(fc.double({ min: 0, max: 1, noNaN: true }), { freq: 2 }),
  discarded: fc.constantFrom(false, false, false, true),
});

async function eventsOf({ input, killedAt, discarded }) {
  const { started, history } = await simulate(input);
  const all = [started, ...history.map(({ event }) => event)];
  // An input and its rulings are stored together, and have one time.
  const last = all[Math.floor((killedAt ?? 1) * (all.length - 1))].at;
  const events = all.filter(({ at }) => at <= last);
  const finished = { type: "finished", finished: { how: "discard" } };
  return discarded ? [...events, ...decide(fold(events), finished, last + 1).events] : events;
}

function look(events) {
  const state = fold(events);
  const history = historyOf(events);
  const view = runView(state, events, runStatus(state, false));
  return { state, history, view, details: runDetails(view, state, history, "/") };
}

/** Each task's rejections and fix rounds, counted here from the rulings, through joins and edits of the plan. */
function books(events) {
  let entries = [];
  for (const event of events) {
    if (event.type === "gate-judged" && !event.verdict.passed) entries.push({ task: event.task, kind: "rejection" });
    if (event.type === "round-ended") entries.push({ task: event.task, kind: "round" });
    if (event.type === "tasks-joined") {
      entries = entries.map((each) => (event.joined.includes(each.task) ? { ...each, task: event.task } : each));
    }
    if (event.type === "revised") {
      entries = entries.filter(({ task }) => task === undefined || event.tasks.some(({ was }) => was === task));
    }
  }
  return (kind, task) => entries.filter((each) => each.kind === kind && (task === "any" || each.task === task)).length;
}

test("status, the report and the page say the same of any run, and hide no rejection", async () => {
  const property = fc.asyncProperty(journals, async (journal) => {
    const events = await eventsOf(journal);
    const { state, history, view, details } = look(events);
    const count = books(events);
    const status = `${taskTable(view)}\n${summary(view, "")}`;
    const report = toMarkdown(runReport(details, WORDS.en));
    const page = overviewOf(view, state, history, () => undefined);

    const standing = /^Status: \*\*(\w+)\*\*/m.exec(report)[1];
    expect(status.toLowerCase()).toContain(`\n${standing}: `);
    expect([page.standing, runRow(view).standing]).toEqual([standing, standing]);
    if (journal.discarded) expect([standing, page.holds]).toEqual(["discarded", []]);
    else if (state.active && view.status !== "done" && !state.halt) expect(standing).toBe("crashed");

    for (const [index, { id, with: leader }] of view.tasks.entries()) {
      const [, word, rounds] = new RegExp(`^\\| ${id} \\|[^|]*\\| (\\w+)[^|]*\\|[^|]*\\| (\\d+) \\|$`, "m").exec(
        report,
      );
      const { stage, round } = page.tasks[index];
      expect(status).toMatch(new RegExp(`^ {2}${id} +${word} `, "m"));
      expect(word === "waiting" ? ["needs you", "paused"] : [word]).toContain(stage);
      expect(["building", "checking", "reviewing", "landing"]).not.toContain(word);
      expect([Number(rounds), Number(/\d+/.exec(round)?.[0] ?? 0)]).toEqual(
        Array(2).fill(count("round", leader ?? id)),
      );

      const { notes, steps } = taskSheet(details, state, history, id);
      const rejections = notes.filter(({ kind }) => kind === "rejected");
      expect(rejections.length).toBe(count("rejection", leader ?? id));
      for (const { step, lines } of rejections) {
        expect(steps.find((each) => each.step === step)).toMatchObject({
          state: "failed",
          reasons: expect.arrayContaining(lines),
        });
      }
    }

    const rejected = recordSections(details, WORDS.en).find(({ title }) => title === "Rejected");
    expect([
      Number(/sent work back (\d+)/.exec(status)?.[1] ?? 0),
      rejected?.blocks[0].items.length ?? 0,
      runOutcome(details).notes.filter(({ kind }) => kind === "rejected").length,
    ]).toEqual(Array(3).fill(count("rejection", "any")));
    expect(page.tallies.reduce((sum, { count }) => sum + count, 0)).toBe(view.tasks.length);
  });
  await fc.assert(property, { seed: 2027, numRuns: RUNS });
});

test("however long a run lies dead or stopped, no figure of time changes", async () => {
  const figures = (events) => {
    const { view, history } = look(events);
    return [view.elapsed, view.tasks.map(({ ms }) => ms), timelineOf(view, history)];
  };
  const property = fc.asyncProperty(journals, async (journal) => {
    const events = await eventsOf(journal);
    let lost = 0;
    const delayed = events.map((event) => {
      if (event.type === "resumed" || event.type === "finished") lost += DOWNTIME;
      return { ...event, at: event.at + lost };
    });
    expect(figures(delayed)).toEqual(figures(events));
  });
  await fc.assert(property, { seed: 7, numRuns: RUNS });
});
