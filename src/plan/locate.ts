import { type Draft, planError } from "./outline.ts";
import { partIds } from "./task/parts.ts";
import type { Reference } from "./task/references.ts";

const LONGEST_ID = 200;

/** Positions in the plan, both included. */
export interface Run {
  first: number;
  last: number;
  /** It is a task that was named by one of its steps. */
  byPart?: boolean;
}

type OtherNames = Record<"aliases" | "titles" | "parts", Map<string, Run>>;

/** Makes a function that finds what a reference covers: a task, a range, or all the tasks of a parent. */
export function locator(drafts: Draft[], name: string): (reference: Reference, from?: Draft) => Run | undefined {
  const ids = byId(drafts, name);
  const { aliases, titles, parts } = otherNames(drafts);

  const runOf = (written: string, from?: Draft): Run | undefined => {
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
    const start = runOf(on, from);
    if (!through) return start;
    const end = runOf(through, from);
    const hyphenated = runOf(`${on}-${through}`, from);
    if (hyphenated || !start || !end) return hyphenated;
    return { ...start, first: Math.min(start.first, end.first), last: Math.max(start.last, end.last) };
  };
}

function byId(drafts: Draft[], name: string): Map<string, Run> {
  const runs = new Map<string, Run>();
  drafts.forEach(({ id, line }, at) => {
    if (id.length > LONGEST_ID) {
      throw planError(name, line, `this task's id has over ${LONGEST_ID} characters.\nShorten it, or its tag.`);
    }
    const earlier = runs.get(id.toLowerCase());
    const twin = earlier && drafts[earlier.first];
    if (twin) {
      const message = `task ${id} is a duplicate of the id on line ${twin.line}.\nGive each task its own id.`;
      throw planError(name, line, message);
    }
    runs.set(id.toLowerCase(), { first: at, last: at });
  });
  return runs;
}

/** Aliases are `4` for `T004`, and a parent's id. Each name covers from the first task that has it to the last. */
function otherNames(drafts: Draft[]): OtherNames {
  const index = (namesOf: (draft: Draft) => (string | undefined)[], byPart = false) => {
    const runs = new Map<string, Run>();
    drafts.forEach((draft, last) => {
      for (const name of namesOf(draft).map((each) => each?.toLowerCase())) {
        if (name) runs.set(name, { first: runs.get(name)?.first ?? last, last, byPart });
      }
    });
    return runs;
  };
  const scoped = ({ scope = "" }: Draft, names: string[] = []) => names.map((each) => scope + each);
  return {
    aliases: index(({ id, parents }) => [id.replace(/^[a-z]*-?0*(?=\d)/i, ""), ...parents.map((parent) => parent.id)]),
    titles: index((draft) => scoped(draft, draft.names)),
    parts: index((draft) => scoped(draft, partIds(draft)), true),
  };
}
