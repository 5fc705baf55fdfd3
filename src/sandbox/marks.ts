import { digestOf } from "../digest.ts";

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

export function hasMark(environment: string, mark: string): boolean {
  return environment.includes(mark) && new RegExp(`${VARIABLE}=[0-9a-f,]*${mark}`).test(environment);
}
