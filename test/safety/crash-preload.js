// Loaded into the CLI before it starts. It prints a line when the engine first opens a database. Where KILLED_AFTER
// names a file, it kills the process straight after it commits an event that the file does not list yet.
import { appendFileSync, readFileSync, writeSync } from "node:fs";
import Database from "libsql";

const list = process.env.KILLED_AFTER;
const { exec } = Database.prototype;
let begun = false;

Database.prototype.exec = function (sql) {
  if (!begun) writeSync(1, "begun\n");
  begun = true;
  const result = exec.call(this, sql);
  if (list && sql === "COMMIT") killIfNew(this.prepare("SELECT event FROM events ORDER BY seq").all());
  return result;
};

function killIfNew(rows) {
  const hit = new Set(readFileSync(list, "utf8").split("\n"));
  const names = new Set(namesOf(rows.map(({ event }) => JSON.parse(event))));
  const fresh = [...names].filter((name) => !hit.has(name));
  if (fresh.length === 0) return;
  appendFileSync(list, fresh.map((name) => `${name}\n`).join(""));
  process.kill(process.pid, "SIGKILL");
}

/** A step that is tried again after a kill keeps its name, so the run gets further each time. */
function namesOf(events) {
  const steps = new Map();
  const completed = new Map();
  let stops = 0;
  return events.map(({ type, id, step, outcome }) => {
    if (step) steps.set(id, `${step.role ?? step.kind} ${step.task ?? step.tasks ?? ""}`);
    if (id === undefined) return type === "stopped" ? `stopped ${Math.min(++stops, 2)}` : type;
    const what = steps.get(id);
    const count = completed.get(what) ?? 0;
    if (outcome?.kind === "none" || outcome?.result?.kind === "interruption") return `cut off ${what.split(" ")[0]}`;
    if (outcome) completed.set(what, count + 1);
    return `${type} ${what} ${count}`;
  });
}
