// Plans whose tasks are JSON or YAML records.
import type { Document } from "../markdown/document.ts";
import { isProse, narrow, splitLines, textOf } from "../markdown/lines.ts";
import { numberedOf } from "../markdown/syntax.ts";
import { type Draft, type Edit, type Outline, planError, refuseTooMany } from "../outline.ts";
import { get, parseYaml, type Source, sourceOf, type Tree } from "./tree.ts";

const STATE = ["passes", "completed", "done", "status"];
/** Keys that change as work goes on, and say nothing about the work. */
const BOOKKEEPING = new Set([...STATE, "updatedat"]);
const DONE = /^(?:true|yes|done|completed?)$/i;
const SET_ASIDE = /^(?:cancell?ed|deferred|skipped)$/i;

/** Ralph's `prd.json`, Task Master's `tasks.json`, and ralphy's YAML or JSON. */
export function readRecords(source: Source, root: Tree): Outline | undefined {
  const stories = get(root, "userstories", "stories");
  const list = stories ?? get(root, "tasks") ?? root;
  if (!list.items) return readTags(source, root);

  const drafts = draftsOf(source, list.items, "done");
  const title = get(root, "project", "name", "title")?.scalar ?? "";
  const context = list === root ? "" : describe(root, list);
  if (!stories && !list.items.some((item) => get(item, "passes"))) {
    const dialect = list.items.some((item) => get(item, "status")) ? "task-master" : "ralphy";
    return { dialect, title, context, drafts };
  }
  const priorities = list.items.map((item) => Number.parseFloat(get(item, "priority")?.scalar ?? ""));
  if (priorities.every(Number.isFinite)) for (const [at, draft] of drafts.entries()) draft.rank = priorities[at];
  return { dialect: "ralph", title, context, drafts, companions: ["progress.txt"] };
}

/** Cursor: `todos` in the front matter. The body, which has the detail, is every task's context. */
export function readCursor(document: Document, text: string, name: string): Outline | undefined {
  const block = document.frontMatter.find((lines) => lines.some((line) => /^todos:/i.test(line.text)));
  const [first, last] = [block?.[0], block?.at(-1)];
  if (!first || !last) return undefined;
  const source = sourceOf(text, name);
  const [root] = parseYaml(source, first.start, last.start + last.raw.length);
  const todos = get(root, "todos");
  if (!root || !todos) {
    throw planError(name, first.number, 'broken YAML: "todos" is not a key.\nWrite it with a plain colon.');
  }
  if (!todos.items?.length) return undefined;

  const body = document.lines.filter(({ number }) => number < first.number - 1 || number > last.number + 1);
  return {
    dialect: "cursor",
    title: get(root, "name")?.scalar ?? document.title,
    context: `${describe(root, todos)}\n\n${textOf(body)}`.trim(),
    drafts: draftsOf(source, todos.items, "completed"),
  };
}

/**
 * Task Master's tags are separate lists, each numbered from 1. Ids outside `master` start with their tag. The first
 * tag with work left is the plan, and the tasks of the others are optional.
 */
function readTags(source: Source, root: Tree): Outline | undefined {
  const tags = (root.entries ?? []).flatMap(({ key: tag, value: tree }) => {
    const list = get(tree, "tasks");
    return list?.items?.length
      ? [{ tag, about: describe(tree, list), drafts: draftsOf(source, list.items, "done") }]
      : [];
  });
  const others = root.entries?.filter(({ value }) => !get(value, "tasks")?.items?.length);
  const context = describe({ ...root, entries: others });
  if (tags.length < 2) {
    const [only] = tags;
    return (
      only && { dialect: "task-master", title: "", context: `${context}\n${only.about}`.trim(), drafts: only.drafts }
    );
  }

  const current = tags.find(({ drafts }) => drafts.some((draft) => !draft.done && !draft.optional));
  for (const each of tags) {
    const scope = each.tag === "master" ? "" : `${each.tag}:`;
    const parents = [{ title: each.tag, text: `tag: ${each.tag}\n${each.about}`.trim(), ticks: [] }];
    for (const draft of each.drafts) {
      const optional = draft.optional || (each !== current && !draft.done);
      Object.assign(draft, { id: scope + draft.id, scope, parents, optional });
    }
  }
  const drafts = tags.flatMap((each) => each.drafts);
  refuseTooMany(drafts.length, source.name);
  return { dialect: "task-master", title: "", context, drafts };
}

function draftsOf(source: Source, records: Tree[], doneWord: string): Draft[] {
  refuseTooMany(records.length, source.name);
  return records.map((record, index) => readRecord(source, record, index, doneWord));
}

/** A task that is a JSON or YAML record. `doneWord` is what the dialect writes in `status`. */
function readRecord(source: Source, record: Tree, index: number, doneWord: string): Draft {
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
function describe(tree: Tree, without?: Tree): string {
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
