// What the person adds to a run after its start: amendments, merges, and their own commits on its branch.
import type { Addition, NewEvent } from "./events.ts";
import { needOf } from "./need.ts";
import type { Merge, RunState } from "./state.ts";
import { freeId, openMerge, partsOf, standaloneUnit } from "./tasks.ts";

const AMENDMENT =
  "This amendment was asked for after the run's other tasks. Where it differs from them or from the plan, it holds.";

/** Why nothing can be added to the run, if that is so. */
export function objectionToAdding({ run, finished, branch }: RunState): string | undefined {
  if (finished?.how === "merge" || finished?.how === "discard") {
    const what = finished.how === "merge" ? "merged" : "discarded";
    return `The run ${run.id} has been ${what}.\nFor another change, start a new one: deputant implement BRIEF`;
  }
  if (branch) return undefined;
  const instead =
    run.recipe.returns === "synthesis"
      ? `To have its findings fixed: deputant implement ${run.id}`
      : "For another, add --run ID.";
  return `The run ${run.id} has no branch to add to.\n${instead}`;
}

/** An addition that is already under way gives no events, so a command that was cut off can be given again. */
export function decideAddition(state: RunState, addition: Addition): NewEvent[] {
  if (objectionToAdding(state)) return [];
  if (addition.type === "amend") return decideAmendment(state, addition);
  if (addition.type === "sync") return decideMerge(state, addition.merge);

  // The person has edited the run's branch. While the head is at rest it moves to their commit; otherwise that is merged in.
  const { head, published, running } = state;
  const moving = openMerge(state) || running.some(({ step }) => step.kind === "land" || step.kind === "publish");
  if (head === addition.from && published === head && !moving) return [addition];
  // Merging a branch that the person rewrote would bring back the commits that they took out.
  return addition.rewritten ? [] : decideMerge(state, { branch: addition.branch, commit: addition.commit });
}

/** An amendment may concern the work of any task, so it depends on all that are still open. */
function decideAmendment(state: RunState, amendment: Addition & { type: "amend" }): NewEvent[] {
  const { title, text } = amendment;
  const open = state.tasks.filter((task) => !task.end && !task.merge);
  if (open.some((task) => task.added && partsOf(task)[0]?.text === text)) return [];
  const edges = open
    .filter((task) => !(state.run.recipe.goesOnWithoutBlocked && needOf(state, task).kind === "blocked"))
    .map(({ id }) => ({ on: id, reason: "stated" as const }));
  const unit = standaloneUnit({ id: freeId(state, "amend"), title, text, setting: AMENDMENT, edges });
  return [
    amendment,
    { type: "task-added", task: unit.id, seed: { unit, role: "builder", added: true }, fixesWhole: false },
  ];
}

function decideMerge(state: RunState, merge: Merge): NewEvent[] {
  if (state.tasks.some((task) => !task.end && task.merge?.commit === merge.commit)) return [];
  const text = [
    `The engine has merged ${merge.branch} (${merge.commit}) into this run's work, and the folder holds the result.`,
    "Resolve any conflict so that both sides keep their meaning, and mend what fails only now that they are together.",
    "Change nothing else.",
  ].join(" ");
  const unit = standaloneUnit({ id: freeId(state, "sync"), title: `Merge ${merge.branch}`, text });
  return [
    { type: "sync", merge },
    { type: "task-added", task: unit.id, seed: { unit, role: "builder", added: true, merge }, fixesWhole: false },
  ];
}
