// Follows a run on a terminal, with a board of its tasks and a line in which to answer their questions.
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import type { Run, RunEvent, RunView } from "../../index.ts";
import { asksOf } from "../../views/attention.ts";
import { interruption, refuseAgents } from "../flags.ts";
import { type Globals, hasTerminal } from "../output.ts";
import { Display } from "./display.ts";

const POLL_MS = 200;

/** Whether this is a terminal's foreground job. The system stops a background job as soon as it reads the keyboard. */
export async function canDraw(globals: Globals): Promise<boolean> {
  if (!hasTerminal(globals) || process.env.TERM === "dumb") return false;
  const { stdout = "" } = await execa("ps", ["-o", "pgid=", "-o", "tpgid=", "-p", `${process.pid}`], { reject: false });
  const [own, foreground] = stdout.trim().split(/\s+/);
  return own === (foreground ?? "");
}

/**
 * Shows a run until it ends or the person leaves. A run that stops for a question stays on the screen, and goes on
 * once that is answered: in this process, or with `watch` in the background.
 */
export async function showLive(run: Run, watch: boolean, keep: (event: RunEvent) => string[]): Promise<void> {
  const interrupted = interruption();
  const left = new AbortController();
  const drives = (): boolean => !watch && run.drivenHere;
  let needsResume = false;

  const display = new Display(run, {
    keep,
    decide(request) {
      refuseAgents();
      needsResume = !run.request(request).live;
    },
    leave: () => (drives() && run.live) || left.abort(),
    hint: (view) => hintFor(view, drives(), interrupted.aborted),
  });
  const onInterrupt = (): void => {
    display.keyboard.close();
    if (!drives()) left.abort();
  };
  interrupted.addEventListener("abort", onInterrupt);
  if (interrupted.aborted) onInterrupt();

  try {
    for (let current = run; ; ) {
      const view = await current.result({ signal: left.signal });
      if (interrupted.aborted || left.signal.aborted) return;
      if (needsResume) {
        needsResume = false;
        current = await current.carryOn(watch ? { detach: true } : { signal: interrupted });
      } else if (view.status === "running" || asksOf(view).length > 0) await sleep(POLL_MS);
      else return;
    }
  } finally {
    interrupted.removeEventListener("abort", onInterrupt);
    display.close(!watch);
  }
}

function hintFor({ status }: RunView, drives: boolean, interrupted: boolean): string {
  if (interrupted) return "Cancelling, and storing the work. Ctrl-C again quits at once.";
  if (status !== "running") return "Ctrl-D leaves it for later";
  return drives ? "Ctrl-C cancels the run" : "Ctrl-C leaves it running";
}
