// The library's public API. The CLI, the MCP server and the dashboard are shells over it.

export type { Options } from "./config/schema.ts";
export type { Request, RunEvent } from "./core/events.ts";
export type { RunStatus, TaskStatus } from "./core/status.ts";
export { DeputantError } from "./errors.ts";
export { listRuns, openRun } from "./runs/find.ts";
/** Takes the jobs of runs on other machines from a Temporal server. Needs the package deputant-cluster. */
export { runWorker, type WorkerOptions } from "./runs/hold/cluster.ts";
export type {
  AmendOptions,
  FinishOptions,
  Place,
  PlanOptions,
  RunOptions,
  SyncOptions,
  TextInput,
} from "./runs/options.ts";
/** Hands one prompt to an agent that works in the caller's folder. */
export { delegate } from "./runs/recipes/delegate.ts";
/** Runs the bundled plan in a scratch repository, with a scripted agent. */
export { demo } from "./runs/recipes/demo.ts";
/** Has a read-only agent draft a plan. It is the `result` of the run's one task. */
export { type DraftOptions, draftPlan } from "./runs/recipes/draft.ts";
/** `implement` has one brief built, tested and checked for compliance. `fixFindings` makes the brief from a review. */
export { fixFindings, implement } from "./runs/recipes/implement.ts";
/** `runPlan` builds, tests, reviews and lands each task on a new branch. `checkPlan` only reads the plan and its order. */
export { checkPlan, runPlan } from "./runs/recipes/plan.ts";
/** Has read-only specialists examine the working tree, a branch or a range, in parallel. */
export { type ReviewJob, review } from "./runs/recipes/review.ts";
export type { SpawnJob } from "./runs/recipes/spawn.ts";
/** Runs independent prompts in parallel, each within its own paths, and tests and reviews what they add up to. */
export { spawn } from "./runs/recipes/spawn.ts";
export type { Run } from "./runs/run.ts";
/** The set-up and test commands that a run would use here. Undefined outside a repository. */
export { type ChosenCommands, findCommands } from "./runs/start/choose-commands.ts";
/** Takes back what the latest `delegate` in this folder changed. Refuses to overwrite later edits. */
export { type Undone, type UndoOptions, undo } from "./runs/undo/undo.ts";
/** Frees the space that this project's stopped runs take, and loses no work. */
export { clean } from "./runs/upkeep/clean.ts";
/** Checks git, the sandbox, the settings and each agent. */
export { doctor, tryAgents } from "./runs/upkeep/doctor.ts";
/** Tests a checkout's own change, and finds out whether the tests prove it. Starts no agent. */
export { describeVerification, type VerifyOptions, verify } from "./runs/verify.ts";
export { type AgentTool, agentTools } from "./tools/toolbox.ts";
export type { RunDetails, TaskDetails } from "./views/details.ts";
export type { PlanView } from "./views/plan-view.ts";
export type { Spend, TurnView } from "./views/turns.ts";
export type { Verification } from "./views/verification.ts";
export type { RunView, TaskView } from "./views/view.ts";
export { resultText } from "./views/written/result.ts";
export { type Synthesis, synthesise } from "./views/written/synthesis.ts";
export type { Proof, Role, Usage } from "./vocabulary.ts";
export type { Agent, AgentEvent, Capabilities, Turn, TurnEnd } from "./worker/agents/agent.ts";
