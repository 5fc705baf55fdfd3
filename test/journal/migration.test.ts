import { copyFileSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { expect, test } from "vitest";
import { fold } from "../../src/core/evolve.ts";
import { migrateFormat1 } from "../../src/store/format-1.ts";
import { Journal } from "../../src/store/journal.ts";
import { acquire } from "../../src/store/lease.ts";
import { scratch } from "../support/scratch.ts";

function storedJournal() {
  const path = join(scratch(), "journal.db");
  copyFileSync(new URL("../fixtures/journals/format-1.db", import.meta.url), path);
  return path;
}

/** The state of the stored run, had it stopped after the first event that `isLast` picks, and that `edit` changes. */
function stateUpTo(isLast, edit = (_event) => {}) {
  const rows = new Database(storedJournal()).prepare("SELECT event FROM events ORDER BY seq").all();
  const events = rows.map(({ event }) => JSON.parse(event));
  const until = events.slice(0, events.findIndex(isLast) + 1);
  edit(until.at(-1));
  return fold(migrateFormat1(JSON.stringify(until)));
}

test("a journal is migrated once, and not while an older engine drives its run", async () => {
  const path = storedJournal();
  const opened = () => {
    const journal = new Journal(path);
    journal.close();
    return journal.events;
  };
  const lease = await acquire(join(path, "../lease"), 5000);
  expect(opened).toThrow("An earlier version of deputant is driving");
  lease.release();

  expect(opened()).toEqual(opened());
});

test("an old run keeps its gates, and the work of a workspace that was freed", () => {
  const { run, tasks } = stateUpTo(({ type }) => type === "shelved");

  expect(run.recipe.gates.map(({ name }) => name)).toEqual(["scope", "check", "spec", "quality"]);
  expect(tasks[3].work.files).toEqual(["4.txt", "hand.txt"]);
});

test("an old review that fails closes the findings that it leaves out", () => {
  const { tasks } = stateUpTo(
    ({ outcome }) => outcome?.result?.review?.verdict === "pass",
    ({ outcome }) => {
      outcome.result.review = {
        verdict: "fail",
        findings: [{ severity: "important", message: "Slow." }],
        evidence: [],
      };
    },
  );

  expect(tasks[0].findings.map(({ id, state }) => `${id} ${state}`)).toEqual(["F1 closed", "F2 open"]);
});
