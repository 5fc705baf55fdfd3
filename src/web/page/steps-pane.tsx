import type { VNode } from "preact";
import { formatTime } from "../../views/format.ts";
import type { Tone } from "../../views/overview.ts";
import type { TaskSheet } from "../../views/task-sheet.ts";
import type { TurnText } from "../wire.ts";
import { runPath, useLive } from "./live.ts";
import { Fold, Mark, Problem, usePage } from "./parts.tsx";

type Step = TaskSheet["steps"][number];

const TONES: Record<string, Tone> = {
  stopped: "skipped",
  question: "waiting",
  conflict: "waiting",
  escalation: "waiting",
};

export function StepsPane({ run, steps, wanted }: { run: string; steps: Step[]; wanted?: string }): VNode {
  if (steps.length === 0) return <p class="muted">Nothing has run yet.</p>;
  return (
    <>
      {steps.map((step) => (
        <Fold key={step.step} open={step.running || String(step.step) === wanted} summary={<Heading step={step} />}>
          {() => (step.agent ? <Turn run={run} step={step} /> : <Commands step={step} />)}
        </Fold>
      ))}
    </>
  );
}

function Heading({ step: { label, result, failed, running, agent, from, to, cost } }: { step: Step }): VNode {
  return (
    <>
      <Mark tone={running ? "busy" : failed ? "stuck" : (TONES[result ?? ""] ?? "done")} />
      <b>{label}</b>
      <span class="clip muted grow">{[result, agent].filter(Boolean).join(" · ")}</span>
      <span class="figure muted">{[formatTime(to - from), cost].filter(Boolean).join(" · ")}</span>
    </>
  );
}

function Commands({ step: { commands = [], running } }: { step: Step }): VNode {
  if (commands.length === 0) return <p class="muted">{running ? "Running." : "No output."}</p>;
  return <pre>{commands.map(({ command, output }) => `$ ${command}\n${output}`.trim()).join("\n\n")}</pre>;
}

function Turn({ run, step }: { run: string; step: Step }): VNode {
  const { data, error } = useLive<TurnText>(runPath(run, `/turns/${step.step}`), step.running ? 1500 : undefined);
  if (!data) return <Problem text={error} />;
  return (
    <>
      <Fold summary="Prompt">{() => <pre>{data.prompt}</pre>}</Fold>
      <Transcript entries={data.transcript} running={step.running} />
    </>
  );
}

function Transcript({ entries, running }: { entries: TurnText["transcript"]; running?: boolean }): VNode {
  const ends = new Map(entries.flatMap((entry) => (entry.type === "tool-end" ? [[entry.id, entry]] : [])));
  const deeds = entries.flatMap((entry, key) => (entry.type === "tool-end" ? [] : { ...entry, key }));
  const [page, pager] = usePage(deeds, running ? deeds.length - 1 : 0, 200);
  return (
    <>
      {deeds.length === 0 && <p class="muted">The agent has said nothing{running && " yet"}.</p>}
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
