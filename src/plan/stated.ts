import { type Dependency, type Draft, type Outline, planError } from "./outline.ts";
import type { Edge } from "./plan.ts";
import { ownDependencies, remarkedDependencies } from "./task/dependencies.ts";
import type { Labelled } from "./task/labels.ts";
import { mentionFinder, type Reference } from "./task/references.ts";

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

/** What the plan says about the order of each of its tasks. `labels` holds each task's fields. */
export function statedOrder(
  { drafts, noun, remarks = [] }: Outline,
  labels: Labelled[][],
  name: string,
): StatedOrder[] {
  const find = mentionFinder(noun);
  const locate = locator(drafts, name);
  const orders = drafts.map(({ parallel, rank }): StatedOrder => ({ edges: [], complete: true, parallel, rank }));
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

  for (const [at, draft] of drafts.entries()) {
    const { dependencies, complete } = ownDependencies(draft, labels[at] ?? [], find);
    if (!complete) Object.assign(orders[at] ?? {}, { complete });
    for (const dependency of dependencies) {
      const run = locate(dependency, draft);
      if (run) add(at, dependency, run);
      else if (!dependency.loose) throw unknownTask(name, draft, dependency, drafts);
    }
  }
  for (const { tasks, needs } of remarkedDependencies(remarks, find)) {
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
  for (const [at, { id, line }] of drafts.entries()) {
    const twin = drafts[runs.get(id.toLowerCase())?.first ?? -1];
    if (twin) {
      throw planError(
        name,
        line,
        `task ${id} is a duplicate of the id on line ${twin.line}.\nGive each task its own id.`,
      );
    }
    runs.set(id.toLowerCase(), { first: at, last: at });
  }
  const own = new Set(runs.keys());
  for (const [last, { id, parents }] of drafts.entries()) {
    const alias = (other: string | undefined) => {
      if (other && !own.has(other)) runs.set(other, { first: runs.get(other)?.first ?? last, last });
    };
    alias(id.replace(/^[a-z]*-?0*(?=\d)/i, ""));
    for (const parent of parents) alias(parent.id?.toLowerCase());
  }

  const runOf = (written: string, from?: Draft) => {
    const id = written.toLowerCase();
    // A record may depend on another's subtask, and a plan may shorten "Task 3" to "T3".
    const shorter = from?.form === "record" ? id.replace(/\.\d+$/, "") : id.replace(/^t(?=[1-9])/, "");
    const scope = from?.scope?.toLowerCase() ?? "";
    return runs.get(scope + id) ?? runs.get(scope + shorter) ?? runs.get(id);
  };
  return ({ on, through }, from) => {
    const hyphenated = through && runOf(`${on}-${through}`, from);
    const [start, end] = [runOf(on, from), runOf(through ?? on, from)];
    return (
      hyphenated || (start && end && { first: Math.min(start.first, end.first), last: Math.max(start.last, end.last) })
    );
  };
}

function unknownTask(name: string, draft: Draft, { on, through, line }: Dependency, drafts: Draft[]): Error {
  const missing = through ? `tasks ${on} to ${through}, which do not all exist` : `task ${on}, which does not exist`;
  const known = drafts.length > 1 ? `${drafts[0]?.id} to ${drafts.at(-1)?.id}` : draft.id;
  return planError(name, line, `task ${draft.id} depends on ${missing}.\nTasks in this plan: ${known}.`);
}
