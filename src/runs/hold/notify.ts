import { execa } from "execa";
import { runStatus } from "../../core/status.ts";
import { attentionWatcher } from "../../views/attention.ts";
import { runView } from "../../views/view.ts";
import { standInsOf } from "./secrets.ts";
import type { HeldRun } from "./services.ts";

const POLL_MS = 500;
const TIMEOUT_MS = 10_000;

/** Runs the user's `notify` command whenever the run needs a person, and when it ends. The event goes to its stdin. */
export function notifyDuring({ journal }: HeldRun): { end(): Promise<void> } {
  const command = journal.state.settings.notify;
  // A nested run's questions and ending go to its parent.
  if (!command || journal.state.run.parent) return { end: async () => undefined };

  const standIns = standInsOf(journal.state);
  const news = attentionWatcher();
  let sending = Promise.resolve();
  const look = (live: boolean): void => {
    for (const event of news(runView(journal.state, journal.events, runStatus(journal.state, live)))) {
      sending = sending
        .then(async () => {
          const result = await execa("sh", ["-c", standIns.reveal(command)], {
            input: `${JSON.stringify(event)}\n`,
            stdout: "ignore",
            stderr: "ignore",
            timeout: TIMEOUT_MS,
            reject: false,
          });
          if (result.failed) {
            journal.append({
              type: "notice",
              text: `The notify command failed: ${standIns.hide(result.shortMessage)}`,
            });
          }
        })
        .catch(() => undefined);
    }
  };
  let seen = 0;
  const timer = setInterval(() => {
    if (journal.state.active && journal.events.length > seen) look(true);
    seen = journal.events.length;
  }, POLL_MS);
  return {
    end(): Promise<void> {
      clearInterval(timer);
      look(false);
      return sending;
    },
  };
}
