import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { formatTime } from "../../views/format.ts";
import type { Overview, TaskRow } from "../../views/overview.ts";
import { frontOf, PAGE_SIZE, paged, Status } from "./parts.tsx";
import { go, type Route, sheet, to } from "./route.ts";
import { t } from "./words.ts";

/** A longer list gets a filter, and the tasks that are under way on top. */
const SHORT = 12;
const LONGEST_ID = 16;

export function TaskList({ run, route }: { run: Overview; route: Route }): VNode {
  const { filter = "", task: current } = route;
  const wanted = folded(filter.trim());
  const long = run.tasks.length > SHORT;
  const found = wanted
    ? run.tasks.filter(({ id, title, stage }) => folded(`${id} ${title} ${stage}`).includes(wanted))
    : run.tasks;
  // Those that need the person have their cards above.
  const active = long && !wanted ? found.filter(({ tone }) => tone === "busy" || tone === "paused") : [];
  const pageOf = (index: number): number => Math.floor(index / PAGE_SIZE);
  const [front] = useState(pageOf(frontOf(run.tasks)));
  const opened = found.findIndex(({ id }) => id === current);
  const turn = (next: number): void => go({ page: String(next + 1) }, "replace");
  const [page, pager] = paged(found, route.page ? Number(route.page) - 1 || 0 : wanted ? 0 : front, turn);
  const list = useRef<HTMLElement | null>(null);
  // The list follows a task as it is opened, and is then free to turn.
  useEffect(() => {
    if (opened >= 0 && found.length > PAGE_SIZE) turn(pageOf(opened));
  }, [current]);
  const showsOpened = page.some(({ id }) => id === current);
  useEffect(() => {
    if (current && showsOpened) list.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [current, showsOpened]);
  const idWidth = Math.min(LONGEST_ID, Math.max(2, ...page.map(({ id }) => id.length)));
  const rows = (tasks: TaskRow[]): VNode => (
    <ul class="tasks" style={{ "--id-width": `${idWidth + 1}ch` }} onKeyDown={moveFocus}>
      {tasks.map((task) => (
        <Row key={task.id} task={task} current={task.id === current} />
      ))}
    </ul>
  );

  return (
    <section aria-label={t("Tasks")} ref={list} tabIndex={-1}>
      {long && (
        <input
          class="filter"
          type="search"
          aria-label={t("Filter tasks")}
          placeholder={t("Filter by id, title or stage")}
          value={filter}
          onInput={(event) => go({ filter: event.currentTarget.value || undefined, page: undefined }, "replace")}
        />
      )}
      {active.length > 0 && <h3>{t("Now")}</h3>}
      {active.length > 0 && rows(active.slice(0, 30))}
      {long && (
        <div class="toolbar">
          <h3>{wanted ? t("{1} found", found.length) : t("All tasks")}</h3>
          {pager}
        </div>
      )}
      {page.length > 0 && rows(page)}
    </section>
  );
}

function Row({ task, current }: { task: TaskRow; current: boolean }): VNode {
  const { id, title, tone, stage, round, agent, worker, note, quiet, ms, cost } = task;
  return (
    <li>
      <a href={to(sheet(id))} aria-current={current || undefined} data-task={id}>
        <span class="id muted clip">{id}</span>
        <span class="title clip" title={title}>
          {title}
        </span>
        <Status tone={tone}>{stage}</Status>
        <span class="doing clip muted" title={note}>
          {quiet && <b class="quiet">{t("quiet for {1}", formatTime(quiet))} · </b>}
          {[round, agent, worker, note].filter(Boolean).join(" · ")}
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
