import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { formatTime } from "../../views/format.ts";
import type { Overview, TaskRow } from "../../views/overview.ts";
import { frontOf, Status, usePage } from "./parts.tsx";
import { sheet, to } from "./route.ts";

/** A longer list gets a filter, and the tasks that are under way on top. */
const SHORT = 12;

export function TaskList({ run, current }: { run: Overview; current?: string }): VNode {
  const [filter, setFilter] = useState("");
  const wanted = folded(filter.trim());
  const long = run.tasks.length > SHORT;
  const found = wanted
    ? run.tasks.filter(({ id, title, stage }) => folded(`${id} ${title} ${stage}`).includes(wanted))
    : run.tasks;
  const active = long && !wanted ? found.filter(({ tone }) => !["idle", "done", "skipped"].includes(tone)) : [];
  const [page, pager] = usePage(found, frontOf(found));
  const rows = (tasks: TaskRow[]): VNode => (
    <ul class="tasks" lang={run.lang} onKeyDown={moveFocus}>
      {tasks.map((task) => (
        <Row key={task.id} task={task} current={task.id === current} />
      ))}
    </ul>
  );

  return (
    <section aria-label="Tasks">
      {long && (
        <input
          class="filter"
          type="search"
          aria-label="Filter tasks"
          placeholder="Filter by id, title or stage"
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      )}
      {active.length > 0 && <h3>Now</h3>}
      {active.length > 0 && rows(active.slice(0, 30))}
      {long && (
        <div class="toolbar">
          <h3>{wanted ? `${found.length} found` : "All tasks"}</h3>
          {pager}
        </div>
      )}
      {page.length > 0 && rows(page)}
    </section>
  );
}

function Row({ task, current }: { task: TaskRow; current: boolean }): VNode {
  const { id, title, tone, stage, round, agent, note, quiet, ms, cost } = task;
  return (
    <li>
      <a href={to(sheet(id))} aria-current={current || undefined} data-task={id}>
        <span class="id muted clip">{id}</span>
        <span class="title clip" title={title}>
          {title}
        </span>
        <Status tone={tone}>{stage}</Status>
        <span class="note clip muted" title={note}>
          {quiet && <b class="quiet">quiet for {formatTime(quiet)} · </b>}
          {[round, agent, note].filter(Boolean).join(" · ")}
        </span>
        <span class="time figure muted">{ms > 0 && formatTime(ms)}</span>
        <span class="cost figure muted">{cost}</span>
      </a>
    </li>
  );
}

function moveFocus(event: KeyboardEvent): void {
  const row = (event.target as Element).closest("li");
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("a")?.focus();
}

function folded(text: string): string {
  return text.normalize("NFKC").toLowerCase();
}
