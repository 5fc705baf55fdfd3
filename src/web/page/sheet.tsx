import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Overview } from "../../views/overview.ts";
import type { TaskSheet } from "../../views/task-sheet.ts";
import { Choices } from "./choices.tsx";
import { SendComments } from "./comments.tsx";
import { DiffPane } from "./diff-pane.tsx";
import { runPath, useLive, usePauseOnChange } from "./live.ts";
import { Problem, Status, Tabs } from "./parts.tsx";
import { go, type Route, sheet, to, WHOLE } from "./route.ts";
import { StepsPane } from "./steps-pane.tsx";
import { SummaryPane } from "./summary-pane.tsx";
import { t, words } from "./words.ts";

const PANES = { summary: "Summary", diff: "Diff", steps: "Turns and tests" } as const;

/** One task, or the whole run, beside the overview. It takes the focus, and gives it back when closed. */
export function Sheet({ run, task, route }: { run: Overview; task: string; route: Route }): VNode {
  const id = task === WHOLE ? undefined : task;
  const { data, error } = useLive<TaskSheet>(runPath(run.id, "/sheet", { task: id }), 1000);
  const row = run.tasks.find((each) => each.id === id);
  usePauseOnChange(data && [data.questionId, data.choices]);
  const { pane = "summary" } = route;
  const panel = useRef<HTMLElement | null>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    const close = ({ key, isComposing, target }: KeyboardEvent): void => {
      const typing = isComposing || (target instanceof HTMLTextAreaElement && target.value !== "");
      if (key === "Escape" && !typing && !document.querySelector("dialog[open]")) go(sheet());
    };
    panel.current?.focus();
    addEventListener("keydown", close);
    return () => {
      removeEventListener("keydown", close);
      if (!document.activeElement?.closest("main")) opener?.focus();
    };
  }, []);
  // The diff costs a git process, so it is fetched again only when there can be a new one.
  const version = id === undefined ? run.head : data?.steps.filter((step) => step.state !== "running").length;

  return (
    <aside class="sheet" ref={panel} tabIndex={-1} aria-label={id === undefined ? t("Whole run") : words().task(id)}>
      <header>
        <div class="heading">
          <h2>
            <span class="muted">{id}</span> {id === undefined ? t("Whole run") : row?.title}
          </h2>
          <a class="button" href={to(sheet())} title="Esc">
            {t("Close")}
          </a>
        </div>
        {row && (
          <p class="facts">
            <Status tone={row.tone}>{row.stage}</Status>
            {row.round && <span class="muted">{row.round}</span>}
            {row.note && <span class="muted">{row.note}</span>}
          </p>
        )}
        {data && data.choices.length > 0 && (
          <Choices run={run.id} task={task} questionId={data.questionId} choices={data.choices} />
        )}
        <Tabs name="pane" current={pane} labels={PANES} />
      </header>
      <div class="pane">
        <Problem text={error} />
        {data && pane === "summary" && <SummaryPane sheet={data} />}
        {data && pane === "steps" && <StepsPane run={run.id} steps={data.steps} wanted={route.step} />}
        {data && pane === "diff" && (
          <DiffPane
            subject={{
              run: run.id,
              task: id,
              findings: data.findings,
              survivors: data.survivors,
              wanted: route.finding,
              takesComments: run.can.amend,
            }}
            version={version}
          />
        )}
      </div>
      {run.can.amend && <SendComments run={run.id} />}
    </aside>
  );
}
