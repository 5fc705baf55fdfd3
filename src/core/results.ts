import type { Unit } from "../plan/plan.ts";
import type { Answers, Refusal } from "../vocabulary.ts";

/** A turn's result, as the engine read it from the agent's last message. */
export type TurnResult =
  | { kind: "report"; report: Report }
  /** Its evidence has been checked against the files. */
  | { kind: "review"; review: Review; morePartsFollow?: boolean }
  /** A delegate's final text, a planner's plan, or the coordinator's answer. */
  | { kind: "reply"; text: string }
  | { kind: "escalation"; reason: string }
  | {
      kind: "order";
      order: Pick<Unit, "id" | "files" | "edges">[];
      contradictions?: { text: string; tasks: string[] }[];
    }
  /** It crashed, stalled, or ended with an `unreadable` reply. `canAsk` says that its session is worth asking again. */
  | { kind: "failure"; reason: string; partial: string; canAsk: boolean; unreadable?: boolean }
  | { kind: "refusal"; cause: Refusal | "cannot-start"; message: string; resetsAt?: number }
  /** The engine stopped it through no fault of its own. */
  | { kind: "interruption"; partial: string };

export interface Report extends Partial<Answers> {
  status: "done" | "already_done" | "question" | "needs" | "conflict" | "blocked";
  summary: string;
  question?: string;
  needs: string[];
  changedFiles: { path: string; change: string }[];
  planMapping: { item: string; status: string; reason?: string }[];
  testsRun: { command: string; result: string }[];
  deviations: string[];
  judgmentCalls: string[];
  openIssues: string[];
  notesForLaterTasks: string[];
}

export interface Review {
  verdict: "pass" | "fail";
  summary?: string;
  findings: Remark[];
  /** The open findings that it holds to be settled. A pass closes them all. */
  closed?: string[];
  evidence: Evidence[];
  /** A specialist's findings that cite no real file and line. */
  unproven?: Remark[];
}

/** A finding as a reviewer states it. */
export interface Remark {
  /** Set when a re-review repeats an open finding. */
  id?: string;
  severity: "critical" | "important" | "minor";
  file?: string;
  line?: number;
  message: string;
}

export interface Evidence {
  file: string;
  line?: number;
  note: string;
}
