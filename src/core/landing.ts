// Which of the waiting candidates land. The head only ever moves to a tree that passed the command gates.
import type { CheckResult } from "../vocabulary.ts";
import type { Landing } from "./events.ts";
import { type CommandGate, commandGates } from "./recipes.ts";
import type { RunState, TaskState, Verdict, Verdicts } from "./state.ts";
import { isManual, taskOf } from "./tasks.ts";

/** The git and the processes that a landing needs. */
export interface LandingTools {
  /** The commit that holds the task's candidate on top of `onto`, or the files in which they conflict. */
  stack(task: TaskState, onto: string): Promise<{ commit: string } | { conflicts: string[] }>;
  check(gate: CommandGate, commit: string, tasks: TaskState[]): Promise<CheckResult>;
}

interface Layer {
  task: TaskState;
  commit: string;
}

/** Stacks the candidates on the head and tests them together. If that fails, it lands a part that passes and sends back the one that breaks it. */
export async function land(
  state: RunState,
  step: { tasks: string[]; head: string },
  tools: LandingTools,
): Promise<Landing> {
  const stack: Layer[] = [];
  for (const id of step.tasks) {
    const task = taskOf(state, id);
    const stacked = await tools.stack(task, stack.at(-1)?.commit ?? step.head);
    if ("commit" in stacked) stack.push({ task, ...stacked });
    // Higher in the stack, it may conflict only with a change that is about to be refused, so it waits for the next landing.
    else if (stack.length === 0) {
      return { kind: "land", landed: [], rejected: { task: id, verdict: conflictVerdict(stacked.conflicts) } };
    }
  }

  const gates = commandGates(state.run.recipe);
  const landing: Landing = { kind: "land", landed: [] };
  // A bisection that tries the whole stack first. The lowest `good` layers pass together, and the lowest `bad` do not.
  for (let good = 0, bad = stack.length + 1, size = stack.length; size > good; size = Math.floor((good + bad) / 2)) {
    const layers = stack.slice(0, size);
    const untested = layers.slice(good);
    // A person's task brings only its tick, and has no builder to send a failure to.
    const verdicts = untested.every(({ task }) => isManual(task)) ? {} : await judge(layers, gates, tools);
    const failed = Object.values(verdicts).find((verdict) => !verdict.passed);
    if (failed) {
      bad = size;
      landing.rejected = { task: layers.at(-1)?.task.id ?? "", verdict: failed };
    } else {
      good = size;
      landing.landed.push(
        ...untested.map(({ task, commit }) => ({ task: task.id, commit, verdicts: isManual(task) ? {} : verdicts })),
      );
    }
  }
  return landing;
}

export function conflictVerdict(files: string[]): Verdict {
  return {
    passed: false,
    problems: [`The change conflicts with tasks that landed meanwhile, in: ${files.join(", ")}.`],
  };
}

/** The verdicts on the top of these layers, up to the first failure. */
async function judge(layers: Layer[], gates: CommandGate[], tools: LandingTools): Promise<Verdicts> {
  const commit = layers.at(-1)?.commit ?? "";
  const verdicts: Verdicts = {};
  for (const gate of gates) {
    const check = await tools.check(
      gate,
      commit,
      layers.map(({ task }) => task),
    );
    verdicts[gate.name] = { passed: check.passed, check, commit };
    if (!check.passed) break;
  }
  return verdicts;
}
