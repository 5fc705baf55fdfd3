// What has happened to each task. This is the one reading of a journal that the terminal, the page and the reports show.
import type { GateJudged, Outcome, Revised, RunEvent } from "../core/events.ts";
import { FINAL } from "../core/requests.ts";
import type { Decision, FailedTurn, Finding, Verdict } from "../core/state.ts";
import { type Step, tasksOf } from "../core/steps.ts";
import type { CheckResult, Role } from "../vocabulary.ts";

/** A rejection, failure or decision that the reports list. `step` is the step that led to it. */
export type Moment = { at: number; step?: number } & MomentKind;

type MomentKind =
  /** `round` counts the fix rounds before it, and `findings` are those that blocked. */
  | { kind: "rejected"; gate: string; round: number; verdict: Verdict; findings: Finding[] }
  | ({ kind: "failed-turn"; role: Role } & FailedTurn)
  | { kind: "flaky"; test: string }
  | { kind: "replaced"; instructions: string }
  | ({ kind: "decided" } & Omit<Decision, "task">)
  | { kind: "requested"; request: "approve" | "retry" | "skip" };

export interface StepRecord {
  id: number;
  step: Step;
  /** The ids that its tasks have now. An edit of the plan may have changed them since the step ran. */
  tasks: string[];
  startedAt: number;
  endedAt?: number;
  /** Its start and end on `History.clock`. */
  from: number;
  to?: number;
  /** How many steps had ended when it started. */
  endedBefore: number;
  /** Whether its task had been waiting for the person's decision. */
  afterWait: boolean;
  /** The machine that took it, where that is another. */
  worker?: string;
  outcome?: Outcome;
  /** What its gate made of the outcome. */
  verdict?: Verdict;
}

export interface TaskHistory {
  steps: StepRecord[];
  moments: Moment[];
  /** Every fix round, also those before a retry. */
  rounds: number;
  /** Changes whenever the task turns to the person, and whenever they decide something about it. */
  questionId: number;
}

/** Only the engine writes these, so only they show that it was running. */
const ENGINE_EVENTS: RunEvent["type"][] = ["step-started", "step-ended", "halted", "woke", "resumed"];

export function historyOf(events: readonly RunEvent[]): History {
  const history = new History();
  for (const event of events) history.add(event);
  return history;
}

export class History {
  /** In the order in which they started. */
  readonly steps = new Map<number, StepRecord>();
  /** In the order in which they ended. */
  readonly ended: StepRecord[] = [];
  readonly notices: (RunEvent & { type: "notice" })[] = [];
  startedAt = 0;
  /** Milliseconds for which the run has been driven. It stands still while the run is stopped, dead or asleep. */
  clock = 0;
  #tickedAt = 0;
  #driven = true;
  #events = 0;
  #tasks = new Map<string | undefined, TaskHistory>();
  /** The tasks that the person has decided about, and that have not started a step since. */
  readonly #released = new Set<string>();

  /** Without a task, the history of the run as a whole. */
  of(task?: string): TaskHistory {
    const own = this.#tasks.get(task) ?? { steps: [], moments: [], rounds: 0, questionId: 0 };
    this.#tasks.set(task, own);
    return own;
  }

  /** What the clock of a live run shows at this time. */
  clockAt(now: number): number {
    return this.clock + Math.max(0, now - this.#tickedAt);
  }

  /** Takes the run's next event. */
  add(event: RunEvent): void {
    this.#events++;
    this.#tick(event);
    const { at } = event;
    // The events that judge a step come straight after its end, so the last step to end is the one they are about.
    const step = this.ended.at(-1)?.id;
    switch (event.type) {
      case "notice":
        this.notices.push(event);
        break;
      case "step-started":
        this.#start(event);
        break;
      case "step-assigned":
        Object.assign(this.steps.get(event.id) ?? {}, { worker: event.worker });
        break;
      case "step-ended":
        this.#end(event);
        break;
      case "gate-judged":
        this.#judge(event);
        break;
      case "task-landed":
        for (const { check } of Object.values(event.verdicts ?? {})) this.#noteFlaky(event.task, at, check);
        break;
      case "round-ended":
        this.of(event.task).rounds++;
        break;
      case "builder-replaced":
        this.of(event.task).moments.push({ kind: "replaced", at, step, instructions: event.instructions });
        break;
      case "question-asked":
      case "question-escalated":
      case "task-blocked":
        if (!("to" in event) || event.to === "person") this.of(event.task).questionId = this.#events;
        break;
      case "question-settled":
        this.#decide(event.decision.task, at, event.decision);
        break;
      case "point-closed":
        if (event.decision) this.#decide(undefined, at, event.decision);
        break;
      case "approve":
      case "retry":
      case "skip":
        this.#request(event);
        break;
      case "tasks-joined":
        this.#rename((id) => (event.joined.includes(id) ? event.task : id));
        break;
      case "revised":
        this.#revise(event);
        break;
    }
  }

  #tick(event: RunEvent): void {
    if (event.type === "started") this.startedAt = this.#tickedAt = event.at;
    if (event.type === "stopped") this.#driven = false;
    if (!ENGINE_EVENTS.includes(event.type)) return;
    const ranUntil =
      event.type === "resumed" ? (event.diedAt ?? 0) : event.at - (event.type === "woke" ? event.slept : 0);
    if (this.#driven) this.clock += Math.max(0, ranUntil - this.#tickedAt);
    this.#tickedAt = event.at;
    if (event.type === "resumed") this.#driven = true;
    // A step that was running when the engine died ends at that moment, not when the next engine records its result.
    if (event.type === "resumed") for (const record of this.steps.values()) record.to ??= this.clock;
  }

  #start({ id, step, at }: RunEvent & { type: "step-started" }): void {
    const tasks = tasksOf(step);
    const afterWait = tasks.some((task) => this.#released.delete(task));
    const record = { id, step, tasks, startedAt: at, from: this.clock, endedBefore: this.ended.length, afterWait };
    this.steps.set(id, record);
    for (const task of tasks.length > 0 ? tasks : [undefined]) this.of(task).steps.push(record);
  }

  #end({ id, outcome, at }: RunEvent & { type: "step-ended" }): void {
    const record = this.steps.get(id);
    if (!record) return;
    this.ended.push(Object.assign(record, { endedAt: at, to: record.to ?? this.clock, outcome }));
    const { step, tasks } = record;
    if (outcome.kind === "check") this.#noteFlaky(tasks[0], at, outcome.check);
    if (step.kind === "turn" && outcome.kind === "turn" && outcome.result.kind === "failure") {
      const { reason, partial } = outcome.result;
      this.of(tasks[0]).moments.push({ kind: "failed-turn", at, step: id, role: step.role, reason, partial });
    }
  }

  #judge({ task, gate, verdict, review, at }: GateJudged & RunEvent): void {
    const record = this.ended.at(-1);
    if (record && "gate" in record.step && record.step.gate === gate) record.verdict = verdict;
    this.#noteFlaky(task, at, verdict.check);
    if (verdict.passed) return;
    const own = this.of(task);
    const findings = review?.findings.filter(({ state }) => state === "open") ?? [];
    own.moments.push({ kind: "rejected", at, step: record?.id, gate, round: own.rounds, verdict, findings });
  }

  #noteFlaky(task: string | undefined, at: number, check?: CheckResult): void {
    const { moments } = this.of(task);
    for (const test of check?.flaky ?? []) {
      const known = moments.some((moment) => moment.kind === "flaky" && moment.test === test);
      if (!known) moments.push({ kind: "flaky", at, step: this.ended.at(-1)?.id, test });
    }
  }

  #decide(task: string | undefined, at: number, { question, answer, by }: Decision): void {
    this.of(task).moments.push({ kind: "decided", at, question, answer, by });
    if (by === "person") this.#release(task);
  }

  #request({ type, task, at }: RunEvent & { type: "approve" | "retry" | "skip" }): void {
    const subject = task === FINAL && !this.#tasks.has(task) ? undefined : task;
    this.of(subject).moments.push({ kind: "requested", at, request: type });
    this.#release(subject);
  }

  #release(task?: string): void {
    const own = this.of(task);
    own.questionId = this.#events;
    // A message to an agent that is at work ends no wait.
    if (task !== undefined && own.steps.at(-1)?.outcome) this.#released.add(task);
  }

  #revise({ tasks }: Revised): void {
    const ids = new Map(tasks.map(({ was, unit }) => [was, unit.id]));
    this.#rename((id) => ids.get(id));
    for (const { unit, was, changed } of tasks) {
      if (changed || was !== unit.id) this.of(unit.id).questionId = this.#events;
    }
  }

  /** Tasks that get one id share one history. A task that gets none is forgotten, though its steps still count. */
  #rename(idOf: (id: string) => string | undefined): void {
    const before = this.#tasks;
    this.#tasks = new Map([[undefined, this.of()]]);
    for (const [was, { steps, moments, rounds, questionId }] of before) {
      const id = was === undefined ? undefined : idOf(was);
      if (id === undefined) continue;
      const own = this.of(id);
      own.steps = [...new Set([...own.steps, ...steps])].sort((one, other) => one.id - other.id);
      own.moments = [...own.moments, ...moments].sort((one, other) => one.at - other.at);
      own.rounds += rounds;
      own.questionId = Math.max(own.questionId, questionId);
    }
    for (const record of this.steps.values()) record.tasks = record.tasks.flatMap((id) => idOf(id) ?? []);
  }
}
