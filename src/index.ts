// The library's public API. The CLI, the MCP server and the dashboard are shells over it.
// Each function is loaded on first use, so that a short command pays for no other.
export type { Agent, AgentEvent, Capabilities, Turn, TurnEnd } from "./agents/agent.ts";
export type { Options } from "./config/schema.ts";
export type { Request, RunEvent } from "./core/events.ts";
export type { RunStatus, TaskStatus } from "./core/status.ts";
export { DeputantError } from "./errors.ts";
export type { RunDetails, TaskDetails, TurnView } from "./report/details.ts";
export type { PlanView } from "./report/plan-view.ts";
export type { RunView, Spend, TaskView } from "./report/view.ts";
export { resultText } from "./report/written/result.ts";
export { type Synthesis, synthesise } from "./report/written/synthesis.ts";
export type { FinishOptions, Place, PlanOptions, RunOptions, TextInput } from "./runs/options.ts";
export type { ReviewJob } from "./runs/recipes/review.ts";
export type { SpawnJob } from "./runs/recipes/spawn-schema.ts";
export type { Run } from "./runs/run.ts";
export type { AgentTool } from "./tools/library.ts";
export type { Role, Usage } from "./vocabulary.ts";

/** Reads a plan and shows its order. Starts no agent and needs no repository. */
export const checkPlan = lazy(async () => (await import("./runs/check-plan.ts")).checkPlan);
/** The run with this id, in any project; by default this project's latest plan or brief, else its latest run. */
export const openRun = lazy(async () => (await import("./runs/find.ts")).openRun);
/** This project's runs, or with `all` those of every project, newest first. */
export const listRuns = lazy(async () => (await import("./runs/find.ts")).listRuns);
/** Builds, tests, reviews and lands each task of a plan on a new branch. */
export const runPlan = lazy(async () => (await import("./runs/recipes/plan.ts")).runPlan);
/** Has one brief built, tested and checked for compliance. */
export const implement = lazy(async () => (await import("./runs/recipes/implement.ts")).implement);
/** Hands one prompt to an agent that works in the caller's folder. */
export const delegate = lazy(async () => (await import("./runs/recipes/delegate.ts")).delegate);
/** Runs independent prompts in parallel, each within its own paths, and tests and reviews what they add up to. */
export const spawn = lazy(async () => (await import("./runs/recipes/spawn.ts")).spawn);
/** Has read-only specialists examine the working tree, a branch or a range, in parallel. */
export const review = lazy(async () => (await import("./runs/recipes/review.ts")).review);
/** The nine tools of `deputant mcp`, for the `tools` of an `ai` SDK loop. */
export const agentTools = lazy(async () => (await import("./tools/library.ts")).agentTools);
/** Has a read-only agent draft a plan. It is the `result` of the run's one task. */
export const draftPlan = lazy(async () => (await import("./runs/recipes/draft.ts")).draftPlan);
/** Runs the bundled plan in a scratch repository, with a scripted agent. */
export const demo = lazy(async () => (await import("./runs/demo.ts")).demo);
/** Frees the space that this project's stopped runs take, and loses no work. */
export const clean = lazy(async () => (await import("./runs/clean.ts")).clean);
/** Checks git, the sandbox, the settings and each agent. */
export const doctor = lazy(async () => (await import("./runs/doctor.ts")).doctor);

function lazy<Args extends unknown[], Result>(
  load: () => Promise<(...args: Args) => Promise<Result>>,
): (...args: Args) => Promise<Result> {
  return async (...args) => (await load())(...args);
}
