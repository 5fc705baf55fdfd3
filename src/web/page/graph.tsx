import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Overview } from "../../views/overview.ts";
import { arrange } from "./arrange.ts";
import { frontOf, Status, usePage } from "./parts.tsx";
import { sheet, to } from "./route.ts";
import { t } from "./words.ts";

const ROOMY = { width: 176, height: 50, nodesep: 12, ranksep: 36 };
const COMPACT = { width: 64, height: 26, nodesep: 8, ranksep: 20 };

export function Graph({ run, current }: { run: Overview; current?: string }): VNode {
  const [tasks, pager] = usePage(run.tasks, frontOf(run.tasks));
  const [titles, setTitles] = useState(tasks.length <= 24);
  const longest = Math.max(...tasks.map(({ id }) => id.length));
  const compact = useMemo(() => ({ ...COMPACT, width: Math.max(COMPACT.width, 38 + 8 * longest) }), [longest]);
  const size = titles ? ROOMY : compact;
  const shape = JSON.stringify(tasks.map((task) => [task.id, task.with, task.dependsOn]));
  // A layout is slow, and only the shape changes it.
  const { width, height, places, edges } = useMemo(() => arrange(tasks, size), [shape, size]);
  const canvas = useRef<HTMLDivElement | null>(null);
  useEffect(() => {
    const front = canvas.current?.querySelector<HTMLElement>(".node:is(.busy, .waiting, .stuck)");
    const { clientWidth = 0, clientHeight = 0 } = canvas.current ?? {};
    if (front) canvas.current?.scrollTo(front.offsetLeft - clientWidth / 2, front.offsetTop - clientHeight / 2);
  }, []);

  return (
    <section aria-label={t("Graph")}>
      <div class="toolbar">
        <label class="muted">
          <input type="checkbox" checked={titles} onChange={() => setTitles(!titles)} /> {t("Titles")}
        </label>
        {pager}
      </div>
      <div class="canvas" ref={canvas}>
        <div class={`graph ${titles ? "" : "compact"}`} style={{ width: `${width}px`, height: `${height}px` }}>
          <svg width={width} height={height} aria-hidden="true">
            {edges.map(({ ends, path }) => (
              <path key={ends.join()} d={path} class={ends.includes(current ?? "") ? "lit" : ""} />
            ))}
          </svg>
          {tasks.map(({ id, title, tone, stage, dependsOn }) => {
            const { x, y } = places.get(id) ?? { x: 0, y: 0 };
            const box = { left: x - size.width / 2, top: y - size.height / 2, width: size.width, height: size.height };
            return (
              <a
                key={id}
                class={`node ${tone}`}
                href={to(sheet(id))}
                aria-current={id === current || undefined}
                title={`${id} ${title}: ${stage}${dependsOn.length > 0 ? `, ${t("after {1}", dependsOn.join(", "))}` : ""}`}
                style={Object.fromEntries(Object.entries(box).map(([name, pixels]) => [name, `${pixels}px`]))}
              >
                {titles && (
                  <span class="clip">
                    <span class="muted">{id}</span> {title}
                  </span>
                )}
                <Status tone={tone}>{titles ? stage : id}</Status>
              </a>
            );
          })}
        </div>
      </div>
    </section>
  );
}
