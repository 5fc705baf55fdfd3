import type { Settings } from "../config/resolve.ts";
import type { Options } from "../config/schema.ts";
import type { Unit } from "../plan/plan.ts";
import type { Change, CheckResult, Proof, Session, Usage } from "../vocabulary.ts";
import type { Recipe } from "./recipes.ts";
import type { Evidence, Remark, Report, Review } from "./results.ts";
import type { Step, TurnStep } from "./steps.ts";

/** What is fixed when a run starts. Only a sync, or the person's edit of the run's branch, moves `base` and `target`. */
export interface RunInfo {
  id: string;
  recipe: Recipe;
  title: string;
  /** The repository's root, or the caller's folder. */
  folder: string;
  /** Where it was started. */
  cwd: string;
  /** The commit that the work starts from. Empty where the run works in the caller's folder. */
  base: string;
  /** The user's branch at the start, which `finish merge` merges into. */
  target?: string;
  /** For `review`: the commit that the change under review starts from, and its files. */
  subject?: { since: string; files: string[] };
  /** For a delegate in a subfolder: the checkout around it, which it may read. */
  checkout?: string;
  /** For a delegate in a linked worktree: the repository's git folder, which it may read. */
  gitFolder?: string;
  /** The delegate run whose child asked for this one. */
  parent?: string;
  depth: number;
  /** Its turns count against one `jobs` with those of the project's other such runs. */
  shareJobs?: boolean;
}

/** The plan or brief, apart from its tasks. */
export interface Source {
  context: string;
  /** Absolute. Absent where the text came from stdin or a caller. */
  path?: string;
  /** The address of the issue that the text is, or was drafted from. */
  issue?: string;
  /** Its path in the repository, where it is tracked and so can be ticked. */
  tracked?: string;
  digest: string;
  /** Documents for the agents: a path in their workspace, or the name of a read-only `copy`. */
  documents: { name: string; path: string; copy?: boolean }[];
  /** The ids given with `--only`, and whether optional tasks run. */
  selection?: { only?: string[]; optional?: boolean };
  /** What the plan itself marked as undecided, as the run last read it. */
  undecided?: string[];
}

/** What a task starts from. */
export interface TaskSeed {
  unit: Unit;
  role: "builder" | "reviewer" | "delegate" | "planner";
  /** Set where the task does not run, and says why. */
  leftOut?: "done" | "optional" | "not-selected";
  /** The person added it to the run, and it is in no plan. */
  added?: boolean;
  merge?: Merge;
}

/** What a task merges into the run. */
export interface Merge {
  branch: string;
  commit: string;
  /** Once it has landed, the branch is the run's target and the commit is its base. */
  isTarget?: boolean;
  /** The head that the task's work merges it with. */
  onto?: string;
}

export interface PullRequest {
  url: string;
  into?: string;
  /** A digest of the description that the run wrote. */
  body?: string;
}

/** All that is known of a run. It is never stored, but worked out from the journal's events. */
export interface RunState {
  run: RunInfo;
  source: Source;
  settings: Settings;
  flags: Options[];
  tasks: TaskState[];
  /** Derived from the tasks' edges by `withOrder`. */
  order: Map<string, Position>;
  /** The last landing, or the base. */
  head: string;
  branch?: string;
  /** The last head that reached the user's repository. */
  published?: string;
  /** The branches that the run had to leave to the person, with where it left each. */
  leftBranches: { branch: string; published: string }[];
  pullRequest?: PullRequest;
  baseline?: CheckResult;
  wantsSequencer: boolean;
  /** The gates on the branch as a whole. `fixTask` is the open task that fixes what they found. */
  final: ReviewHistory & {
    verdicts: Verdicts;
    rounds: number;
    fixTask?: string;
    /** By gate, the reviews so far of a whole that is reviewed in parts. */
    parts?: Partial<Record<string, Review[]>>;
  };
  points: OpenPoint[];
  decisions: Decision[];
  running: Running[];
  /** How many steps and how many tasks have started, and how many tasks had at the last checkpoint. */
  counts: { steps: number; begun: number; checkpoint: number };
  /** By agent, where its provider has refused a turn. */
  pauses: Partial<Record<string, Pause>>;
  halt?: Halt;
  /** From a start or resume until the engine says that it stopped. A crash leaves it set. */
  active: boolean;
  pid: number;
  /** Where its agents were last named. Relative paths in their commands are meant from there. */
  agentFolder: string;
  /** `edited` is the change that was merged, where the person had edited the run's branch. */
  finished?: { how: Ending; detail?: string; edited?: { base: string; commit: string } };
  usage: Usage;
  /** Running time so far, and the time of the last event. */
  elapsed: number;
  now: number;
  /** The running time from which the time limit counts. */
  timeRenewedAt: number;
}

/** What the person does with a run's work in the end. */
export type Ending = "merge" | "pr" | "keep" | "discard";

/** A task's place in the order. `index` is its place in `tasks`. */
export interface Position {
  index: number;
  /** The tasks that must land first, looking through those that are skipped. */
  after: string[];
  /** The longest chain of tasks that starts here. */
  rank: number;
}

export interface Running {
  id: number;
  step: Step;
  token: string;
  /** How many decisions there were when it started. Its agent has not heard the later ones. */
  heard: number;
}

export type RunningTurn = Running & { step: TurnStep };

export type Halt = { kind: "cancelled" } | { kind: "error"; code: string; message: string };

export interface Pause {
  until: number;
  /** Refusals in a row. */
  count: number;
  message: string;
}

/** Something that the plan leaves unclear, with the tasks that it bears on. */
export interface OpenPoint {
  id: string;
  text: string;
  tasks: string[];
  open: boolean;
}

/** An answer or an instruction that outranks the plan. `task` is empty where it belongs to no task. */
export interface Decision {
  task: string;
  question?: string;
  answer: string;
  by: "coordinator" | "person";
}

/** What reviews have said of a task, or of the whole, over all its candidates. */
export interface ReviewHistory {
  findings: Finding[];
  /** What each gate last looked at, so that a re-review sees only what changed since. */
  reviewed: Partial<Record<string, Change>>;
  /** The tries at a review of the current candidate that gave no verdict. */
  failedReviews: FailedReview[];
}

export interface FailedReview extends FailedTurn {
  gate: string;
  /** The turn and the session whose reviewer is asked to restate its reply. */
  ask?: { turn: number; session: Session };
}

export interface FailedTurn {
  reason: string;
  /** As much of its message as there was. */
  partial: string;
  /** It ran to its end, and only its reply could not be used. */
  unreadable?: boolean;
}

export interface Finding extends Remark {
  id: string;
  gate: string;
  /** A `noted` finding does not block. */
  state: "open" | "closed" | "noted";
}

export interface TaskState extends ReviewHistory {
  id: string;
  unit: Unit;
  role: TaskSeed["role"];
  added?: boolean;
  merge?: Merge;
  end?: { kind: "landed"; commit?: string } | { kind: "skipped"; why: NonNullable<TaskSeed["leftOut"]> | "person" };
  hold?: Hold;
  begun: boolean;
  approved: boolean;
  /** The stage of the unit that is being built. */
  stage: number;
  /** The work as the stage before left it, so that each stage is held to its own allowed paths. */
  stageStart?: Change;
  /** Every stage has been built, so its builder now answers for all of them. */
  built: boolean;
  session?: Session;
  /** How many of the run's decisions its agent had heard when it last gave a result. */
  heard: number;
  /** The last snapshot of its workspace. */
  work?: Work;
  /** The work has to move onto the run's head before its builder goes on. */
  stale: boolean;
  /** What the person has edited in the plan since its agent last reported. */
  revised?: "task" | "context";
  candidate?: Candidate;
  /** For each stage, the report of each round. */
  reports: Report[][];
  /** What its builders left for later tasks. */
  notes: string[];
  /** What an agent that builds nothing returned. */
  reply?: string;
  review?: Review;
  /** Its agent's last turn, if that gave no result. With `ask`, the same agent is asked for its state. */
  failedTurn?: FailedTurn & { ask: boolean };
  /** The coordinator's advice to the replacement builder. It is set, if only to "", once the builder has been replaced. */
  instructions?: string;
  /** The last fix round changed nothing. */
  stuck: boolean;
  /** It had landed, and the person's message set it to work again. */
  reopened: boolean;
  landedFiles: string[];
  counts: { rounds: number; failedTurns: number; answers: number; conflicts: number; tokens: number; cost: number };
}

/** What keeps a task from going on. */
export type Hold =
  | { kind: "question"; text: string; to: "coordinator" | "person"; why?: string }
  | { kind: "blocked"; reason: string }
  /** The person fixed its workspace by hand. */
  | { kind: "handed-in" };

/** A snapshot of a builder's workspace, with what the engine found in it. */
export interface Work extends Change {
  files: string[];
  /** Those of them that the current stage changed, where earlier stages had other allowed paths. */
  stageFiles?: string[];
  /** What makes the tree unfit to land, such as conflict markers. */
  problems: string[];
  /** What reviewers must be told, such as an edit to the instructions for agents. */
  facts: string[];
  /** Files that conflicted when it was moved onto other tasks' work. */
  conflicted?: string[];
  /** The message of its builder's first commit, as it was written. */
  message?: string;
  /** Git refused the files, so the work is in the workspace alone, and that must not be reset or freed. */
  refused?: boolean;
  /** With `--lookahead`: the `submitted` commit of each candidate in its base that had not landed, by task. */
  standsOn?: Record<string, string>;
}

/** Work that has been handed in to the gates. */
export interface Candidate extends Work {
  /** Its commit as its builder handed it in. A rebase changes `commit`, and not this. */
  submitted: string;
  verdicts: Verdicts;
}

/** By gate. There is one for `LANDING` only where the landing sent the candidate back. */
export type Verdicts = Record<string, Verdict>;

export interface Verdict {
  passed: boolean;
  problems?: string[];
  check?: CheckResult;
  proof?: Proof;
  /** The commit that the landing tested, where this verdict comes from there. */
  commit?: string;
  evidence?: Evidence[];
  summary?: string;
}
