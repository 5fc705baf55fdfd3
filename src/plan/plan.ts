export interface Plan {
  dialect: string;
  title: string;
  /** Everything in the plan that belongs to no task. Every task is given it. */
  context: string;
  /** In the plan's own order. The edges form no cycle. */
  tasks: PlanTask[];
  /** Neighbouring documents that the dialect relies on, relative to the plan's folder. They may not exist. */
  companions: string[];
  /** Documents that the plan tells its reader to consult, as written: relative, absolute or under `~`. */
  references: string[];
  /** Points that the plan leaves undecided. */
  openPoints: Excerpt[];
  /** Lines that look like tasks, and were not taken as tasks. */
  passedOver: Excerpt[];
  /** Lines that speak of finished work, where the tasks were taken as open. */
  mayBeDone: Excerpt[];
  /** The open tasks that have no box or status. Their progress, if any, is kept elsewhere. */
  unmarked: string[];
}

export interface Excerpt {
  line: number;
  text: string;
}

export interface PlanTask {
  /** The plan's own id, else the position. */
  id: string;
  title: string;
  /** The task's full text, word for word. */
  text: string;
  line: number;
  /** The phase and parents that the task sits under, with what they say; empty at the top level. */
  setting: string;
  done: boolean;
  /** Runs only when asked for. */
  optional: boolean;
  /** `failing-tests` cannot pass a check alone, `verify` changes nothing, and `manual` is for a person. */
  kind: "build" | "failing-tests" | "verify" | "manual";
  /** For `failing-tests`: the tasks that make the tests pass. Without it, the next task that builds. */
  passesWith?: string[];
  /** The files that the task claims. Empty when they are unknown. */
  files: string[];
  /** The safe order. Edges that others imply may be left out. */
  edges: Edge[];
  fields: TaskFields;
}

/** What a task's fields say. They only narrow what the run allows. */
export interface TaskFields {
  allowedPaths?: string[];
  allowedTools?: string[];
  budget?: { text: string; tokens?: number; cost?: number; ms?: number; toolCalls?: number };
  stopWhen?: string;
  verify?: string[];
  agent?: string;
  approval?: boolean;
  /** Filled in when a run starts. `targets` are the systems that it probes, once the person approves. */
  specialist?: { name: string; instructions: string; targets?: string[] };
}

export interface Edge {
  on: string;
  /** `order` is the default for a task that states nothing, and the only kind that the sequencer may lift. */
  reason: "stated" | "file" | "order" | "sequencer" | "needs";
  /** The shared file, or the words that state the dependency. */
  detail?: string;
}

/** Tasks that go through the gates and land as one change. Usually a single task. */
export interface Unit {
  /** The id of its first task. */
  id: string;
  /** Each stage is built by one fresh agent, on top of the stages before it. */
  stages: PlanTask[][];
  /** Empty when the files of any of its tasks are unknown. */
  files: string[];
  /** Edges to other units. */
  edges: Edge[];
}

/** What the sequencer says of one task. */
export interface Sequenced {
  id: string;
  dependsOn: string[];
  files: string[];
}
