import type { VNode } from "preact";
import { formatTime } from "../../views/format.ts";
import type { Tone } from "../../views/overview.ts";
import type { SheetStep as Step } from "../../views/task-sheet.ts";
import type { TurnText } from "../wire.ts";
import { runPath, useLive } from "./live.ts";
import { Fold, Lines, Mark, Problem, usePage } from "./parts.tsx";
import { t } from "./words.ts";

const TONES: Record<Step["state"], Tone> = {
  running: "busy",
  passed: "done",
  failed: "stuck",
  asked: "waiting",
  stopped: "skipped",
};

export function StepsPane({ run, steps, wanted }: { run: string; steps: Step[]; wanted?: string }): VNode {
  if (steps.length === 0) return <p class="muted">{t("Nothing has run yet.")}</p>;
  return (
    <>
      {steps.map((step) => (
        <Fold
          key={step.step}
          open={step.state === "running" || String(step.step) === wanted}
          summary={<Heading step={step} />}
        >
          {() => (
            <>
              {step.reasons.length > 0 && (
                <div class="problem">
                  <Lines lines={step.reasons} />
                </div>
              )}
              {step.agent ? <Turn run={run} step={step} /> : <Commands step={step} />}
            </>
          )}
        </Fold>
      ))}
    </>
  );
}

function Heading({ step: { label, result, state, agent, worker, from, to, cost } }: { step: Step }): VNode {
  return (
    <>
      <Mark tone={TONES[state]} />
      <b>{label}</b>
      <span class="clip muted grow">{[result, agent, worker].filter(Boolean).join(" · ")}</span>
      <span class="figure muted">{[formatTime(to - from), cost].filter(Boolean).join(" · ")}</span>
    </>
  );
}

/** What failed is open, and what passed is folded away. */
function Commands({ step: { check, proof, state, reasons } }: { step: Step }): VNode | null {
  if (proof) return <p>{proof}</p>;
  if (!check?.runs.length) {
    return reasons.length > 0 ? null : (
      <p class="muted">{t(state === "running" ? "Running." : "No command was run.")}</p>
    );
  }
  return (
    <>
      {check.runs.map(({ kind, command, passed, output }) => {
        const summary = (
          <>
            <Mark tone={passed ? "done" : "stuck"} />
            <code class="clip grow">{command}</code>
          </>
        );
        return (
          <Fold key={`${kind} ${command}`} open={!passed || (check.passed && kind !== "setup")} summary={summary}>
            {() => <pre>{output || t("No output.")}</pre>}
          </Fold>
        );
      })}
    </>
  );
}

function Turn({ run, step }: { run: string; step: Step }): VNode {
  const running = step.state === "running";
  const { data, error } = useLive<TurnText>(runPath(run, `/turns/${step.step}`), running ? 1500 : undefined);
  if (!data) return <Problem text={error} />;
  return (
    <>
      <Fold summary={t("Prompt")}>{() => <pre>{data.prompt}</pre>}</Fold>
      <Transcript entries={data.transcript} running={running} />
    </>
  );
}

function Transcript({ entries, running }: { entries: TurnText["transcript"]; running?: boolean }): VNode {
  const ends = new Map(entries.flatMap((entry) => (entry.type === "tool-end" ? [[entry.id, entry]] : [])));
  const deeds = entries.flatMap((entry, key) =>
    entry.type === "tool-end" || (entry.type === "text" && !entry.text.trim()) ? [] : { ...entry, key },
  );
  const [page, pager] = usePage(deeds, running ? deeds.length - 1 : 0, 200);
  return (
    <>
      {deeds.length === 0 && (
        <p class="muted">{t(running ? "The agent has said nothing yet." : "The agent said nothing.")}</p>
      )}
      {page.map((deed) => {
        if (deed.type === "text") return <pre key={deed.key}>{deed.text.trim()}</pre>;
        const end = ends.get(deed.id);
        const summary = (
          <>
            <Mark tone={!end ? (running ? "busy" : "skipped") : end.failed ? "stuck" : "done"} />
            <b>{deed.name}</b>
            <code class="clip muted grow">{deed.input.slice(0, 200)}</code>
          </>
        );
        return (
          <Fold key={deed.key} summary={summary}>
            {() => <pre>{`${deed.input}\n\n${end?.output ?? ""}`.trim()}</pre>}
          </Fold>
        );
      })}
      {pager}
    </>
  );
}
