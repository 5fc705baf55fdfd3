import { numberedOf } from "../markdown/ids.ts";
import { isProse, narrow, splitLines } from "../markdown/lines.ts";
import { type Draft, type Edit, planError } from "../outline.ts";
import { get, type Source, type Tree } from "./tree.ts";

const STATE = ["passes", "completed", "done", "status"];
/** Keys that change as work goes on, and say nothing about the work. */
const BOOKKEEPING = new Set([...STATE, "updatedat"]);
const DONE = /^(?:true|yes|done|completed?)$/i;
const SET_ASIDE = /^(?:cancell?ed|deferred|skipped)$/i;

/** A task that is a JSON or YAML record. `doneWord` is what the dialect writes in `status`. */
export function readRecord(source: Source, record: Tree, index: number, doneWord: string): Draft {
  const line = source.lineAt(record.start);
  const heading = (record.scalar ?? get(record, "title", "content", "name", "task", "description")?.scalar)?.trim();
  if (!heading) throw planError(source.name, line, `task ${index + 1} has no title.\nGive it a "title".`);

  const ownId = get(record, "id")?.scalar;
  const [title = ""] = heading.split("\n", 1);
  const numbered = ownId ? undefined : numberedOf(narrow(title.slice(0, 2000)));
  const inTitle = numbered?.rest && numbered.noun !== "phase" ? numbered : undefined;
  const state = get(record, ...STATE)?.scalar ?? "";
  const text = describe(record);
  const group = get(record, "parallelgroup")?.scalar;
  const dependencies = get(record, "dependencies", "dependson", "blockedby");
  return {
    form: "record",
    id: narrow(ownId || (inTitle?.id ?? String(index + 1))),
    title: inTitle ? title.slice(-inTitle.rest.length) : title,
    names: [narrow(title), narrow(get(record, "name")?.scalar ?? "")].filter(Boolean),
    text,
    line,
    prose: splitLines(text).filter(isProse),
    parents: [],
    done: DONE.test(state),
    ticks: [record, ...(get(record, "subtasks")?.items ?? [])].flatMap((each) => ticksOf(source, each, doneWord)),
    optional: SET_ASIDE.test(state),
    parallel: group === "0" ? undefined : group,
    dependsOn: (dependencies?.scalar ? [dependencies] : dependencies?.items)?.map(({ scalar = "", start }) => ({
      on: narrow(scalar),
      line: source.lineAt(start),
      words: `depends on ${scalar}`,
    })),
  };
}

/** The tree as text for an agent to read, with every string word for word. */
export function describe(tree: Tree, without?: Tree): string {
  if (tree.items) return tree.items.map((item) => `- ${describe(item).replaceAll("\n", "\n  ")}`).join("\n");
  if (!tree.entries) return tree.scalar?.trim() ?? "";
  return tree.entries
    .map(({ key, plain, value }) => {
      const text = value === without || BOOKKEEPING.has(plain) ? "" : describe(value);
      return text && `${key}:${value.scalar === undefined || text.includes("\n") ? "\n" : " "}${text}`;
    })
    .filter(Boolean)
    .join("\n");
}

function ticksOf({ text }: Source, record: Tree, doneWord: string): Edit[] {
  const state = get(record, ...STATE);
  if (!state?.scalar || DONE.test(state.scalar) || SET_ASIDE.test(state.scalar)) return [];
  const quote = /["']/.test(text.charAt(state.start)) ? 1 : 0;
  const word = state === get(record, "status") ? doneWord : "true";
  return [{ start: state.start + quote, end: state.end - quote, text: word }];
}
