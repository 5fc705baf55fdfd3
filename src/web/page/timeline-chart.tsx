import type { VNode } from "preact";
import { formatTime } from "../../views/format.ts";
import type { Overview } from "../../views/overview.ts";
import type { Span, Timeline } from "../../views/timeline.ts";
import { runPath, useLive } from "./live.ts";
import { frontOf, Mark, Problem, usePage } from "./parts.tsx";
import { sheet, to, WHOLE } from "./route.ts";
import { t } from "./words.ts";

const KINDS = { build: "build", check: "tests", review: "review", land: "land", wait: "wait" } as const;

export function TimelineChart({ run }: { run: Overview }): VNode {
  const { data, error } = useLive<Timeline>(runPath(run.id, "/timeline"), 1000);
  const [tasks, pager] = usePage(run.tasks, frontOf(run.tasks));
  const lanes = new Map<string, Span[]>([WHOLE, ...tasks.map(({ id }) => id)].map((id) => [id, []]));
  for (const span of data?.spans ?? []) {
    for (const id of span.tasks.length > 0 ? span.tasks : [WHOLE]) lanes.get(id)?.push(span);
  }
  const length = data?.length || 1;
  const percent = (ms: number): string => `${(100 * ms) / length}%`;
  const rows = [{ id: WHOLE, title: t("Whole run"), tone: undefined }, ...tasks].filter(
    ({ id }) => lanes.get(id)?.length,
  );

  return (
    <section aria-label={t("Timeline")}>
      <Problem text={error} />
      <div class="toolbar">
        <p class="legend muted">
          {Object.entries(KINDS).map(([kind, label]) => (
            <span key={kind}>
              <i class={`span ${kind} critical`} /> {t(label)}
            </span>
          ))}
          <span>
            <i class="span failed critical" /> {t("failed")}
          </span>
          <span>{t("Tall bars are the critical path.")}</span>
        </p>
        {pager}
      </div>
      <div class="timeline">
        <div class="lane axis muted" aria-hidden="true">
          <span />
          <div>
            {[0, 1, 2, 3, 4].map((quarter) => (
              <span key={quarter}>{quarter ? formatTime((length * quarter) / 4) : "0"}</span>
            ))}
          </div>
        </div>
        {rows.map(({ id, title, tone }) => (
          <div class="lane" key={id}>
            <a class="clip" href={to(sheet(id, { pane: "steps" }))} title={title}>
              {tone && <Mark tone={tone} />} {tone && <span class="muted">{id}</span>} {title}
            </a>
            <div class="track">
              {lanes.get(id)?.map((span) => (
                // The lane's own link leads to the same steps, so the keyboard need not visit each bar.
                <a
                  key={span.step ?? -span.to}
                  tabIndex={-1}
                  class={`span ${span.kind} ${span.state === "failed" ? "failed" : ""} ${span.critical ? "critical" : ""}`}
                  href={to(sheet(id, { pane: "steps", step: span.step?.toString() }))}
                  title={describe(span)}
                  style={{ left: percent(span.from), width: percent(span.to - span.from) }}
                >
                  <span class="unseen">{describe(span)}</span>
                </a>
              ))}
            </div>
          </div>
        ))}
      </div>
    </section>
  );
}

function describe({ label, result, from, to: end, critical }: Span): string {
  return [label, result, formatTime(end - from), critical && t("on the critical path")].filter(Boolean).join(", ");
}
