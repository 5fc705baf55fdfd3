import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Overview } from "../../views/overview.ts";
import { CostTable } from "./cost-table.tsx";
import { FinishDialog } from "./finish-dialog.tsx";
import { Graph } from "./graph.tsx";
import { Holds } from "./holds.tsx";
import { refusal } from "./live.ts";
import { Outcome } from "./outcome.tsx";
import { Fold, Problem, Tabs } from "./parts.tsx";
import type { Route } from "./route.ts";
import { RunHeader } from "./run-header.tsx";
import { Sheet } from "./sheet.tsx";
import { TaskList } from "./task-list.tsx";
import { TimelineChart } from "./timeline-chart.tsx";
import { t } from "./words.ts";

const TABS = { outcome: "Outcome", tasks: "Tasks", graph: "Graph", timeline: "Timeline", cost: "Cost" } as const;
const NOTICES = 3;

export function RunPage({ run, error, route }: { run: Overview; error?: string; route: Route }): VNode {
  // Chosen once, so that a run that ends does not take the list from under its reader.
  const [first] = useState(run.status === "done" || run.finished ? "outcome" : "tasks");
  const [finishing, setFinishing] = useState(false);
  const refused = refusal.use();
  const { tab = first, task } = route;
  const title = `${run.holds.length > 0 ? `(${run.holds.length}) ` : ""}${run.title} · deputant`;
  useEffect(() => {
    document.title = title;
  }, [title]);
  const finish = (open: boolean): void => {
    refusal.set(undefined);
    setFinishing(open);
  };

  return (
    <>
      <main tabIndex={-1}>
        <Problem text={error} />
        <RunHeader run={run} onFinish={() => finish(true)} />
        <Problem text={run.error?.message} />
        <Holds run={run} />
        <ul class="notices">
          {run.notices.slice(-NOTICES).map((text) => (
            <li key={text}>{text}</li>
          ))}
        </ul>
        {run.notices.length > NOTICES && (
          <Fold summary={t("Earlier notices")}>{() => <pre>{run.notices.slice(0, -NOTICES).join("\n")}</pre>}</Fold>
        )}
        <Tabs name="tab" current={tab} labels={TABS} />
        {tab === "outcome" && <Outcome run={run} />}
        {tab === "tasks" && <TaskList run={run} route={route} />}
        {tab === "graph" && <Graph run={run} current={task} />}
        {tab === "timeline" && <TimelineChart run={run} />}
        {tab === "cost" && <CostTable run={run} />}
        {finishing && <FinishDialog run={run} onClose={() => finish(false)} />}
      </main>
      {task !== undefined && <Sheet key={task} run={run} task={task} route={route} />}
      {refused && !finishing && (
        <div class="toast">
          <Problem text={refused} />
          <button type="button" onClick={() => refusal.set(undefined)}>
            {t("Dismiss")}
          </button>
        </div>
      )}
    </>
  );
}
