import { Graph as Diagram, layout, type Point } from "@dagrejs/dagre";
import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Overview, TaskRow } from "../../report/overview.ts";
import { frontOf, Status, usePage } from "./parts.tsx";
import { sheet, to } from "./route.ts";

const ROOMY = { width: 176, height: 52, nodesep: 14, ranksep: 40 };
const COMPACT = { width: 60, height: 26, nodesep: 8, ranksep: 26 };

export function Graph({ run, current }: { run: Overview; current?: string }): VNode {
  const [tasks, pager] = usePage(run.tasks, frontOf(run.tasks));
  const [titles, setTitles] = useState(tasks.length <= 24);
  const size = titles ? ROOMY : COMPACT;
  const shape = JSON.stringify(tasks.map((task) => [task.id, task.with, task.dependsOn]));
  // biome-ignore lint/correctness/useExhaustiveDependencies: a layout is slow, and only the shape changes it.
  const { width, height, places, edges } = useMemo(() => arrange(tasks, size), [shape, size]);
  const canvas = useRef<HTMLDivElement | null>(null);
  useEffect(() => {
    const front = canvas.current?.querySelector<HTMLElement>(".node:is(.busy, .waiting, .stuck)");
    if (front) canvas.current?.scrollTo({ left: front.offsetLeft - canvas.current.clientWidth / 2 });
  }, []);

  return (
    <section aria-label="Graph">
      <div class="toolbar">
        <label class="muted">
          <input type="checkbox" checked={titles} onChange={() => setTitles(!titles)} /> Titles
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
                title={`${id} ${title}: ${stage}${dependsOn.length > 0 ? `, after ${dependsOn.join(", ")}` : ""}`}
                style={Object.fromEntries(Object.entries(box).map(([name, pixels]) => [name, `${pixels}px`]))}
              >
                {titles && (
                  <span class="clip" lang={run.lang}>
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

interface Arrangement {
  width: number;
  height: number;
  places: Map<string, Point>;
  edges: { ends: string[]; path: string }[];
}

function arrange(tasks: TaskRow[], { width, height, ...gaps }: typeof ROOMY): Arrangement {
  const diagram = new Diagram().setGraph({ rankdir: "LR", marginx: 16, marginy: 16, edgesep: 4, ...gaps });
  for (const { id } of tasks) diagram.setNode(id, { width, height });
  for (const task of tasks) {
    const before = task.with ? [task.with] : task.dependsOn;
    for (const id of before) if (diagram.hasNode(id)) diagram.setEdge(id, task.id, {});
  }
  layout(diagram);

  const edges = diagram.edges().map(({ v, w }) => {
    const [from, to] = [diagram.node(v), diagram.node(w)];
    // A long edge keeps to the lane that the layout left free for it between the ranks.
    const lane: Point[] = diagram
      .edge(v, w)
      .points.slice(2, -2)
      .filter((_: Point, index: number) => index % 2 === 0);
    const stops = [from, ...lane, to];
    const curves = stops.slice(1).map(({ x, y }, index) => {
      const { x: lastX, y: lastY } = stops[index];
      const middle = (lastX + x) / 2;
      return `H${lastX + width / 2}C${middle} ${lastY} ${middle} ${y} ${x - width / 2} ${y}`;
    });
    return { ends: [v, w], path: `M${from.x + width / 2} ${from.y}${curves.join("")}m-4-3 4 3-4 3` };
  });
  const whole = diagram.graph();
  const places = new Map(tasks.map(({ id }) => [id, diagram.node(id)]));
  return { width: whole.width, height: whole.height, places, edges };
}
