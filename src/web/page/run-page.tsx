import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Hold, Overview } from "../../views/overview.ts";
import { Choices } from "./choices.tsx";
import { CostTable } from "./cost-table.tsx";
import { Graph } from "./graph.tsx";
import { runPath, useLive, useRefusal } from "./live.ts";
import { Fold, Problem, Status, Tabs } from "./parts.tsx";
import { type Route, sheet, to, WHOLE } from "./route.ts";
import { RunHeader } from "./run-header.tsx";
import { Sheet } from "./sheet.tsx";
import { TaskList } from "./task-list.tsx";
import { TimelineChart } from "./timeline-chart.tsx";

const TABS = { tasks: "Tasks", graph: "Graph", timeline: "Timeline", cost: "Cost" };

export function RunPage({ id, route }: { id: string; route: Route }): VNode {
  const { data: run, error } = useLive<Overview>(runPath(id), 1000);
  const [refusal, dismiss] = useRefusal();
  const { tab = "tasks", task } = route;
  const title = run ? `${run.holds.length > 0 ? `(${run.holds.length}) ` : ""}${run.title} · deputant` : "deputant";
  useEffect(() => {
    document.title = title;
  }, [title]);

  return (
    <>
      <main>
        <Problem text={error} />
        {run && (
          <>
            <RunHeader run={run} />
            <Problem text={run.error?.message} />
            <section class="holds" aria-label="Needs you" aria-live="polite">
              {run.holds.map((hold) => (
                <HoldCard key={hold.task} run={run} hold={hold} />
              ))}
            </section>
            {run.notices.length > 0 && (
              <ul class="notices">
                {[...new Set(run.notices)].slice(-3).map((text) => (
                  <li key={text}>{text}</li>
                ))}
              </ul>
            )}
            {new Set(run.notices).size > 3 && (
              <Fold summary="Earlier notices">
                {() => <pre>{[...new Set(run.notices)].slice(0, -3).join("\n")}</pre>}
              </Fold>
            )}
            <Tabs name="tab" current={tab} labels={TABS} />
            {tab === "tasks" && <TaskList run={run} current={task} />}
            {tab === "graph" && <Graph run={run} current={task} />}
            {tab === "timeline" && <TimelineChart run={run} />}
            {tab === "cost" && <CostTable run={run} />}
          </>
        )}
      </main>
      {run && task !== undefined && <Sheet key={task} run={run} task={task} route={route} />}
      {refusal && (
        <div class="toast">
          <Problem text={refusal} />
          <button type="button" onClick={dismiss}>
            Dismiss
          </button>
        </div>
      )}
    </>
  );
}

function HoldCard({ run, hold }: { run: Overview; hold: Hold }): VNode {
  const { task, whole, tone, title, text, why, choices } = hold;
  return (
    <article class={`hold ${tone}`}>
      <header>
        <Status tone={tone}>{tone === "stuck" ? "Blocked" : "Waiting for you"}</Status>
        <a class="clip muted" href={to(sheet(whole ? WHOLE : task))} lang={run.lang}>
          {whole ? title : `Task ${task}: ${title}`}
        </a>
      </header>
      <p class="prose" lang={run.lang}>
        {text}
        {why && <span class="muted"> {why}</span>}
      </p>
      <Choices run={run.id} task={task} choices={choices} />
    </article>
  );
}
