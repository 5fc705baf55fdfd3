import { type Advice, advise } from "../plan/advice.ts";
import { drawOrder } from "../plan/picture.ts";
import type { Excerpt, Plan, PlanTask } from "../plan/plan.ts";
import { oneLine } from "../text.ts";
import { counted } from "./format.ts";

export interface PlanView
  extends Pick<Plan, "dialect" | "title" | "context" | "passedOver" | "mayBeDone" | "unmarked"> {
  tasks: (PlanTask & { dependsOn: string[] })[];
  advice: Advice;
  /** The order as a picture. */
  draw(format: "terminal" | "mermaid"): string;
}

const LINES_SHOWN = 10;
const VERDICTS: Record<Advice["verdict"], string> = {
  delegate: "run it",
  serial: "run it serially",
  "by-hand": "do it by hand",
  "settle-first": "settle the open points first",
};

export function planView(plan: Plan): PlanView {
  const { dialect, title, context, passedOver, mayBeDone, unmarked } = plan;
  const tasks = plan.tasks.map((task) => ({ ...task, dependsOn: task.edges.map((edge) => edge.on) }));
  return {
    dialect,
    title,
    context,
    tasks,
    passedOver,
    mayBeDone,
    unmarked,
    advice: advise(plan),
    draw: (format) => drawOrder(plan, format),
  };
}

export function describePlan(view: PlanView): string {
  const { title, dialect, tasks, unmarked, advice, draw } = view;
  const unticked = `Taken as open, with no box or status to tick: ${oneLine(unmarked.join(", "), 60)}\n`;
  const { criticalPath: path, agentCalls, verdict, reasons } = advice;
  const done = tasks.filter((task) => task.done).length;
  const shown = path.length > 16 ? [...path.slice(0, 8), "…", ...path.slice(-7)] : path;
  return [
    `${oneLine(title || "Plan", 100)}: ${counted(tasks.length, "task")}${done > 0 ? `, ${done} done` : ""} (${dialect})`,
    "",
    draw("terminal").trimEnd(),
    "",
    ...readingNotices(view).map((text) => `${text}\n`),
    ...(unmarked.length > 0 ? [unticked] : []),
    ...(path.length > 0 ? [`Critical path: ${shown.join(" → ")} (${counted(path.length, "step")})`] : []),
    `Agent calls: at least ${agentCalls}${advice.suggestBatch ? `, or ${advice.batchedCalls} with --batch` : ""}`,
    `Advice: ${VERDICTS[verdict]}.`,
    ...reasons.map((reason) => `  ${reason}`),
  ].join("\n");
}

/** Where the plan may have been misread. */
export function readingNotices({ passedOver, mayBeDone }: Pick<Plan, "passedOver" | "mayBeDone">): string[] {
  return [
    ...notice("Not taken as tasks, so no agent is asked to do them:", passedOver),
    ...notice("Some open tasks may be done already. Tick those, or they are built again:", mayBeDone),
  ];
}

function notice(heading: string, lines: Excerpt[]): string[] {
  if (lines.length === 0) return [];
  const shown = lines.slice(0, LINES_SHOWN).map(({ line, text }) => `  line ${line}: ${oneLine(text, 70)}`);
  const others = lines.slice(LINES_SHOWN).map(({ line }) => line);
  if (others.length > 0) shown.push(`  and at ${oneLine(others.join(", "), 200)}`);
  return [[heading, ...shown].join("\n")];
}
