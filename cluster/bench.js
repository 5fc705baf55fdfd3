// Times 64 independent tasks on one worker of 4 slots, and then on four. Agent time is simulated: the agent sleeps.
// Everything else is real: the server, the git remote, the sandbox, and each task's check, proof, reviews and landing.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { PREFIX, startNetwork, until } from "./test/network.js";

const TASKS = 64;
const SLOTS = 4;
const WORKERS = 4;
/** Of both runs. It is more than the slots, so that a job always waits for one that comes free. */
const RUN_JOBS = 24;
/** Long enough that one host has the CPU to play all the machines. */
const SECONDS = { build: 20, review: 4 };
/** Runs a command, and prints the CPU time that it and its children took. */
const TIMED = ["bash", "-c", 'TIMEFORMAT="CPU %U %S"; time "$@"', "bash"];

const folder = mkdtempSync(join(tmpdir(), "deputant-bench-"));
const network = await startNetwork(folder);
try {
  const agent = writeAgent();
  const laptop = await network.machine("laptop");
  const times = [];
  for (let count = 1; count <= WORKERS; count++) {
    const machine = await network.machine(`worker-${count}`);
    const worker = machine.deputant([
      "worker",
      ...network.flags,
      "--agent",
      agent,
      "--jobs",
      `${SLOTS}`,
      "--name",
      machine.name,
    ]);
    await until(() => worker.said.includes("takes up to"));
    if (count !== 1 && count !== WORKERS) continue;

    const cwd = writeProject(`project-${count}`);
    const flags = [...network.flags, "--agent", agent, "--jobs", `${RUN_JOBS}`, "--test", "test -d tasks"];
    const run = [join(PREFIX, "bin/deputant"), "run", "plan.md", ...flags];
    const { exitCode, all, durationMs } = await laptop.exec([...TIMED, ...run], { cwd });
    if (exitCode !== 0) throw new Error(all);
    times.push(durationMs / 1000);
    const ideal = (TASKS * (SECONDS.build + 2 * SECONDS.review)) / (count * SLOTS) + SECONDS.review;
    const [, user, system] = /^CPU (\S+) (\S+)$/m.exec(all).map(Number);
    console.log(
      `${count} x ${SLOTS} slots: ${times.at(-1).toFixed(1)} s, of which agents need ${ideal} s.`,
      `The run's own machine spent ${((user + system) / TASKS).toFixed(2)} s of CPU on each task.`,
    );
  }
  console.log(`${(times[0] / times[1]).toFixed(2)}x sooner, with simulated agents, on ${availableParallelism()} cores`);
} finally {
  await network.stop();
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}

function writeAgent() {
  const [script, scenario] = ["agent.sh", "scenario"].map((name) => join(folder, "agent", name));
  mkdirSync(join(folder, "agent"));
  copyFileSync(new URL("../bench/agent.sh", import.meta.url), script);
  writeFileSync(scenario, `BUILD=${SECONDS.build} REVIEW=${SECONDS.review}\n`);
  return `command:sh ${script} ${scenario}`;
}

function writeProject(name) {
  const cwd = join(folder, name);
  mkdirSync(join(cwd, "tasks"), { recursive: true });
  const task = (id) => `## Task ${id}: Part ${id}\nFiles: \`tasks/${id}.txt\`\nDepends on: none\n\nBuild it.\n`;
  writeFileSync(join(cwd, "plan.md"), Array.from({ length: TASKS }, (_, index) => task(index + 1)).join("\n"));
  writeFileSync(join(cwd, "tasks", "README"), "A file for each task.\n");
  const commit = "git -c user.name=Bench -c user.email=bench@example.com commit --quiet --message Start";
  execFileSync("sh", ["-ec", `git init --quiet --initial-branch main; git add .; ${commit}`], { cwd });
  return cwd;
}
