// Plans whose tasks are JSON or YAML records.
import type { Document } from "../markdown/document.ts";
import { isProse, type Line, narrow, splitLines, textOf } from "../markdown/lines.ts";
import { stateOf } from "../markdown/status.ts";
import { isSubTask, numberedOf, ticksOf } from "../markdown/syntax.ts";
import { type Dependency, type Draft, type Edit, type Outline, planError, refuseTooMany } from "../outline.ts";
import { get, parseYaml, type Source, type Tree } from "./tree.ts";

const STATE = ["passes", "completed", "done", "status"];
/** Keys that change as work goes on, and say nothing about the work. */
const BOOKKEEPING = new Set([...STATE, "updatedat"]);
/** Keys of a Backlog.md task, beside `id`, `title` and `status`, that other front matter seldom has. */
const BACKLOG_KEYS = ["assignee", "labels", "createddate", "dependencies"];

/** Ralph's `prd.json`, Task Master's `tasks.json`, and ralphy's YAML or JSON. */
export function readRecords(source: Source, root: Tree, currentTag?: string): Outline {
  const stories = get(root, "userstories", "stories");
  const list = stories ?? get(root, "tasks") ?? root;
  if (!list.items) return readTags(source, root, currentTag);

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
export function readCursor(document: Document, source: Source): Outline | undefined {
  const matter = frontMatter(document, source, ["todos"]);
  const todos = get(matter?.root, "todos");
  if (!matter || !todos?.items?.length) return undefined;
  return {
    dialect: "cursor",
    title: get(matter.root, "name")?.scalar ?? document.title,
    context: `${describe(matter.root, todos)}\n\n${textOf(matter.body)}`.trim(),
    drafts: draftsOf(source, todos.items, "completed"),
  };
}

/** Backlog.md: the file is one task, and its boxes are criteria. Its dependencies are other files, so they give no order. */
export function readBacklogTask(document: Document, source: Source): Outline | undefined {
  const matter = frontMatter(document, source, ["id", "title", "status"]);
  if (!matter || !get(matter.root, ...BACKLOG_KEYS)) return undefined;
  const record = readRecord(source, matter.root, 0, "Done");
  const text = `${record.text}\n\n${textOf(matter.body)}`;
  const draft = { ...record, text, ticks: [...record.ticks, ...ticksOf(document.boxes)], dependsOn: [] };
  return { dialect: "backlog", title: record.title, context: "", drafts: [draft] };
}

/** The front matter that has all of the keys, and the rest of the document. */
function frontMatter(document: Document, source: Source, keys: string[]): { root: Tree; body: Line[] } | undefined {
  const has = (lines: Line[], key: string) => lines.some((line) => line.text.toLowerCase().startsWith(`${key}:`));
  const block = document.frontMatter.find((lines) => keys.every((key) => has(lines, key)));
  const [first, last] = [block?.[0], block?.at(-1)];
  if (!first || !last) return undefined;
  const [root] = parseYaml(source, first.start, last.start + last.raw.length);
  const missing = keys.find((key) => !get(root, key));
  if (!root || missing) {
    throw planError(source.name, first.number, `broken YAML: "${missing}" is not a key.\nWrite it with a plain colon.`);
  }
  return { root, body: document.lines.filter(({ number }) => number < first.number - 1 || number > last.number + 1) };
}

/**
 * Task Master's tags are separate lists, each numbered from 1. Ids outside `master` start with their tag. The current
 * tag is the plan, else the first with work left, and the tasks of the others are optional.
 */
function readTags(source: Source, root: Tree, currentTag: string | undefined): Outline {
  const tags = (root.entries ?? []).flatMap(({ key: tag, value: tree }) => {
    const list = get(tree, "tasks");
    const drafts = draftsOf(source, list?.items ?? [], "done");
    return drafts.length ? [{ tag, about: describe(tree, list), drafts }] : [];
  });
  const others = root.entries?.filter(({ value }) => !get(value, "tasks")?.items?.length);
  const context = describe({ ...root, entries: others });
  const named = root.entries?.some(({ key }) => key === currentTag);
  const [only] = tags;
  if (only && tags.length === 1 && (!named || only.tag === currentTag)) {
    return { dialect: "task-master", title: "", context: `${context}\n${only.about}`.trim(), drafts: only.drafts };
  }

  const current = tags.find(({ tag, drafts }) =>
    named ? tag === currentTag : drafts.some((draft) => !draft.done && !draft.optional),
  );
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
  const status = get(record, ...STATE)?.scalar ?? "";
  const state = stateOf(status);
  if (!state) throw planError(source.name, line, `"${status}" says neither done nor open.\nWrite "done" or "pending".`);
  const text = describe(record);
  const group = get(record, "parallelgroup")?.scalar;
  const id = narrow(ownId || (inTitle?.id ?? String(index + 1)));
  const subtasks = get(record, "subtasks")?.items ?? [];
  return {
    form: "record",
    id,
    title: inTitle ? title.slice(-inTitle.rest.length) : title,
    names: [narrow(title), narrow(get(record, "name")?.scalar ?? "")].filter(Boolean),
    text,
    line,
    prose: splitLines(text).filter(isProse),
    parents: [],
    done: state === "done",
    ticks: [record, ...subtasks].flatMap((each) => statusTicks(source, each, doneWord)),
    optional: state === "dropped",
    parallel: group === "0" ? undefined : group,
    dependsOn: dependenciesOf(source, record),
    subtasksNeed: outsideNeeds(source, id, subtasks),
  };
}

function dependenciesOf(source: Source, record: Tree): Dependency[] | undefined {
  const listed = get(record, "dependencies", "dependson", "blockedby");
  return (listed?.scalar ? [listed] : listed?.items)?.map(({ scalar = "", start }) => ({
    on: narrow(scalar),
    line: source.lineAt(start),
    words: `depends on ${scalar}`,
  }));
}

/** A subtask names another task's subtask as `3.2`. A bare id is its sibling where it has one, and else may be a task. */
function outsideNeeds(source: Source, id: string, subtasks: Tree[]): Dependency[] {
  const siblings = new Set(subtasks.map((subtask) => get(subtask, "id")?.scalar));
  return subtasks
    .flatMap((subtask) => dependenciesOf(source, subtask) ?? [])
    .filter(({ on }) => !siblings.has(on) && !isSubTask(on, id))
    .map((need) => ({ ...need, loose: !/^\d+\.\d+$/.test(need.on) }));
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

function statusTicks({ text }: Source, record: Tree, doneWord: string): Edit[] {
  const state = get(record, ...STATE);
  if (!state?.scalar || (stateOf(state.scalar) ?? "open") !== "open") return [];
  const quote = /["']/.test(text.charAt(state.start)) ? 1 : 0;
  const word = state === get(record, "status") ? doneWord : "true";
  return [{ start: state.start + quote, end: state.end - quote, text: word }];
}
