import { type Advice, advise } from "../plan/advice.ts";
import { drawOrder } from "../plan/picture.ts";
import type { Plan, PlanTask } from "../plan/plan.ts";
import { oneLine } from "../text.ts";
import { counted } from "./format.ts";

export interface PlanView {
  dialect: string;
  title: string;
  context: string;
  tasks: (PlanTask & { dependsOn: string[] })[];
  /** Lines that look like tasks, and were not taken as tasks. */
  passedOver: Plan["passedOver"];
  advice: Advice;
  /** The order as a picture. */
  draw(format: "terminal" | "mermaid"): string;
}

const LINES_SHOWN = 10;
const VERDICTS: Record<Advice["verdict"], string> = {
  delegate: "delegate it",
  serial: "run it serially",
  "by-hand": "do it by hand",
  "settle-first": "settle the open points first",
};

export function planView(plan: Plan): PlanView {
  const { dialect, title, context, passedOver } = plan;
  const tasks = plan.tasks.map((task) => ({ ...task, dependsOn: task.edges.map((edge) => edge.on) }));
  return {
    dialect,
    title,
    context,
    tasks,
    passedOver,
    advice: advise(plan),
    draw: (format) => drawOrder(plan, format),
  };
}

export function describePlan({ title, dialect, tasks, passedOver, advice, draw }: PlanView): string {
  const { criticalPath: path, agentCalls, verdict, reasons } = advice;
  const done = tasks.filter((task) => task.done).length;
  const shown = path.length > 16 ? [...path.slice(0, 8), "…", ...path.slice(-7)] : path;
  return [
    `${oneLine(title || "Plan", 100)}: ${counted(tasks.length, "task")}${done > 0 ? `, ${done} done` : ""} (${dialect})`,
    "",
    draw("terminal").trimEnd(),
    "",
    ...describePassedOver({ passedOver }).map((text) => `${text}\n`),
    ...(path.length > 0 ? [`Critical path: ${shown.join(" → ")} (${counted(path.length, "step")})`] : []),
    `Agent calls: at least ${agentCalls}${advice.suggestBatch ? `, or ${advice.batchedCalls} with --batch` : ""}`,
    `Advice: ${VERDICTS[verdict]}.`,
    ...reasons.map((reason) => `  ${reason}`),
  ].join("\n");
}

/** One notice, or none where nothing was passed over. */
export function describePassedOver({ passedOver }: Pick<Plan, "passedOver">): string[] {
  if (passedOver.length === 0) return [];
  const shown = passedOver.slice(0, LINES_SHOWN).map(({ line, text }) => `  line ${line}: ${oneLine(text, 70)}`);
  const others = passedOver.slice(LINES_SHOWN).map(({ line }) => line);
  if (others.length > 0) shown.push(`  and at ${oneLine(others.join(", "), 200)}`);
  return [["Not taken as tasks, so no agent is asked to do them:", ...shown].join("\n")];
}
