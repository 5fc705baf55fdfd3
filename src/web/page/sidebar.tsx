import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RunNode } from "../../views/run-list.ts";
import type { RunList } from "../wire.ts";
import { Mark, Problem } from "./parts.tsx";
import { otherRun, to } from "./route.ts";
import { t, words } from "./words.ts";

const WHEN = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" } as const;

export function Sidebar({ list, current }: { list?: RunList; current?: string }): VNode {
  // A narrow screen folds the list away, until the next run is picked.
  const [openAt, setOpenAt] = useState<string | undefined>(undefined);
  const open = openAt === (current ?? "");
  return (
    <nav class={`sidebar ${open ? "open" : ""}`} aria-label={t("Runs")}>
      <div class="brand">
        <b>deputant</b>
        <button type="button" aria-expanded={open} onClick={() => setOpenAt(open ? undefined : (current ?? ""))}>
          {t("Runs")}
        </button>
      </div>
      <div class="listing">
        <div class="switch">
          <a href={to({ scope: "project" })} aria-current={list?.scope === "project"}>
            {t("This project")}
          </a>
          <a href={to({ scope: "all" })} aria-current={list?.scope === "all"}>
            {t("All projects")}
          </a>
        </div>
        {list && <Branch runs={list.runs} current={current} named={list.scope === "all"} />}
        {list?.runs.length === 0 && <p class="muted">{t("No runs here.")}</p>}
        {list && list.older > 0 && <p class="muted">{t("{1} older: deputant list", list.older)}</p>}
        <Problem text={list?.problems.join("\n")} />
      </div>
    </nav>
  );
}

function Branch({ runs, current, named }: { runs: RunNode[]; current?: string; named?: boolean }): VNode {
  const when = new Intl.DateTimeFormat(words().lang === "en" ? undefined : words().lang, WHEN);
  return (
    <ul class="runs">
      {runs.map(({ id, title, standing, tone, landed, total, skipped, startedAt, folder, lang, children }) => (
        <li key={id}>
          <a href={to(otherRun(id))} aria-current={id === current ? "page" : undefined} title={title}>
            <Mark tone={tone} />
            <span class="clip" lang={lang}>
              {title}
            </span>
            <span class="muted count">
              {landed}/{total}
            </span>
            <small class="clip muted">
              {standing === "running" && tone === "waiting" ? words().activity.needsYou : words().status[standing]}
              {skipped > 0 && ` · ${words().tally(skipped, words().status.skipped)}`} · {when.format(startedAt)}
            </small>
            {named && <small class="clip muted">{folder.split("/").at(-1)}</small>}
          </a>
          {children.length > 0 && <Branch runs={children} current={current} />}
        </li>
      ))}
    </ul>
  );
}
