// What one piece of work costs a project: seconds, CPU time, installs and test runs.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { orUndefined } from "../dist/errors.js";
import { namesIn } from "../dist/files.js";
import { secondsFor, sum } from "./measure.js";

/** Less than any command takes. */
const LOOK_MS = 100;
const TICKS_PER_SECOND = 100;

/** Each command leaves a folder of logs. `verify` removes them as it ends, so they are counted as they appear. */
export async function costOf({ home }, work) {
  const cwd = join(home, ".local/state/deputant");
  const logs = () => globSync("*/runs/*/checks/{setup,test}-*", { cwd, onlyDirectories: true, deep: 5 });
  const [old, seen] = [new Set(logs()), new Set()];
  const look = () => {
    for (const folder of logs()) if (!old.has(folder)) seen.add(folder);
  };
  const timer = setInterval(look, LOOK_MS);
  const cpuBefore = cpuSeconds();
  const seconds = await secondsFor(work).finally(() => clearInterval(timer));
  look();
  const count = (kind) => [...seen].filter((folder) => folder.includes(`/checks/${kind}-`)).length;
  return { seconds, cpu: cpuSeconds() - cpuBefore, installs: count("setup"), testRuns: count("test") };
}

/**
 * Of all other processes and their ended children, since a detached run is no child of the benchmark.
 * So it needs an idle machine or a PID namespace of its own, and Linux.
 */
function cpuSeconds() {
  const ticksOf = (pid) => {
    const fields = orUndefined(() => readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ")) ?? [];
    return fields.slice(Number(pid) === process.pid ? 13 : 11, 15).map(Number);
  };
  return sum(namesIn("/proc").filter(Number).flatMap(ticksOf)) / TICKS_PER_SECOND;
}
