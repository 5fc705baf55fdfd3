import type { Exit } from "../sandbox/sandbox.ts";

const SHOWN_CHARACTERS = 2000;

/** Why a process ended without finishing its turn, with the end of its stderr and whatever the sandbox denied it. */
export function failureOf(subject: string, exit: Exit): string {
  const ending = exit.code === undefined ? "was killed" : `exited with code ${exit.code}`;
  return [`${subject} ${ending}.`, exit.stderr.trim().slice(-SHOWN_CHARACTERS), ...exit.denials]
    .filter(Boolean)
    .join("\n");
}
