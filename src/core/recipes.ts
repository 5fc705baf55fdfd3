export type ReviewGate = "spec" | "quality" | "compliance" | "final";

/** `scope` is the engine's own look at a candidate, and `check` runs the tests. */
export type Gate = "scope" | "check" | ReviewGate;

export function isReview(gate: Gate): gate is ReviewGate {
  return gate !== "scope" && gate !== "check";
}

/** Where a run's tasks work, and which gates they pass. */
export interface Recipe {
  name: "run" | "implement" | "delegate" | "spawn" | "review" | "plan";
  /** Each task's own copy of the repository, or the caller's folder. */
  place: "workspace" | "folder";
  gates: Gate[];
  /** Passed by the run's branch as a whole, once its tasks have landed. */
  finalGates: Gate[];
  /** Whether a task stands alone: it hears no other task's decisions, and the whole is reviewed without it if it is blocked. */
  independent: boolean;
  /** Who gets a question first. */
  asks: "coordinator" | "caller";
  /** What failing tests on the base mean: the run does not start, the builders are told, or nobody looks. */
  baseline: "refuse" | "tell" | "none";
  /** Whether a message to a landed task sets its agent to work again. */
  reopens: boolean;
}

const UNGATED = {
  gates: [],
  finalGates: [],
  independent: true,
  asks: "caller",
  baseline: "none",
  reopens: true,
} satisfies Partial<Recipe>;

export const RECIPES: Record<Recipe["name"], Recipe> = {
  run: {
    name: "run",
    place: "workspace",
    gates: ["scope", "check", "spec", "quality"],
    finalGates: ["final"],
    independent: false,
    asks: "coordinator",
    baseline: "refuse",
    reopens: false,
  },
  implement: {
    name: "implement",
    place: "workspace",
    gates: ["scope", "check", "compliance"],
    finalGates: [],
    independent: false,
    asks: "coordinator",
    baseline: "tell",
    reopens: true,
  },
  spawn: { ...UNGATED, name: "spawn", place: "workspace", gates: ["scope"], finalGates: ["check", "final"] },
  review: { ...UNGATED, name: "review", place: "workspace" },
  delegate: { ...UNGATED, name: "delegate", place: "folder" },
  plan: { ...UNGATED, name: "plan", place: "workspace" },
};
