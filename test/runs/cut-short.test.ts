// @module-tag slow
import { chmodSync, existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test, vi } from "vitest";
import { runPlan } from "../../src/index.ts";
import { letGo, operate, takeOver } from "../../src/runs/hold/operate.ts";
import { openServices } from "../../src/runs/hold/services.ts";
import { isHeld } from "../../src/store/lease.ts";
import { projectWith } from "../safety/in-process.ts";
import { commitFiles, scratch, writeFiles } from "../support/scratch.ts";

/** A program that waits, as for a passphrase or a server. It fails by itself after ten seconds. */
function waitingProgram(name) {
  const folder = scratch();
  writeFiles(folder, {
    [name]: `#!/bin/sh
      touch '${folder}/asked'
      for _ in $(seq 100); do kill -0 $PPID || exit 1; sleep 0.1; done
      touch '${folder}/gave-up'; exit 1`,
  });
  chmodSync(join(folder, name), 0o755);
  return {
    folder,
    asked: () => vi.waitUntil(() => existsSync(join(folder, "asked")), { timeout: 60_000 }),
    /** Aborts the call once the program waits, and resolves to the call's error. */
    async abort(call) {
      const stop = new AbortController();
      const ending = call(stop.signal).catch((error) => error);
      await this.asked();
      stop.abort();
      const error = await ending;
      expect(existsSync(join(folder, "gave-up"))).toBe(false);
      return error;
    },
  };
}

function signWithWait(p) {
  const gpg = waitingProgram("gpg");
  p.git("config", "gpg.program", join(gpg.folder, "gpg"));
  p.git("config", "commit.gpgsign", "true");
  return gpg;
}

test("an abort ends the wait for an issue", async () => {
  const gh = waitingProgram("gh");
  vi.stubEnv("PATH", `${gh.folder}${delimiter}${process.env.PATH}`);
  const error = await gh.abort((signal) => runPlan({ issue: 1 }, { cwd: scratch(), signal }));
  vi.unstubAllEnvs();

  expect(error.message).toContain("gh was stopped");
});

test("an interruption ends the wait for the trial signature, and does not blame the key", async () => {
  const p = projectWith();
  const gpg = signWithWait(p);
  const command = p.cli(["run", "plan.md", ...p.flags]);
  await gpg.asked();
  command.kill("SIGINT");

  expect(await command).toMatchObject({ exitCode: 130, stderr: "Interrupted." });
});

test("an abort ends the wait for a merge's signature, and nothing is merged", async () => {
  const p = projectWith();
  const { run } = await p.run();
  const tip = commitFiles(p.cwd, { "theirs.txt": "x\n" }, "Theirs");
  const error = await signWithWait(p).abort((signal) => run.finish("merge", { signal }));

  expect([error.name, p.git("rev-parse", "main")]).toEqual(["AbortError", tip]);
});

test.each([
  ["operate", (held, lease) => operate(held, lease)],
  ["letGo", (held, lease) => letGo(held.journal, lease, held)],
])("%s frees the lease although the run's services fail to close", async (_, end) => {
  const { layout } = (await projectWith().run()).run;
  const { journal, lease } = await takeOver(layout);
  const services = await openServices({ layout, run: journal.state.run, settings: journal.state.settings });
  const close = () => services.close().then(() => Promise.reject(new Error("Cannot close.")));

  await expect(end({ ...services, journal, close }, lease)).rejects.toThrow("Cannot close.");
  expect(isHeld(layout.lease)).toBe(false);
});
