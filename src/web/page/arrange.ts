// Where each task and edge of the graph goes.
import { Graph, layout, type Point } from "@dagrejs/dagre";
import type { TaskRow } from "../../views/overview.ts";

interface Size {
  width: number;
  height: number;
  nodesep: number;
  ranksep: number;
}

interface Arrangement {
  width: number;
  height: number;
  /** The centre of each task. */
  places: Map<string, Point>;
  edges: { ends: string[]; path: string }[];
}

const PAGE_WIDTH = 1000;
const COLUMNS = 5;

/** Left to right where that fits the page, and otherwise whichever way is narrower. */
export function arrange(tasks: TaskRow[], size: Size): Arrangement {
  const across = arrangeOneWay(tasks, size, false);
  if (across.width <= PAGE_WIDTH) return across;
  const down = arrangeOneWay(tasks, size, true);
  return down.width < across.width ? down : across;
}

function arrangeOneWay(tasks: TaskRow[], { width, height, ...gaps }: Size, down: boolean): Arrangement {
  const graph = new Graph().setGraph({ rankdir: down ? "TB" : "LR", marginx: 16, marginy: 16, edgesep: 4, ...gaps });
  for (const { id } of tasks) graph.setNode(id, { width, height });
  // The layout mirrors the order of the edges, so this puts earlier tasks first.
  for (const task of tasks.toReversed()) {
    const before = task.with ? [task.with] : task.dependsOn.toReversed();
    for (const id of before) if (graph.hasNode(id)) graph.setEdge(id, task.id, {});
  }
  const drawn = graph.edges();
  // Unseen edges set tasks that stand alone in rows, where they would make one long column.
  const alone = tasks.map(({ id }) => id).filter((id) => !graph.nodeEdges(id)?.length);
  for (const [index, id] of alone.entries()) {
    const before = down ? alone[index - COLUMNS] : index % COLUMNS > 0 && alone[index - 1];
    if (before && alone.length > COLUMNS) graph.setEdge(before, id, {});
  }
  layout(graph);

  const edges = drawn.map(({ v, w }) => {
    // A long edge keeps to the lane that the layout left free for it in each rank that it crosses.
    const lane = (graph.edge(v, w).points as Point[]).slice(2, -2).filter((_, index) => index % 2 === 0);
    return {
      ends: [v, w],
      path: pathThrough([graph.node(v), ...lane, graph.node(w)], (down ? height : width) / 2, down),
    };
  });
  const whole = graph.graph();
  return {
    width: whole.width,
    height: whole.height,
    places: new Map(tasks.map(({ id }) => [id, graph.node(id)])),
    edges,
  };
}

/** Runs straight through each stop's rank, which is `half` deep on either side, and bends only between ranks. */
function pathThrough(stops: Point[], half: number, down: boolean): string {
  const at = (along: number, aside: number): string => (down ? `${aside} ${along}` : `${along} ${aside}`);
  const points = stops.map(({ x, y }) => (down ? { along: y, aside: x } : { along: x, aside: y }));
  const bends = points.flatMap((from, index) => {
    const to = points[index + 1];
    if (!to) return [];
    const middle = (from.along + to.along) / 2;
    const curve = [at(middle, from.aside), at(middle, to.aside), at(to.along - half, to.aside)];
    return `${index === 0 ? "M" : "L"}${at(from.along + half, from.aside)}C${curve.join(" ")}`;
  });
  return `${bends.join("")}m${at(-4, -3)} ${at(4, 3)} ${at(-4, 3)}`;
}
