import { locator, type Run } from "./locate.ts";
import { type Dependency, type Draft, planError } from "./outline.ts";
import type { Edge } from "./plan.ts";
import type { Remark, Stated } from "./task/dependencies.ts";

/** Ranges can state quadratically many edges. Past this many, their tasks follow all earlier ones instead. */
const MOST_EXPANDED = 50_000;

export interface StatedOrder {
  edges: Edge[];
  /** The edges are all of the task's dependencies. */
  complete: boolean;
  parallel: string | undefined;
  rank: number | undefined;
}

/** What the plan says about the order of each of its tasks. `own` holds what each task says itself. */
export function statedOrder(drafts: Draft[], own: Stated[], remarks: Remark[], name: string): StatedOrder[] {
  const locate = locator(drafts, name);
  const orders = drafts.map(
    ({ parallel, rank }, at): StatedOrder => ({ edges: [], complete: own[at]?.complete ?? false, parallel, rank }),
  );
  let expanded = 0;

  const add = (at: number, { words, loose }: Dependency, run: Run) => {
    const order = orders[at];
    const last = loose ? Math.min(run.last, at - 1) : run.last;
    expanded += Math.max(last - run.first, 0);
    const abridged = expanded > MOST_EXPANDED && last > run.first;
    if (order && abridged) Object.assign(order, { complete: false, parallel: undefined });
    for (let on = abridged ? last : run.first; on <= last; on++) {
      const id = drafts[on]?.id;
      if (id && (on !== at || run.first === run.last)) order?.edges.push({ on: id, reason: "stated", detail: words });
    }
  };

  drafts.forEach((draft, at) => {
    for (const dependency of own[at]?.dependencies ?? []) {
      const run = locate(dependency, draft);
      if (!run && !dependency.loose) throw unknownTask(name, draft, dependency, drafts);
      if (!run) continue;
      // Parts may wait for their siblings, and may interleave where their tasks cannot.
      const within = run.first === at && run.last === at;
      const inward = dependency.ofPart ? run.byPart || within : run.byPart && within;
      add(at, inward ? { ...dependency, loose: true } : dependency, run);
    }
  });
  for (const { tasks, needs } of remarks) {
    for (const { first, last, byPart } of tasks.flatMap((task) => locate(task) ?? [])) {
      for (const need of needs) {
        const run = locate(need);
        const single = first === last && run?.first === run?.last && !byPart && !run?.byPart;
        for (let at = first; run && at <= last && (single || expanded++ < 4 * MOST_EXPANDED); at++) {
          add(at, single ? need : { ...need, loose: true }, run);
        }
      }
    }
  }
  return orders;
}

function unknownTask(name: string, draft: Draft, { on, through, line }: Dependency, drafts: Draft[]): Error {
  const missing = through ? `tasks ${on} to ${through}, which do not all exist` : `task ${on}, which does not exist`;
  const known = drafts.length > 1 ? `${drafts[0]?.id} to ${drafts.at(-1)?.id}` : draft.id;
  return planError(name, line, `task ${draft.id} depends on ${missing}.\nTasks in this plan: ${known}.`);
}
