import type { VNode } from "preact";
import { formatCost, formatTime } from "../../views/format.ts";
import type { Overview, Tone } from "../../views/overview.ts";
import { FinishButton } from "./finish-button.tsx";
import { useDecision } from "./live.ts";
import { RUN_TONES, Status } from "./parts.tsx";
import { sheet, to, WHOLE } from "./route.ts";

const TALLIES: [Tone, string][] = [
  ["done", "done"],
  ["busy", "at work"],
  ["paused", "paused by the provider"],
  ["waiting", "waiting for you"],
  ["stuck", "blocked"],
  ["idle", "to do"],
];
const ENDINGS = { merge: "Merged into", pr: "Pull request:", keep: "Kept as it is.", discard: "Discarded." };

export function RunHeader({ run }: { run: Overview }): VNode {
  const { send, busy } = useDecision(run.id);
  const { status, usage, final, finished, can } = run;
  const tallies = TALLIES.map(([tone, label]) => ({
    tone,
    label: tone === "done" && run.branch ? "landed" : label,
    count: run.tasks.filter((task) => task.tone === tone).length,
  })).filter(({ count }) => count > 0);

  return (
    <header class="run">
      <div class="heading">
        <h1 lang={run.lang}>{run.title}</h1>
        <span class="pill" role="status">
          <Status tone={RUN_TONES[status]}>{status}</Status>
        </span>
        <div class="controls">
          <a class="button" href={to(sheet(WHOLE))}>
            Whole run
          </a>
          {can.resume && (
            <button type="button" disabled={busy} onClick={() => send({ type: "resume" })}>
              Resume
            </button>
          )}
          {can.cancel && (
            <button type="button" disabled={busy} title="Work is kept" onClick={() => send({ type: "cancel" })}>
              Cancel run
            </button>
          )}
          {can.finish.length > 0 && <FinishButton run={run} />}
        </div>
      </div>
      <p class="facts muted">
        {run.branch && <code>{run.branch}</code>}
        <span class="clip">{run.agent}</span>
        <span>{formatTime(run.elapsed)}</span>
        {usage.turns > 0 && <span>cost {formatCost(usage)}</span>}
        {run.parent && <a href={to({ run: run.parent, ...sheet() })}>delegated by {run.parent}</a>}
        <span>{run.id}</span>
      </p>
      <div class="progress" aria-hidden="true">
        {tallies.map(({ tone, count }) => (
          <i key={tone} class={tone} style={{ flexGrow: count }} />
        ))}
      </div>
      <p class="facts">
        {tallies.map(({ tone, label, count }) => (
          <Status key={tone} tone={tone}>
            {count} {label}
          </Status>
        ))}
        {final && final.status !== "pending" && <span class="muted">final gates {final.status}</span>}
        {final?.status === "pending" && final.reason && <span class="muted">{final.reason}</span>}
        {finished && (
          <b>
            {ENDINGS[finished.how]} {finished.detail}
          </b>
        )}
      </p>
    </header>
  );
}
