import type { Exit } from "../sandbox/sandbox.ts";
import type { TurnEnd } from "./agent.ts";

const SHOWN_CHARACTERS = 2000;

/** Why a process ended without finishing its turn, with the end of its stderr and whatever the sandbox denied it. */
export function failureOf(subject: string, exit: Exit): string {
  const ending = exit.code === undefined ? "was killed" : `exited with code ${exit.code}`;
  return [`${subject} ${ending}.`, exit.stderr.trim().slice(-SHOWN_CHARACTERS), ...exit.denials]
    .filter(Boolean)
    .join("\n");
}

/** Another try would fail the same way, whatever the task, so the run stops with this cause. */
export function cannotStart(cause: string): TurnEnd {
  const message = `${cause}\nAnother try would fail too. To test a fix: deputant doctor --live`;
  return { kind: "refused", cause: "cannot-start", message };
}

/** In the Linux sandbox, a process that a signal ended has a code above 128. */
export function exitedByItself({ code }: Exit): boolean {
  return code !== undefined && code <= 128;
}
