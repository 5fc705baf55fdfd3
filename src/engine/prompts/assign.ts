// Works out from the run's state all that one turn's prompt has to say.
import { allowanceOf } from "../../core/limits.ts";
import { ownCommands } from "../../core/own-gates.ts";
import { reviewOf } from "../../core/recipes.ts";
import { isOpen } from "../../core/reviews.ts";
import { allowedPathsOf, allowedToolsOf } from "../../core/scope.ts";
import type { Decision, RunState, TaskState } from "../../core/state.ts";
import { isOwnTurn, type TurnStep } from "../../core/steps.ts";
import { currentParts, hasNewDecision, isRejected, partsOf, taskOfStep } from "../../core/tasks.ts";
import type { PlanTask } from "../../plan/plan.ts";
import { placeholder } from "../../worker/jobs.ts";
import type { Assignment, Section } from "./assignment.ts";
import { otherParts, reviewSections } from "./review-sections.ts";
import { sectionsFor } from "./sections.ts";

/** How many of the coordinator's answers to other tasks a prompt repeats. It repeats all of the person's. */
const RECENT_DECISIONS = 40;

/** What the engine found out for a turn, beyond what the run's state holds. */
interface Material {
  token: string;
  followUp: boolean;
  mayDelegate: boolean;
  /** Moving the work onto what has landed left conflicts to resolve. */
  conflicts: boolean;
  /** The work has been moved onto a new base since its last turn. */
  moved: boolean;
  runsCode: boolean;
  /** For a review of the whole: which part, and the tasks in it. */
  part?: { number: number; of: number; tasks: string[] };
  /** Prepared diffs, and what happened while the workspace was made ready. */
  sections: Section[];
}

export function assign(state: RunState, step: TurnStep, material: Material): Assignment {
  const { token, followUp, mayDelegate, runsCode, part, sections } = material;
  const task = taskOfStep(state, step);
  // Set where the turn is that of the agent which does the task, and not of a reviewer or the coordinator.
  const own = isOwnTurn(step) ? task : undefined;
  const history = task ?? state.final;
  const gate = reviewOf(state.run.recipe, step);
  const documents = state.source.documents.map(({ name, path, copy }) => ({
    name,
    path: copy ? `${placeholder("documents", token)}/${path}` : path,
  }));
  const local = localise(state);
  const goal = goalOf(state, step, task, part?.tasks).map((each) => ({
    heading:
      (task?.added ? undefined : state.run.recipe.heading) ??
      (each.text.includes(each.title) ? `Task ${each.id}` : `Task ${each.id}: ${each.title}`),
    setting: [local(each.setting), specialistOf(each, own !== undefined)].filter(Boolean).join("\n\n"),
    text: local(each.text),
  }));
  const quoted = [
    ...(gate ? reviewSections(state, gate, task, followUp) : task ? sectionsFor(state, step, task, followUp) : []),
    ...(part && !followUp ? [otherParts(state, part.tasks)] : []),
    ...(followUp && !own ? [] : sections),
  ];
  return {
    role: step.role,
    followUp,
    specialist: gate?.specialist,
    context: followUp && !own?.revised ? "" : local(state.source.context.trim()),
    documents: followUp || gate?.shown.includes("repository") === false ? [] : documents,
    // The builder of a unit's last stage has not seen the others until it has to fix them.
    goal: followUp && !(task?.built && task.unit.stages.length > 1) ? [] : goal,
    rules: task && !followUp ? rulesOf(state, task, own !== undefined) : [],
    decisions: followUp && !own ? [] : decisionsFor(state, task, followUp ? (own?.heard ?? 0) : 0),
    sections: quoted.filter(({ text }) => text.trim() !== ""),
    commands: runsCode && !followUp ? placeholder("commands", token) : undefined,
    part: part && part.of > 1 ? part : undefined,
    now: own
      ? situationOf(state, own, step, material)
      : {
          restate: step.restates !== undefined,
          reReview: gate !== undefined && gate.name in history.reviewed,
          openFindings: history.findings.some((finding) => finding.gate === gate?.name && isOpen(finding)),
        },
    failedTurn: own?.failedTurn?.reason,
    failedReview: history.failedReviews.findLast((failure) => failure.gate === step.gate)?.reason,
    instruct: step.purpose === "instruct",
    mayDelegate,
    japanese: state.settings.lang === "ja",
    token,
  };
}

/** The plan's tasks that a turn is about. A builder sees the earlier stages of its unit only when it has to fix them. */
function goalOf(state: RunState, step: TurnStep, task?: TaskState, ofWhole?: string[]): PlanTask[] {
  if (task) return isOwnTurn(step) ? currentParts(task) : partsOf(task);
  const relevant = (each: TaskState): boolean => ofWhole?.includes(each.id) ?? each.end?.kind !== "skipped";
  return state.tasks.filter(relevant).flatMap(partsOf);
}

/** Only the agent that does the task is given a specialist's instructions. By then the person has approved any targets. */
function specialistOf({ fields: { specialist } }: PlanTask, own: boolean): string {
  if (!specialist || !own) return "";
  const { name, instructions, targets } = specialist;
  const approved = targets ? `\n\nApproved targets, and no others: ${targets.join(", ")}` : "";
  return `You are the ${name} specialist.\n\n${instructions}${approved}`;
}

function rulesOf(state: RunState, task: TaskState, own: boolean): string[] {
  const paths = allowedPathsOf(task);
  const tools = allowedToolsOf(task);
  const fields = currentParts(task).map((part) => part.fields);
  const verify = [...ownCommands(state.run.recipe), ...fields.flatMap((each) => each.verify ?? [])];
  const { turnMs, toolCalls } = allowanceOf(state, task);
  const rules = [
    paths && `Only these paths may change: ${paths.join(", ")}`,
    !paths && task.unit.files.length > 0 && `The task's files: ${task.unit.files.join(", ")}`,
    own && tools && `Use only these tools: ${tools.join(", ") || "none"}`,
    own && verify.length > 0 && `The engine will also run: ${verify.join("; ")}`,
    ...fields.map(({ stopWhen }) => own && stopWhen && `Stop and report when: ${stopWhen}`),
    own && `A turn is stopped after ${Math.ceil(turnMs / 60_000)} min or ${toolCalls} tool calls.`,
  ];
  return rules.flatMap((rule) => rule || []);
}

/** An answer binds the whole run. What the person tells one task is for that task, for amendments and for the final review. */
function decisionsFor({ decisions, run }: RunState, task: TaskState | undefined, from: number): Decision[] {
  const recent = decisions.length - RECENT_DECISIONS;
  // A task that has joined this one may have been told something under its own id.
  const ids = task ? partsOf(task).map(({ id }) => id) : [];
  const binds = (decision: Decision, index: number): boolean => {
    if (!task || task.added || ids.includes(decision.task)) return true;
    return run.recipe.sharesContext && (index >= recent || decision.by === "person") && decision.question !== undefined;
  };
  return decisions.filter((decision, index) => index >= from && binds(decision, index));
}

function situationOf(
  state: RunState,
  task: TaskState,
  step: TurnStep,
  { followUp, conflicts, moved }: Material,
): Assignment["now"] {
  if (step.purpose === "account") return task.failedTurn?.unreadable ? { restate: true } : { account: true };
  const fix = isRejected(task);
  const takeOver = task.failedTurn !== undefined;
  const begun =
    followUp || task.reopened || task.session !== undefined || task.work?.commit !== task.stageStart?.commit;
  const failingTests =
    task.stage + 1 < task.unit.stages.length && task.unit.stages[task.stage]?.[0]?.kind === "failing-tests";
  const ruled = fix && hasNewDecision(state, task.id, task.heard);
  const taskEdited = begun && task.revised === "task";
  return {
    fix: fix && !ruled,
    ruled,
    takeOver,
    goOn: begun && !fix && !takeOver && !taskEdited,
    taskEdited,
    contextEdited: task.revised === "context",
    moved,
    conflicts: conflicts || Boolean(task.merge && task.work?.conflicted && !fix),
    failingTests,
  };
}

/** Points the plan's absolute paths into the workspace, so that no agent is sent to the user's checkout. */
function localise({ run }: RunState): (text: string) => string {
  if (run.recipe.place === "folder") return (text) => text;
  const escaped = run.folder.replace(/[^\w/]/g, (character) => (character < "\x80" ? `\\${character}` : character));
  // A short root such as /app may as well be a route, so it counts only with a path after it.
  const ending = run.folder.lastIndexOf("/") > 0 ? String.raw`(?![\w-]|\.\w)` : "(?=/)";
  const root = new RegExp(String.raw`(?:file://|(?<![\w./-]))${escaped}${ending}`, "g");
  return (text) => text.replace(root, ".");
}
