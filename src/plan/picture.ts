import stringWidth from "string-width";
import { waves } from "./graph.ts";
import type { Plan, PlanTask } from "./plan.ts";

const COLUMNS = 80;

/** The safe order as a picture: a line for each task, in waves, or a Mermaid flowchart. */
export function drawOrder(plan: Plan, format: "terminal" | "mermaid"): string {
  return (format === "mermaid" ? flowchart(plan.tasks) : rows(plan.tasks)).join("\n");
}

/** A bracket joins the tasks of one wave, and an arrow points from what a task waits for. */
function rows(tasks: PlanTask[]): string[] {
  const idWidth = Math.min(16, Math.max(...tasks.map((task) => stringWidth(task.id))));
  const row = (task: PlanTask, at: number, wave: PlanTask[]) => {
    const id = clip(task.id, idWidth);
    const after = task.edges.length ? `  ← ${clip(task.edges.map((edge) => edge.on).join(", "), 20)}` : "";
    const tail = noteOn(task) + after;
    const title = clip(task.title, COLUMNS - idWidth - 4 - stringWidth(tail));
    return `${bracketAt(at, wave.length)} ${id}${" ".repeat(idWidth - stringWidth(id))}  ${title}${tail}`;
  };
  return waves(tasks).map((wave) => wave.map(row).join("\n"));
}

function bracketAt(at: number, count: number): string {
  if (count === 1) return "─";
  if (at === 0) return "┌";
  return at === count - 1 ? "└" : "├";
}

function flowchart(tasks: PlanTask[]): string[] {
  const nodes = new Map(tasks.map((task, at) => [task.id, `t${at + 1}`]));
  const label = (task: PlanTask) =>
    (clip(`${task.id}: ${task.title}`, 48) + noteOn(task)).replace(
      /[^\p{L}\p{N} .,:/_…-]/gu,
      (char) => `#${char.codePointAt(0)};`,
    );
  return [
    "flowchart TD",
    ...tasks.map((task) => `  ${nodes.get(task.id)}["${label(task)}"]`),
    ...tasks.flatMap(({ id, edges }) =>
      edges.map(({ on, reason }) => `  ${nodes.get(on)} ${reason === "order" ? "-.->" : "-->"} ${nodes.get(id)}`),
    ),
  ];
}

function noteOn({ done, optional, kind }: PlanTask): string {
  if (done) return " (done)";
  if (optional) return " (optional)";
  return kind === "build" ? "" : ` (${kind.replace("-", " ")})`;
}

/** At most `columns` wide, and with no control characters but joiners: a title is text, even in a terminal. */
function clip(text: string, columns: number): string {
  const plain = text.slice(0, 4 * columns).replace(/(?! [!-~]|\u200c|\u200d)[\p{Cc}\p{Cf}\s]+/gu, " ");
  if (stringWidth(plain) <= columns) return plain;
  let used = 1;
  const kept = [...plain].filter((char) => {
    used += stringWidth(char);
    return used <= columns;
  });
  return `${kept.join("")}…`;
}
