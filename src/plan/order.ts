// From what a plan says about order to the edges between its tasks.
import { distinctEdges, sharedFileEdges, sortOrCycle } from "./graph.ts";
import { type Dependency, type Draft, planError, type Reference } from "./outline.ts";
import type { Edge, PlanTask } from "./plan.ts";
import { partIds, type Remark, type Stated } from "./task/dependencies.ts";

/** A parallel group behind more tasks than this waits for its own first task, so that edges stay linear in number. */
const WIDEST_JOIN = 24;

/** Ranges can state quadratically many edges. Past this many, their tasks follow all earlier ones instead. */
const MOST_EXPANDED = 50_000;

/** A task, with its files and what it says of its dependencies. */
type Said = Draft & Stated & Pick<PlanTask, "files">;

const LONGEST_ID = 200;

/** Positions in the plan, both included. */
interface Range {
  first: number;
  last: number;
  /** It is a task that was named by one of its steps. */
  byPart?: boolean;
}

/** Each task's edges in the safe order. A task that depends on a later one pulls that one ahead of itself. */
export function safeOrder(drafts: Said[], remarks: Remark[], name: string): Map<string, Edge[]> {
  const result = sortOrCycle(withStatedEdges(drafts, remarks, name).sort((a, b) => (a.rank ?? 0) - (b.rank ?? 0)));
  if ("cycle" in result) {
    const ids = result.cycle.map((task) => task.id);
    const loop = [...(ids.length > 12 ? [...ids.slice(0, 11), "…"] : ids), ids[0]].join(" → ");
    const message = `these tasks depend on each other in a cycle: ${loop}.\nRemove one of the dependencies.`;
    throw planError(name, result.cycle[0]?.line ?? 1, message);
  }

  const shared = sharedFileEdges(result.sorted);
  const edgesOf = new Map<string, Edge[]>();
  const sinks = new Set<string>();
  let group: { key: string | undefined; follows: string[] } | undefined;
  for (const { id, edges, complete, parallel } of result.sorted) {
    if (!parallel || parallel !== group?.key) group = undefined;
    let all = edges.concat(shared.get(id) ?? []);
    if (!complete) {
      const follows = group?.follows ?? [...sinks];
      group ??= { key: parallel, follows: follows.length > WIDEST_JOIN ? [id] : follows };
      all = all.concat(follows.map((on): Edge => ({ on, reason: "order" })));
    }
    edgesOf.set(id, distinctEdges(all));
    for (const { on } of all) sinks.delete(on);
    sinks.add(id);
  }
  return edgesOf;
}

function withStatedEdges(drafts: Said[], remarks: Remark[], name: string): (Said & Pick<PlanTask, "edges">)[] {
  const locate = locator(drafts, name);
  const orders = drafts.map((draft) => ({ ...draft, edges: [] as Edge[] }));
  let expanded = 0;

  const add = (at: number, { words, loose }: Dependency, range: Range) => {
    const order = orders[at];
    const last = loose ? Math.min(range.last, at - 1) : range.last;
    expanded += Math.max(last - range.first, 0);
    const abridged = expanded > MOST_EXPANDED && last > range.first;
    if (order && abridged) Object.assign(order, { complete: false, parallel: undefined });
    for (let on = abridged ? last : range.first; on <= last; on++) {
      const id = drafts[on]?.id;
      if (id && (on !== at || range.first === range.last)) {
        order?.edges.push({ on: id, reason: "stated", detail: words });
      }
    }
  };

  drafts.forEach((draft, at) => {
    for (const dependency of draft.dependencies) {
      const range = locate(dependency, draft);
      if (!range && !dependency.loose) throw unknownTask(name, draft, dependency, drafts);
      if (!range) continue;
      // Parts may wait for their siblings, and may interleave where their tasks cannot.
      const within = range.first === at && range.last === at;
      const inward = dependency.ofPart ? range.byPart || within : range.byPart && within;
      add(at, inward ? { ...dependency, loose: true } : dependency, range);
    }
  });
  for (const { tasks, needs } of remarks) {
    for (const { first, last, byPart } of tasks.flatMap((task) => locate(task) ?? [])) {
      for (const need of needs) {
        const range = locate(need);
        const single = first === last && range?.first === range?.last && !byPart && !range?.byPart;
        for (let at = first; range && at <= last && (single || expanded++ < 4 * MOST_EXPANDED); at++) {
          add(at, single ? need : { ...need, loose: true }, range);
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

/** Makes a function that finds what a reference covers: a task, a range, or all the tasks of a parent. */
function locator(drafts: Draft[], name: string): (reference: Reference, from?: Draft) => Range | undefined {
  const ids = byId(drafts, name);
  const { aliases, titles, parts } = otherNames(drafts);

  const rangeOf = (written: string, from?: Draft): Range | undefined => {
    const id = written.toLowerCase();
    const scope = from?.scope?.toLowerCase() ?? "";
    if (ids.has(scope + id)) return ids.get(scope + id);

    // A record may depend on another's subtask, and a plan may shorten "Task 3" to "T3".
    const shorter = id.replace(from?.form === "record" ? /\.\d+$/ : /^t(?=[1-9])/, "");
    const named = (each: string) => ids.get(each) ?? aliases.get(each);
    const found = named(scope + id) ?? named(scope + shorter) ?? named(id) ?? parts.get(scope + id);
    const titled = found ? undefined : titles.get(scope + id);
    if (from && titled && titled.first !== titled.last) {
      const message = `task ${from.id} depends on "${written}", the title of several tasks.\nName one by its id.`;
      throw planError(name, from.line, message);
    }
    return found ?? titled;
  };
  return ({ on, through }, from) => {
    const start = rangeOf(on, from);
    if (!through) return start;
    const end = rangeOf(through, from);
    const hyphenated = rangeOf(`${on}-${through}`, from);
    if (hyphenated || !start || !end) return hyphenated;
    return { ...start, first: Math.min(start.first, end.first), last: Math.max(start.last, end.last) };
  };
}

function byId(drafts: Draft[], name: string): Map<string, Range> {
  const ranges = new Map<string, Range>();
  drafts.forEach(({ id, line }, at) => {
    if (id.length > LONGEST_ID) {
      throw planError(name, line, `this task's id has over ${LONGEST_ID} characters.\nShorten it, or its tag.`);
    }
    const earlier = ranges.get(id.toLowerCase());
    const twin = earlier && drafts[earlier.first];
    if (twin) {
      const message = `task ${id} is a duplicate of the id on line ${twin.line}.\nGive each task its own id.`;
      throw planError(name, line, message);
    }
    ranges.set(id.toLowerCase(), { first: at, last: at });
  });
  return ranges;
}

/** Aliases are `4` for `T004`, and a parent's id. Each name covers from the first task that has it to the last. */
function otherNames(drafts: Draft[]): Record<"aliases" | "titles" | "parts", Map<string, Range>> {
  const index = (namesOf: (draft: Draft) => (string | undefined)[], byPart = false) => {
    const ranges = new Map<string, Range>();
    drafts.forEach((draft, last) => {
      for (const name of namesOf(draft).map((each) => each?.toLowerCase())) {
        if (name) ranges.set(name, { first: ranges.get(name)?.first ?? last, last, byPart });
      }
    });
    return ranges;
  };
  const scoped = ({ scope = "" }: Draft, names: string[] = []) => names.map((each) => scope + each);
  return {
    aliases: index(({ id, parents }) => [id.replace(/^[a-z]*-?0*(?=\d)/i, ""), ...parents.map((parent) => parent.id)]),
    titles: index((draft) => scoped(draft, draft.names)),
    parts: index((draft) => scoped(draft, partIds(draft)), true),
  };
}
