import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import Database from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { Journal } from "../../src/store/journal.ts";
import { acquire, isHeld } from "../../src/store/lease.ts";
import { scratch } from "../support/scratch.ts";

const built = (name) => JSON.stringify(new URL(`../../dist/store/${name}.js`, import.meta.url));

function newJournal() {
  const path = join(scratch(), "journal.db");
  Journal.create(path, { type: "started", run: { id: "run-1" }, source: {}, tasks: [] });
  return path;
}

test("processes that append at once each decide on all that came before, and lose nothing", async () => {
  const path = newJournal();
  const writer = `import { Journal } from ${built("journal")};
    const journal = new Journal(${JSON.stringify(path)});
    for (let i = 0; i < 40; i++) journal.transact(() => [{ type: "notice", text: String(journal.events.length) }]);`;
  await Promise.all([1, 2, 3].map(() => execa(process.execPath, ["--input-type=module", "-e", writer])));

  const texts = new Journal(path).events.slice(1).map(({ text }) => text);
  expect(texts).toEqual(Array.from({ length: 120 }, (_, index) => String(index + 1)));
});

test("a journal from a newer version, or a damaged one, is refused by name", () => {
  const newer = newJournal();
  new Database(newer).exec("PRAGMA user_version = 99");
  expect(() => new Journal(newer)).toThrow(/format 99.*\nUpgrade deputant/);

  const damaged = join(scratch(), "journal.db");
  writeFileSync(damaged, "Not a database. ".repeat(100));
  expect(() => new Journal(damaged)).toThrow(`Cannot read the journal ${damaged}`);
});

test("a lease has one holder, and is free the instant that it is killed", async () => {
  const path = join(scratch(), "lease");
  const script = `import { acquire, isHeld } from ${built("lease")};
    const lease = await acquire(${JSON.stringify(path)}, 0);
    console.log(isHeld(${JSON.stringify(path)}));
    setInterval(() => lease, 1000);`;
  const holder = spawn(process.execPath, ["--input-type=module", "-e", script]);
  onTestFinished(() => holder.kill());
  await once(holder.stdout, "data");
  expect(isHeld(path)).toBe(true);
  expect(await acquire(path, 0)).toBeUndefined();

  holder.kill("SIGKILL");
  await once(holder, "exit");
  expect(isHeld(path)).toBe(false);
});
