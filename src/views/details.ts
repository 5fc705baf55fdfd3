// A run's view with all its evidence, from which the reports and the dashboard's sheets are made.
import { type Gate, LANDING } from "../core/recipes.ts";
import type { Report, Review } from "../core/results.ts";
import type { Decision, Finding, RunState, TaskState, Verdicts } from "../core/state.ts";
import { fullReports, partsOf } from "../core/tasks.ts";
import type { Edge } from "../plan/plan.ts";
import type { CheckResult, Role } from "../vocabulary.ts";
import type { History, Moment } from "./history.ts";
import { agentTimeOf, type Spend, spendOf, type TurnView, turnsOf } from "./turns.ts";
import { nameOfAgent, type RunView, type TaskView } from "./view.ts";

/** All that a report can say of a run. */
export interface RunDetails extends RunView {
  tasks: TaskDetails[];
  turns: TurnView[];
  usageByRole: Partial<Record<Role, Spend>>;
  decisions: Decision[];
  baseline?: CheckResult;
  /** What the gates of the whole found. */
  whole: { findings: Finding[]; verdicts: Verdicts; history: Moment[] };
}

/** Where tasks land as one change, its gates and reports are shown on the first. */
export interface TaskDetails extends TaskView {
  text: string;
  role: TaskState["role"];
  specialist?: string;
  edges: Edge[];
  /** The files that it changed. */
  files: string[];
  /** The verdicts on its last candidate, in the order of the gates. */
  verdicts: Verdicts;
  findings: Finding[];
  reports: Report[];
  /** Its rejections, failed turns, flaky tests, replaced builders and decisions, in order. */
  history: Moment[];
  /** A specialist's result. */
  review?: Review;
}

/** `folder` is the run's state folder. The journal names each log from there, and the details give its whole path. */
export function runDetails(view: RunView, state: RunState, history: History, folder: string): RunDetails {
  const located = (check?: CheckResult): CheckResult | undefined =>
    check && { ...check, runs: check.runs.map((run) => ({ ...run, log: `${folder}/${run.log}` })) };
  const inOrder = (gates: Gate[], verdicts: Verdicts = {}): Verdicts =>
    Object.fromEntries(
      [...gates.map(({ name }) => name), LANDING].flatMap((name) => {
        const verdict = verdicts[name];
        return verdict ? [[name, { ...verdict, check: located(verdict.check) }]] : [];
      }),
    );
  const turns = turnsOf(history.steps.values()).map((turn) => ({ ...turn, agent: nameOfAgent(state, turn.agent) }));
  const parts = state.tasks.flatMap((task) => partsOf(task).map((part) => ({ task, part })));
  const tasks = view.tasks.flatMap((shown, index): TaskDetails[] => {
    const { task, part } = parts[index] ?? {};
    if (!task || !part) return [];
    const own = shown.with === undefined ? task : undefined;
    return [
      {
        ...shown,
        text: part.text,
        role: task.role,
        specialist: part.fields.specialist?.name,
        edges: task.unit.edges,
        files: [...new Set([...(own?.landedFiles ?? []), ...(own?.work?.files ?? [])])],
        verdicts: inOrder(state.run.recipe.gates, own?.candidate?.verdicts),
        findings: own?.findings ?? [],
        reports: own ? fullReports(own) : [],
        history: own ? history.of(own.id).moments : [],
        review: own?.review,
      },
    ];
  });
  const roles = [...new Set(turns.map((turn) => turn.role))];
  return {
    ...view,
    tasks,
    turns,
    usageByRole: Object.fromEntries(roles.map((role) => [role, spendOf(turns.filter((turn) => turn.role === role))])),
    decisions: state.decisions,
    baseline: located(state.baseline),
    whole: {
      findings: state.final.findings,
      verdicts: inOrder(state.run.recipe.finalGates, state.final.verdicts),
      history: history.of().moments,
    },
  };
}

export interface RoleCost {
  role: Role;
  agents: string[];
  usage: Spend;
  /** Agent time of its ended turns. */
  ms: number;
  /** Its part of the run's cost or, where any cost is unknown, of the agent time. */
  share: number;
}

export interface Costs {
  roles: RoleCost[];
  shareOf: "cost" | "time";
}

export function costsByRole({ turns, usageByRole, usage: total }: RunDetails): Costs {
  const roles = (Object.entries(usageByRole) as [Role, Spend][]).map(([role, usage]) => {
    const own = turns.filter((turn) => turn.role === role);
    const ms = agentTimeOf(own);
    const share = total.cost ? usage.knownCost / total.cost : ms / (agentTimeOf(turns) || 1);
    return { role, agents: [...new Set(own.map((turn) => turn.agent))], usage, ms, share };
  });
  return { roles: roles.sort((one, other) => other.share - one.share), shareOf: total.cost ? "cost" : "time" };
}
