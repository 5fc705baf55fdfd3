import { type Dependency, type Draft, planError } from "./outline.ts";
import type { Edge } from "./plan.ts";
import type { Remark, Stated } from "./task/dependencies.ts";
import type { Reference } from "./task/references.ts";

/** Ranges can state quadratically many edges. Past this many, their tasks follow all earlier ones instead. */
const MOST_EXPANDED = 50_000;

export interface StatedOrder {
  edges: Edge[];
  /** The edges are all of the task's dependencies. */
  complete: boolean;
  parallel: string | undefined;
  rank: number | undefined;
}

/** Positions in the plan, both included. */
interface Run {
  first: number;
  last: number;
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
      if (run) add(at, dependency, run);
      else if (!dependency.loose) throw unknownTask(name, draft, dependency, drafts);
    }
  });
  for (const { tasks, needs } of remarks) {
    for (const { first, last } of tasks.flatMap((task) => locate(task) ?? [])) {
      for (const need of needs) {
        const run = locate(need);
        const single = first === last && run?.first === run?.last;
        for (let at = first; run && at <= last && (single || expanded++ < 4 * MOST_EXPANDED); at++) {
          add(at, single ? need : { ...need, loose: true }, run);
        }
      }
    }
  }
  return orders;
}

/** Makes a function that finds what a reference covers: a task, a range, or all the tasks of a parent. */
function locator(drafts: Draft[], name: string): (reference: Reference, from?: Draft) => Run | undefined {
  const runs = new Map<string, Run>();
  drafts.forEach(({ id, line }, at) => {
    const earlier = runs.get(id.toLowerCase());
    const twin = earlier && drafts[earlier.first];
    if (twin) {
      throw planError(
        name,
        line,
        `task ${id} is a duplicate of the id on line ${twin.line}.\nGive each task its own id.`,
      );
    }
    runs.set(id.toLowerCase(), { first: at, last: at });
  });
  const aliases = new Map<string, Run>();
  const alias = (other: string | undefined, last: number) => {
    if (other && !runs.has(other)) aliases.set(other, { first: aliases.get(other)?.first ?? last, last });
  };
  drafts.forEach(({ id, parents }, at) => {
    alias(id.replace(/^[a-z]*-?0*(?=\d)/i, ""), at);
    for (const parent of parents) alias(parent.id?.toLowerCase(), at);
  });

  const named = (id: string) => runs.get(id) ?? aliases.get(id);
  const runOf = (written: string, from?: Draft) => {
    const id = written.toLowerCase();
    const scope = from?.scope?.toLowerCase() ?? "";
    // A record may depend on another's subtask, and a plan may shorten "Task 3" to "T3".
    const extra = from?.form === "record" ? /\.\d+$/ : /^t(?=[1-9])/;
    return named(scope + id) ?? named(scope + id.replace(extra, "")) ?? named(id);
  };
  return ({ on, through }, from) => {
    const start = runOf(on, from);
    if (!through) return start;
    const end = runOf(through, from);
    const range = start && end && { first: Math.min(start.first, end.first), last: Math.max(start.last, end.last) };
    return runOf(`${on}-${through}`, from) ?? range;
  };
}

function unknownTask(name: string, draft: Draft, { on, through, line }: Dependency, drafts: Draft[]): Error {
  const missing = through ? `tasks ${on} to ${through}, which do not all exist` : `task ${on}, which does not exist`;
  const known = drafts.length > 1 ? `${drafts[0]?.id} to ${drafts.at(-1)?.id}` : draft.id;
  return planError(name, line, `task ${draft.id} depends on ${missing}.\nTasks in this plan: ${known}.`);
}
