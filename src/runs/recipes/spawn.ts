import { z } from "zod";
import { parseJson } from "../../config/load.ts";
import { RECIPES } from "../../core/recipes.ts";
import type { TaskSeed } from "../../core/state.ts";
import { standaloneUnit } from "../../core/tasks.ts";
import { DeputantError } from "../../errors.ts";
import { digestOf, isWithin } from "../../files.ts";
import { distinctEdges, sharedFileEdges } from "../../plan/graph.ts";
import { oneLine } from "../../text.ts";
import type { RunOptions } from "../options.ts";
import { repositoryOf } from "../project.ts";
import type { Run } from "../run.ts";
import { dirtyNotice, importBase } from "../start/base.ts";
import { readInput } from "../start/read-input.ts";
import { openSpecialists } from "../start/specialists.ts";
import { prepareStart, start } from "../start/start.ts";

type SpawnTask = SpawnJob["tasks"][number];

/** Takes the tasks, or the path of a JSON file that holds them. */
export async function spawn(job: SpawnJob | { path: string }, options: RunOptions = {}): Promise<Run> {
  const input = "path" in job ? job : { text: JSON.stringify(job), name: "spawn" };
  const { text, name } = await readInput(input, "task list", options);
  const parsed = spawnSchema.safeParse(parseJson(text, name));
  if (!parsed.success) throw badTasks(name, parsed.error.issues.slice(0, 20).map(explain));

  const context = await prepareStart(RECIPES.spawn, options);
  const { root } = repositoryOf(context.project);
  const wanted = parsed.data.tasks.map((task, index) => withPathsFrom(root, { ...task, id: String(index + 1) }, name));
  const { store, where, leftBehind } = await importBase(context);
  const specialists = openSpecialists(store, where.base, leftBehind);
  const writers = wanted.filter((task) => !task.readOnly);
  const edges = sharedFileEdges(writers);

  const tasks: TaskSeed[] = [];
  for (const { id, description, prompt, allowedPaths, files, readOnly, specialist } of wanted) {
    const fields = {
      ...(allowedPaths && !readOnly && { allowedPaths }),
      ...(specialist && (await specialists.fieldsOf(specialist, `${name}: task ${id}`))),
    };
    const part = { id, title: oneLine(description, 72), text: prompt, files, fields };
    const unit = standaloneUnit({ ...part, edges: distinctEdges(edges.get(id) ?? []) });
    tasks.push({ unit, role: readOnly ? "reviewer" : "builder" });
  }
  return start(context, {
    run: { ...where, title: oneLine(wanted.map((task) => task.description).join("; "), 72) },
    source: { context: "", digest: digestOf(text), documents: [] },
    tasks,
    branch: writers[0]?.description,
    notices: dirtyNotice(leftBehind, context),
  });
}

/** The allowed paths as the repository names them. They are also the files that the task claims. */
function withPathsFrom<Task extends SpawnTask & { id: string }>(
  root: string,
  task: Task,
  name: string,
): Task & { files: string[] } {
  const refuse = (problem: string): Error => badTasks(name, [`task ${task.id}: "allowedPaths" ${problem}`]);
  if (task.allowedPaths?.length === 0 && !task.readOnly) {
    throw refuse('is empty. List what the task may change, leave it out to allow all, or set "readOnly"');
  }
  const allowedPaths = task.allowedPaths?.map((given) => {
    const [, not = "", glob = ""] = /^(!?)(.*)$/s.exec(given.trim()) ?? [];
    const inside = isWithin(glob, root) ? glob.slice(root.length + 1) || "." : glob;
    if (!/^[/~]/.test(inside) && !inside.split("/").includes("..")) return not + inside;
    throw refuse(`has ${given}, which is outside the repository. Give paths from its root, such as src/**`);
  });
  return { ...task, allowedPaths, files: allowedPaths?.filter((glob) => !glob.startsWith("!")) ?? [] };
}

function explain(issue: z.core.$ZodIssue): string {
  const [list, index, field] = issue.path;
  const fields = Object.keys(list ? spawnSchema.shape.tasks.element.shape : spawnSchema.shape).join(", ");
  const problem =
    issue.code === "unrecognized_keys" ? `has no field "${issue.keys.join('", "')}". Fields: ${fields}` : issue.message;
  if (typeof index !== "number") return list ? `"tasks" ${problem}` : `it ${problem}`;
  return `task ${index + 1}${field ? `: "${String(field)}"` : ""} ${problem}`;
}

function badTasks(name: string, problems: string[]): DeputantError {
  return new DeputantError("bad-tasks", problems.map((problem) => `${name}: ${problem}.`).join("\n"));
}

const MAX_TASKS = 50;

const text = z.string("must be text").regex(/\S/, "must not be empty");

const task = z.strictObject(
  {
    description: text.describe("A short label."),
    prompt: text.describe("All that the agent needs to know."),
    allowedPaths: z
      .array(text, "must be a list of globs")
      .optional()
      .describe("Globs from the repository's root. The task may change nothing else."),
    readOnly: z.boolean("must be true or false").optional().describe("It only reads, and cites evidence."),
    specialist: text.optional().describe("A specialist's name, such as security."),
  },
  "must be an object",
);

/** The arguments of `spawn`, which are also those of the `SpawnSubTask` tool and the content of a spawn file. */
export const spawnSchema = z.strictObject(
  {
    tasks: z
      .array(task, "must be a list of tasks")
      .min(1, "must hold a task")
      .max(MAX_TASKS, `may hold at most ${MAX_TASKS} tasks; write a plan for more`),
  },
  'must be an object such as {"tasks": [{"description": "…", "prompt": "…"}]}',
);

export type SpawnJob = z.infer<typeof spawnSchema>;
