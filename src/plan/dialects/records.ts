import { describe, readRecord } from "../data/record.ts";
import { get, parseYaml, type Source, sourceOf, type Tree } from "../data/tree.ts";
import type { Document } from "../markdown/document.ts";
import { textOf } from "../markdown/lines.ts";
import { type Draft, type Outline, planError, refuseTooMany } from "../outline.ts";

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
