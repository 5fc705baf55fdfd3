// Finds and ends all the processes that a command has started. Each inherits a mark in its environment, by which it is
// found even after it has left its parent and its process group.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { orUndefined } from "../../errors.ts";
import { digestOf } from "../../files.ts";

/** The processes that carry a mark. */
export interface Family {
  mark: string;
  /** Members of this process group belong too, even if they cleared their environment. */
  group?: number;
  /** Processes that are left alone. */
  except?: ReadonlySet<number>;
}

interface Found {
  pids: number[];
  /** Some process was replacing its program, and its environment could not be read at that instant. */
  unsure: boolean;
}

const GRACE_MS = 1500;
const UNSURE_MS = 100;
/** A process stuck in the kernel outlives even SIGKILL, and must not hang the caller. */
const GIVE_UP_MS = 5000;

/** Sends SIGTERM to each member, then SIGKILL after the grace period. Resolves once none is left. */
export async function endFamily(family: Family, graceMs = GRACE_MS): Promise<void> {
  const start = performance.now();
  const asked = new Set<number>();
  for (let pause = 2; ; pause = Math.min(pause * 2, 100)) {
    const elapsed = performance.now() - start;
    const found = process.platform === "linux" ? findInProc(family) : findWithPs(family);
    const pids = found.pids.filter((pid) => pid !== process.pid && !family.except?.has(pid));
    if (pids.length === 0 && !(found.unsure && elapsed < UNSURE_MS)) return;
    if (elapsed > graceMs + GIVE_UP_MS) return;

    for (const pid of pids) {
      if (elapsed >= graceMs) signal(pid, "SIGKILL");
      else if (!asked.has(pid)) signal(pid, "SIGTERM");
      asked.add(pid);
    }
    await sleep(pause);
  }
}

function findInProc({ mark, group }: Family): Found {
  const found: Found = { pids: [], unsure: false };
  const groupLives = group !== undefined && signal(-group, 0);
  for (const pid of readdirSync("/proc").map(Number).filter(Boolean)) {
    let environment = readProc(pid, "environ");
    if (environment === "") {
      const { state, hasMemory } = statOf(pid);
      if (hasMemory && (state === "R" || state === "D")) found.unsure = true;
      if (hasMemory) environment = readProc(pid, "environ");
    }
    const stat = groupLives ? statOf(pid) : undefined;
    if (hasMark(environment ?? "", mark) || (stat && stat.group === group && stat.state !== "Z")) found.pids.push(pid);
  }
  return found;
}

function statOf(pid: number): { state?: string; group: number; hasMemory: boolean } {
  const stat = readProc(pid, "stat") ?? "";
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { state: fields[0], group: Number(fields[2]), hasMemory: Number(fields[20]) > 0 };
}

/** Undefined when the process is gone or is another user's. */
function readProc(pid: number, file: string): string | undefined {
  return orUndefined(() => readFileSync(`/proc/${pid}/${file}`, "utf8"));
}

function findWithPs({ mark, group }: Family): Found {
  const table = execFileSync("/bin/ps", ["-axEww", "-o", "pid=,pgid=,stat=,command="], {
    encoding: "utf8",
    env: {},
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  const pids = [...table.matchAll(/^ *(\d+) +(\d+) +[^Z ].*$/gm)]
    .filter(([row, , pgid]) => hasMark(row, mark) || Number(pgid) === group)
    .map(([, pid]) => Number(pid));
  return { pids, unsure: false };
}

function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  return orUndefined(() => process.kill(pid, name)) ?? false;
}

/** Holds a mark for each run and command that a process descends from, so that runs can nest. */
const VARIABLE = "DEPUTANT_MARKS";

/** `owner` is on every command of a sandbox, `keeper` on the process that watches them, `command` on one of them. */
export function markOf(kind: "owner" | "keeper" | "command", name: string): string {
  return digestOf(`${kind}:${name}`).slice(0, 24);
}

/** The variable that adds these marks to those in `env`. */
export function withMarks(env: NodeJS.ProcessEnv, ...marks: string[]): Record<string, string> {
  return { [VARIABLE]: [env[VARIABLE], ...marks].filter(Boolean).join(",") };
}

function hasMark(environment: string, mark: string): boolean {
  return environment.includes(mark) && new RegExp(`${VARIABLE}=[0-9a-f,]*${mark}`).test(environment);
}
