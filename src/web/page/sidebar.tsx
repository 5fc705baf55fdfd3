import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RunNode } from "../../views/overview.ts";
import type { RunList } from "../wire.ts";
import { Mark, Problem, RUN_TONES } from "./parts.tsx";
import { sheet, to } from "./route.ts";

const when = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

export function Sidebar({ list, current }: { list?: RunList; current?: string }): VNode {
  // A narrow screen folds the list away, until the next run is picked.
  const [openAt, setOpenAt] = useState<string | undefined>(undefined);
  const open = openAt === (current ?? "");
  return (
    <nav class={`sidebar ${open ? "open" : ""}`} aria-label="Runs">
      <div class="brand">
        <b>deputant</b>
        <button type="button" aria-expanded={open} onClick={() => setOpenAt(open ? undefined : (current ?? ""))}>
          Runs
        </button>
      </div>
      <div class="listing">
        <div class="switch">
          <a href={to({ scope: "project" })} aria-current={list?.scope === "project"}>
            This project
          </a>
          <a href={to({ scope: "all" })} aria-current={list?.scope === "all"}>
            All projects
          </a>
        </div>
        {list && <Branch runs={list.runs} current={current} named={list.scope === "all"} />}
        {list?.runs.length === 0 && <p class="muted">No runs here.</p>}
        {list && list.older > 0 && <p class="muted">{list.older} older: deputant list</p>}
        <Problem text={list?.problems.join("\n")} />
      </div>
    </nav>
  );
}

function Branch({ runs, current, named }: { runs: RunNode[]; current?: string; named?: boolean }): VNode {
  return (
    <ul class="runs">
      {runs.map(({ id, title, status, held, landed, total, startedAt, folder, lang, children }) => (
        <li key={id}>
          <a href={to({ run: id, ...sheet() })} aria-current={id === current ? "page" : undefined} title={title}>
            <Mark tone={status === "running" && held > 0 ? "waiting" : RUN_TONES[status]} />
            <span class="clip" lang={lang}>
              {title}
            </span>
            <span class="muted count">
              {landed}/{total}
            </span>
            <small class="clip muted">
              {status === "running" && held > 0 ? "needs you" : status} · {when.format(startedAt)}
            </small>
            {named && <small class="clip muted">{folder.split("/").at(-1)}</small>}
          </a>
          {children.length > 0 && <Branch runs={children} current={current} />}
        </li>
      ))}
    </ul>
  );
}
