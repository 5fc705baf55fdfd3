import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { expect, test } from "vitest";
import { stateFolder } from "../../src/config/folders.ts";
import { openRun, resultText } from "../../src/index.ts";
import { lasting, readFixture } from "./stored.ts";

// A released version wrote each fixture. Never regenerate one: make the code open it.
test("a run stored in format 1 opens whole", async () => {
  copyFileSync(new URL("../fixtures/journals/format-1.db", import.meta.url), journalOf("run-stored"));
  const details = (await openRun("run-stored")).details();

  expect(details).toMatchObject({
    status: "done",
    branch: "deputant/plan",
    finished: { how: "keep" },
    final: { status: "passed" },
    notices: [expect.stringContaining("The plan was edited")],
    decisions: [
      { task: "2", question: "Round up or down?", answer: "Round half up.", by: "person" },
      { task: "3", answer: "Keep the old flag.", by: "person" },
    ],
    whole: { findings: [{ message: "The parts do not fit.", state: "closed" }] },
    tasks: [
      { id: "1", status: "landed", round: 2, tested: true, findings: [{ id: "F1", gate: "spec", state: "closed" }] },
      { id: "2", status: "landed", dependsOn: ["1"], findings: [{ severity: "minor", state: "noted" }] },
      { id: "3", status: "landed", verdicts: { check: { passed: true }, spec: { evidence: [{ file: "3.txt" }] } } },
      { id: "4", status: "landed", files: ["4.txt", "hand.txt"] },
      { id: "5", status: "skipped" },
      { id: "fix-1", status: "landed" },
    ],
  });
  expect(details.turns).toHaveLength(24);
  expect(resultText(details)).toContain("A clearer name would help.");
});

// Each has its `events`, and the `details` that its release gave. They were chosen to cover the kinds of event and step.
test.for(readFixture("format-2.json.br"))(
  "$details.id, stored in format 2, opens whole",
  async ({ events, details }) => {
    const db = new Database(journalOf(details.id));
    db.exec("CREATE TABLE events (seq INTEGER PRIMARY KEY, event TEXT NOT NULL); PRAGMA user_version = 2");
    for (const event of events) db.prepare("INSERT INTO events (event) VALUES (?)").run([JSON.stringify(event)]);
    db.close();

    expect((await openRun(details.id)).details()).toMatchObject(lasting(details));
  },
);

function journalOf(id) {
  const folder = join(stateFolder(process.env), "project", "runs", id);
  mkdirSync(folder, { recursive: true });
  return join(folder, "journal.db");
}
