// Gates and recipes are data. A run stores its own recipe, and no code tests the name of either.
import type { Role } from "../vocabulary.ts";

/** Something that a change has to pass. Verdicts are accepted in the order of the recipe's list. */
export type Gate = ScopeGate | CommandGate | ProofGate | ReviewGate;

interface NamedGate {
  name: string;
  /** The gates that must pass before this one starts. */
  after: string[];
  /** Where the tests are slow, it starts beside them. */
  early?: boolean;
}

/** The engine's own look at which files a candidate changes. */
export interface ScopeGate extends NamedGate {
  kind: "scope";
  /** A report of "done" needs a change. */
  refusesEmpty: boolean;
  /** Each file that the report lists has to have changed. */
  refusesFalseReport: boolean;
}

export interface CommandGate extends NamedGate {
  kind: "command";
  /** `tests` are the project's tests and the task's `Verify:` commands; `verify` are those of every task that has landed. */
  runs: "tests" | "verify" | { command: string };
  /** A failure blocks nothing. It goes to the reviewers and the person. */
  advisory?: boolean;
}

/** Experiments with the tests, which send a doubtful change back. It needs the results of the tests' gate. */
export interface ProofGate extends NamedGate {
  kind: "proof";
}

export interface ReviewGate extends NamedGate {
  kind: "review";
  /** Chooses the agent and its prompt. */
  role: Role;
  /** What the reviewer gets besides the task and the diff. */
  shown: ("repository" | "report" | "tests")[];
  /** A second review sees only what changed since the first. */
  incremental: boolean;
  /** A fail blocks even where all its findings are minor. */
  exact: boolean;
  /** It also judges a candidate that changes nothing. */
  judgesEmpty: boolean;
  /** What its reviewer looks for. The run keeps this text, so that no change can rewrite its own review. */
  specialist?: { name: string; instructions: string };
}

/** The name of the verdict with which the landing sends a candidate back. */
export const LANDING = "land";

/** Where a run's tasks work, which gates they pass, and what its caller gets. */
export interface Recipe {
  name: "run" | "implement" | "delegate" | "spawn" | "review" | "plan";
  /** Each task's own copy of the repository, or the caller's folder. */
  place: "workspace" | "folder";
  gates: Gate[];
  /** Passed by the run's branch as a whole, once its tasks have landed. */
  finalGates: Gate[];
  /** Its tasks come from a plan, which is sequenced, outlined to builders and read again at a resume. */
  fromPlan: boolean;
  /** What a prompt calls the one task of the run. */
  heading?: string;
  /** Answers and notes reach other tasks than the one that they came from. */
  sharesContext: boolean;
  /** The final gates go ahead without the tasks that are blocked. */
  goesOnWithoutBlocked: boolean;
  /** When the branch appears. A recipe that may well change nothing waits for a landing. */
  branchFrom: "start" | "first-landing";
  /** A second live run of the same text is refused. */
  onePerText: boolean;
  /** Who gets a question first. */
  asks: "coordinator" | "caller";
  /** What failing tests on the base mean: the run does not start, the builders are told, or nobody looks. */
  baseline: "refuse" | "tell" | "none";
  /** Whether a message to a landed task sets its agent to work again. */
  reopens: boolean;
  /** Its builder gets the cheaper model of an agent that is named without one. */
  cheaperBuilder: boolean;
  /** What the caller gets at the end. */
  returns: "branch" | "report" | "synthesis" | "text" | "draft";
}

const scope: ScopeGate = { name: "scope", kind: "scope", after: [], refusesEmpty: true, refusesFalseReport: false };
const check: CommandGate = { name: "check", kind: "command", after: ["scope"], runs: "tests" };
const review: ReviewGate = {
  name: "spec",
  kind: "review",
  after: ["check", "proof"],
  role: "spec",
  shown: ["repository", "report", "tests"],
  incremental: true,
  exact: true,
  judgesEmpty: true,
};
const proof: ProofGate = { name: "proof", kind: "proof", after: ["check"], early: true };
const spec: ReviewGate = { ...review, early: true };
const quality: ReviewGate = {
  ...review,
  name: "quality",
  after: ["check", "proof", "spec"],
  role: "quality",
  shown: ["repository", "tests"],
  exact: false,
  judgesEmpty: false,
};
const compliance: ReviewGate = {
  ...review,
  name: "compliance",
  role: "compliance",
  shown: ["report", "tests"],
  incremental: false,
};
// A later task may rightly outdate an earlier one's command, so the final review judges a failure.
const verify: CommandGate = { name: "verify", kind: "command", after: [], runs: "verify", advisory: true };
const final: ReviewGate = {
  ...review,
  name: "final",
  after: ["check", "proof", "verify"],
  role: "final",
  exact: false,
};

const UNGATED = {
  place: "workspace",
  gates: [],
  finalGates: [],
  fromPlan: false,
  sharesContext: false,
  goesOnWithoutBlocked: true,
  branchFrom: "first-landing",
  onePerText: false,
  asks: "caller",
  baseline: "none",
  reopens: true,
  cheaperBuilder: false,
} satisfies Partial<Recipe>;

const GATED = {
  ...UNGATED,
  sharesContext: true,
  goesOnWithoutBlocked: false,
  branchFrom: "start",
  onePerText: true,
  asks: "coordinator",
} satisfies Partial<Recipe>;

export const RECIPES: Record<Recipe["name"], Recipe> = {
  run: {
    ...GATED,
    name: "run",
    gates: [scope, check, proof, spec, quality],
    finalGates: [verify, final],
    fromPlan: true,
    baseline: "refuse",
    reopens: false,
    returns: "branch",
  },
  implement: {
    ...GATED,
    name: "implement",
    gates: [scope, check, proof, compliance],
    heading: "The brief",
    baseline: "tell",
    cheaperBuilder: true,
    returns: "report",
  },
  spawn: {
    ...UNGATED,
    name: "spawn",
    // No reviewer compares a task's report with its tree, so the engine does.
    gates: [{ ...scope, refusesEmpty: false, refusesFalseReport: true }],
    finalGates: [check, proof, final],
    returns: "synthesis",
  },
  review: { ...UNGATED, name: "review", returns: "synthesis" },
  delegate: { ...UNGATED, name: "delegate", place: "folder", heading: "The job", returns: "text" },
  plan: { ...UNGATED, name: "plan", heading: "The goal", returns: "draft" },
};

/** A task's gates that run commands. */
export function commandGates({ gates }: Recipe): CommandGate[] {
  return gates.filter((gate) => gate.kind === "command");
}

/** The gate that a step runs: one of its task's or, without a task, of the whole. */
export function gateOf({ gates, finalGates }: Recipe, step: { task?: string; gate?: string }): Gate | undefined {
  return (step.task === undefined ? finalGates : gates).find(({ name }) => name === step.gate);
}

export function reviewOf(recipe: Recipe, step: { task?: string; gate?: string }): ReviewGate | undefined {
  const gate = gateOf(recipe, step);
  return gate?.kind === "review" ? gate : undefined;
}
