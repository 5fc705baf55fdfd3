import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../test/support/scratch.ts";
import { PREFIX } from "./network.js";
import { secondTurnWaits, team } from "./team.ts";

test("with no worker, or one of another version, the run says so and stops", async () => {
  const t = await team({ script: secondTurnWaits });
  const alone = await t.run();
  expect(alone.exitCode).toBe(2);
  expect(alone.stderr).toContain(
    `No worker answers at ${t.network.address}.\nStart one of this version: deputant worker`,
  );

  await t.worker("old", { prefix: installOfVersion("0.0.1") });
  const mismatched = await t.json(["run", "plan.md", ...t.flags, ...t.network.flags]);
  expect(mismatched.error.code).toBe("no-worker");
  expect(mismatched.error.message).toMatch(/has this run's version of deputant, \S+: old has 0\.0\.1\./);
  expect((await t.json(["list"])).runs).toEqual([]);

  // The last worker of the right version goes in the middle of a turn.
  const ada = await t.worker("ada");
  const running = t.run(["--worker-timeout", "5s"]);
  await t.agent.until("turn-2");
  ada.process.kill("SIGKILL");
  expect((await running).exitCode).toBe(1);
  expect(running.said).toContain("Nothing is lost. Once that is mended: deputant resume");

  await ada.start();
  t.agent.mark("go-3");
  expect((await t.cli(["resume"])).exitCode).toBe(0);
  expect(t.read("1.txt")).toBe("turn 1\nturn 2\nturn 3");
});

/** A copy of both packages that gives another version. */
function installOfVersion(version) {
  const prefix = scratch();
  cpSync(PREFIX, prefix, {
    recursive: true,
    verbatimSymlinks: true,
    filter: (path) => !/deputant[^/]*\/node_modules$/.test(path),
  });
  for (const name of ["deputant", "deputant-cluster"]) {
    const [from, to] = [PREFIX, prefix].map((root) => join(root, "lib/node_modules", name));
    symlinkSync(join(from, "node_modules"), join(to, "node_modules"));
    const manifest = JSON.parse(readFileSync(join(to, "package.json"), "utf8"));
    writeFileSync(join(to, "package.json"), JSON.stringify({ ...manifest, version }));
  }
  return prefix;
}
