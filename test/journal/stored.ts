// Runs that a released version really stored, each with its repository and its state folder. Never regenerate one:
// make the code open it.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import Database from "libsql";
import { vi } from "vitest";
import { scratch } from "../support/scratch.ts";

/**
 * By name: `entries`, the folders and files below `/srv/stored/NAME`, with their `bytes` as Latin-1 text; and
 * `reported`, what that release's `details()` and `diff()` gave.
 */
const STORED = readFixture("format-1.json.br");

export function readFixture(name) {
  return JSON.parse(brotliDecompressSync(readFileSync(new URL(`../fixtures/journals/${name}`, import.meta.url))));
}

/** Unpacks a run as if it had been stored in a scratch folder, and makes its state folder this process's. */
export function unpack(name) {
  const [from, root] = [`/srv/stored/${name}`, scratch()];
  const renames = [
    [from, root],
    [projectName(from), projectName(root)],
  ];
  const moved = (text) => renames.reduce((result, [old, now]) => result.replaceAll(old, now), text);

  const { entries, reported } = STORED[name];
  for (const { path, bytes, mode, modified } of entries) {
    const file = join(root, moved(path));
    if (bytes === undefined) mkdirSync(file);
    else {
      const content = Buffer.from(bytes, "latin1");
      const holdsPaths = moved(bytes) !== bytes && !path.includes("journal.db");
      writeFileSync(file, holdsPaths ? moved(content.toString()) : content, { mode });
      // The time of the lease says when an engine died.
      utimesSync(file, modified, modified);
    }
  }
  const journal = entries.find(({ path }) => path.endsWith("/journal.db")).path;
  const crashed = entries.some(({ path }) => path === `${journal}-wal`);
  renameInJournal(join(root, moved(journal)), renames, crashed);
  vi.stubEnv("XDG_STATE_HOME", join(root, "state"));
  return { root, cwd: join(root, "project"), ...JSON.parse(moved(JSON.stringify(reported))) };
}

/** What has to stay the same in every later version. The wording of a task's state may change. */
export function lasting({ tasks, whole, baseline, ...run }) {
  const passed = (verdicts) =>
    Object.fromEntries(Object.entries(verdicts).map(([gate, verdict]) => [gate, { passed: verdict.passed }]));
  return {
    ...run,
    ...(baseline && { baseline: { passed: baseline.passed } }),
    whole: { findings: whole.findings, verdicts: passed(whole.verdicts) },
    tasks: tasks.map(({ detail, verdicts, ...task }) => ({ ...task, verdicts: passed(verdicts) })),
  };
}

/** As that release named a project's state folder. */
function projectName(root) {
  return `project-${createHash("sha256").update(`${root}/project/.git`).digest("hex").slice(0, 10)}`;
}

/** A killed engine leaves its last events in SQLite's log alone, so that is where they stay. */
function renameInJournal(path, renames, crashed) {
  const db = new Database(path);
  const quoted = (text) => `'${text.replaceAll("'", "''")}'`;
  for (const names of renames) db.exec(`UPDATE events SET event = replace(event, ${names.map(quoted)})`);
  const files = crashed ? [path, `${path}-wal`].map((file) => [file, readFileSync(file)]) : [];
  db.close();
  for (const [file, content] of files) writeFileSync(file, content);
}
