// `npm test` runs a sample of these kills, and `npm run test:crash` all of them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { expect, test } from "vitest";
import { listRuns } from "../../src/index.ts";
import { canConfine, modes } from "../sandbox/rig.ts";
import { planOf, project } from "../support/project.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { family } from "./processes.ts";

const ALL = process.env.DEPUTANT_TEST_CRASH === "all";
const AGENT = fileURLToPath(new URL("./crash-agent.sh", import.meta.url));
const PRELOAD = new URL("./crash-preload.js", import.meta.url);
const PLAN = planOf("", "", "", "Depends on: 1, 2", "Depends on: 3, 4");
const FILES = { "1.txt": "1 second", "2.txt": "2 second", "3.txt": "3 first", "4.txt": "4 first", "5.txt": "5 first" };
const timeout = ALL ? 3_600_000 : 180_000;
const SETTINGS = [
  ...modes.map((confined) => ({ confined, lookahead: false })),
  { confined: canConfine, lookahead: true },
];

test.runIf(ALL).each(SETTINGS)(
  "a run that is killed after each of its events ends the same (sandbox: $confined, lookahead: $lookahead)",
  { timeout },
  async (settings) => {
    const list = join(scratch(), "killed-after");
    writeFiles("/", { [list]: "" });
    const kills = await runThroughKills(settings, { env: { KILLED_AFTER: list } });

    const events = readFileSync(list, "utf8").trim().split("\n");
    expect(events).toEqual(expect.arrayContaining(["started", "answer", "step-ended spec 1 1", "stopped 2"]));
    console.info(`${JSON.stringify(settings)}: ${kills} kills, after ${events.length} events.`);
  },
);

test.each(ALL ? SETTINGS : [{ confined: canConfine, lookahead: false }])(
  "a run that is killed at random instants ends the same (sandbox: $confined, lookahead: $lookahead)",
  { timeout },
  async (settings) => {
    const wanted = ALL ? 100 : 3;
    const instant = fc.record({ ms: fc.noBias(fc.integer({ min: 0, max: 2000 })), group: fc.boolean() });
    const instants = fc.sample(instant, { seed: settings.confined ? 1 : 2, numRuns: wanted });
    let kills = 0;
    let runs = 0;
    for (; instants.length > 0; runs++) kills += await runThroughKills(settings, { instants });

    expect(kills).toBe(wanted);
    if (ALL) console.info(`${JSON.stringify(settings)}: ${kills} kills at random instants, in ${runs} runs.`);
  },
);

/** Resumes one run until it is done, checks how it ended, and returns how often it was killed. */
async function runThroughKills({ confined, lookahead }, { env = {}, instants = [] }) {
  const p = project({ plan: PLAN });
  const [logs, config, processes] = [scratch(), scratch(), family()];
  writeFiles(config, {
    "deputant/deputant.json": JSON.stringify({ lookahead, sandbox: { enabled: confined, writable: [logs] } }),
  });
  const start = ["run", "plan.md", "--agent", `command:sh '${AGENT}' '${logs}'`, "--test", "! grep -s half *.txt"];
  const variables = { ...env, ...processes.env, XDG_CONFIG_HOME: config, NODE_OPTIONS: `--import ${PRELOAD}` };

  let kills = 0;
  for (let done = false; !done; ) {
    const [run] = await listRuns({ cwd: p.cwd });
    if (run?.view().tasks[1].question) run.request({ type: "answer", task: "2", text: "ROUND-UP" });
    run?.close();

    const engine = p.cli(run ? ["resume"] : start, { env: variables, detached: true });
    const [instant] = instants;
    let timer: NodeJS.Timeout | undefined;
    // With its process group, the git commands that it is running die too.
    const kill = () => process.kill(instant.group ? -engine.pid : engine.pid, "SIGKILL");
    if (instant) engine.stdout.once("data", () => (timer = setTimeout(kill, instant.ms)));
    engine.once("exit", () => clearTimeout(timer));
    const { signal, exitCode, stderr, stdout } = await engine;

    if (signal === "SIGKILL") {
      kills++;
      instants.shift();
    } else {
      expect([0, 3], `${stderr}\n${stdout}`).toContain(exitCode);
      // On a quick machine, the engine may always stop before a late instant.
      if (instant) instant.ms *= 0.75;
    }
    done = exitCode === 0;
  }

  expect(processes.living()).toEqual([]);
  expect(p.filesOn()).toEqual([...Object.keys(FILES), "README.md", "plan.md"]);
  for (const [path, text] of Object.entries(FILES)) expect(p.read(path)).toBe(text);
  expect(p.read("plan.md")).toBe(PLAN.replaceAll("[ ]", "[x]").trimEnd());
  expect(p.git("rev-list", "--count", "main..deputant/plan")).toBe("5");
  expect(p.git("status", "--porcelain")).toBe("");
  const finished = readFileSync(join(logs, "finished"), "utf8").trim().split("\n");
  expect(finished).toEqual([...new Set(finished)]);
  return kills;
}
