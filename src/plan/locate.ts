import { type Draft, planError } from "./outline.ts";
import { partIds } from "./task/parts.ts";
import type { Reference } from "./task/references.ts";

/** Positions in the plan, both included. */
export interface Run {
  first: number;
  last: number;
  /** It is a task that was named by one of its steps. */
  byPart?: boolean;
}

/** Makes a function that finds what a reference covers: a task, a range, or all the tasks of a parent. */
export function locator(drafts: Draft[], name: string): (reference: Reference, from?: Draft) => Run | undefined {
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
  let aliases: Map<string, Run> | undefined;
  const named = (id: string) => {
    if (runs.has(id)) return runs.get(id);
    aliases ??= aliasesOf(drafts);
    return aliases.get(id);
  };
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
    const hyphenated = runOf(`${on}-${through}`, from);
    if (hyphenated || !start || !end) return hyphenated;
    return { ...start, first: Math.min(start.first, end.first), last: Math.max(start.last, end.last) };
  };
}

/** What else may name some tasks: `4` for `T004`, a parent's id, a part's id, or a record's title. */
function aliasesOf(drafts: Draft[]): Map<string, Run> {
  const aliases = new Map<string, Run>();
  const parts = new Map<string, Run>();
  drafts.forEach((draft, last) => {
    const { id, parents, names = [], scope = "" } = draft;
    const short = id.replace(/^[a-z]*-?0*(?=\d)/i, "");
    for (const other of [short, ...parents.map((parent) => parent.id), ...names.map((each) => scope + each)]) {
      const alias = other?.toLowerCase();
      if (alias) aliases.set(alias, { first: aliases.get(alias)?.first ?? last, last });
    }
    for (const part of partIds(draft).map((each) => (scope + each).toLowerCase())) {
      if (!parts.has(part)) parts.set(part, { first: last, last, byPart: true });
    }
  });
  return new Map([...parts, ...aliases]);
}
