import { DeputantError } from "../errors.ts";
import { readOutline } from "./dialects/detect.ts";
import { safeOrder } from "./order.ts";
import { planError } from "./outline.ts";
import type { Edge, Plan } from "./plan.ts";
import { readFields } from "./task/fields.ts";
import { listedFiles } from "./task/files.ts";
import { findLabels, valuesOf } from "./task/labels.ts";

export const MAX_PLAN_BYTES = 5 * 1024 * 1024;

export function readPlan(text: string, name: string): Plan {
  const { dialect, title, context, drafts } = readOutline(text, name);
  if (!drafts.length) throw new DeputantError("no-tasks", `${name}:1: no tasks found. Use \`deputant implement\`.`);
  const ids = new Set<string>();
  for (const { id, line } of drafts) {
    if (ids.has(id)) throw planError(name, line, `task ${id} appears twice.`);
    ids.add(id);
  }
  const read = drafts.map((draft) => {
    const labels = findLabels(draft.prose);
    const stated = labels.find((field) => field.label === "depends on");
    const words = stated ? valuesOf(stated).join(", ") : "";
    const edges = (words.match(/\d+(?:\.\d+)*[a-z]?/g) ?? []).map((on): Edge => {
      if (ids.has(on)) return { on, reason: "stated", detail: words };
      throw planError(name, stated?.line ?? 1, `task ${draft.id} depends on task ${on}, which does not exist.`);
    });
    return { ...draft, edges, complete: Boolean(stated), files: listedFiles(labels), fields: readFields(labels, name) };
  });
  const edges = safeOrder(read, name);
  const tasks = read.map(({ id, title, text, line, done, files, fields }) => {
    return {
      id,
      title,
      text,
      line,
      done,
      files,
      fields,
      setting: "",
      optional: false,
      kind: "build" as const,
      edges: edges.get(id) ?? [],
    };
  });
  return { dialect, title, context, tasks, companions: [], references: [], openPoints: [] };
}
