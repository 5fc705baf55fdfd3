import { readFileSync } from "node:fs";

/** Thrown by a row that this machine cannot run. */
export class Skipped extends Error {}

export async function secondsFor(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** The median seconds of each job. They take turns, so that a busy moment hits all alike. */
export async function medianSeconds(jobs, rounds = 15) {
  const samples = jobs.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, job] of jobs.entries()) samples[index].push(await secondsFor(job));
  }
  return samples.map(median);
}

export function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[Math.floor(sorted.length / 2)] + sorted[Math.ceil(sorted.length / 2) - 1]) / 2;
}

export function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

/** The peak resident megabytes of a Node process plus those of the Node processes that it starts. Linux only. */
export async function peakMegabytes(subprocess) {
  const peaks = new Map();
  const sample = () => {
    const { pid } = subprocess;
    for (const each of [String(pid), ...readProc(`${pid}/task/${pid}/children`).split(" ")]) {
      const status = readProc(`${each}/status`);
      // A fork that has yet to become git looks like its parent, but has one thread.
      if (/^Threads:\s+1$/m.test(status)) continue;
      const [, kilobytes] = /^Name:\s+(?:node|MainThread)$.*^VmHWM:\s+(\d+)/ms.exec(status) ?? [];
      if (kilobytes) peaks.set(each, Number(kilobytes));
    }
  };
  const timer = setInterval(sample, 250);
  await subprocess.finally(() => clearInterval(timer));
  return (sum([...peaks.values()]) * 1024) / 1e6;
}

function readProc(path) {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}
