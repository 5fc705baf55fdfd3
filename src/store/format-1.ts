// Format 1 stored what a run was told, and worked out what followed at each read. Migrating works that out once more,
// and stores it.
import { basename, isAbsolute } from "node:path";
import { decide } from "../core/decide.ts";
import type { Input, RunEvent } from "../core/events.ts";
import { fold } from "../core/evolve.ts";
import { type Gate, RECIPES, type Recipe } from "../core/recipes.ts";
import type { RunState } from "../core/state.ts";
import { taskOf } from "../core/tasks.ts";
import { digestOf } from "../files.ts";

/** `json` is the list of a format 1 journal's events. */
export function migrateFormat1(json: string): RunEvent[] {
  const [started, ...rest]: (RunEvent | Shelved)[] = JSON.parse(json, upgrade);
  const events = [started as RunEvent];
  let state = fold(events);
  for (const event of rest) {
    const decided = decide(
      state,
      event.type === "shelved" ? asWorkStored(state, event) : closingUnnamedFindings(state, event as Input),
      event.at,
    );
    events.push(...decided.events);
    state = decided.state;
  }
  return events;
}

type Shelved = Omit<RunEvent & { type: "work-stored" }, "type" | "stale"> & { type: "shelved" };

function asWorkStored(state: RunState, event: Shelved): Input {
  return { ...event, type: "work-stored", stale: taskOf(state, event.task).stale };
}

/** In format 1, a review closed every finding that it left out. */
function closingUnnamedFindings({ tasks, final }: RunState, event: Input): Input {
  if (event.type !== "step-ended" || event.outcome.kind !== "turn") return event;
  const { result } = event.outcome;
  if (result.kind !== "review") return event;
  const ids = [...tasks, final].flatMap(({ findings }) => findings.map(({ id }) => id));
  const review = { ...result.review, closed: [...new Set(ids)] };
  return { ...event, outcome: { ...event.outcome, result: { ...result, review } } };
}

/** Brings each part of an event to today's shape. */
// biome-ignore lint/suspicious/noExplicitAny: the old shapes have no types of their own.
function upgrade(key: string, value: any): unknown {
  // A name that the person gave an agent may be any of these keys, but its value is text.
  if (typeof value !== "object" || value === null) return value;
  if (typeof value.log === "string" && value.command) {
    return { ...value, log: value.log.replace(/^.*\/(?=checks\/)/, "") };
  }
  switch (key) {
    case "recipe": {
      // A run keeps the gates that it had, and no others.
      const recipe = RECIPES[value.name as Recipe["name"]];
      const kept = (gates: Gate[], names: string[]): Gate[] => gates.filter(({ name }) => names.includes(name));
      return {
        ...recipe,
        gates: kept(recipe.gates, value.gates),
        finalGates: kept(recipe.finalGates, value.finalGates),
      };
    }
    case "step":
      if (value.kind === "check") return { ...value, gate: "check" };
      return value.purpose === "review" ? { ...value, gate: value.role } : value;
    case "session":
      return { ...value, cwd: undefined, place: digestOf(value.cwd) };
    case "work":
      // Its `problems` already name the files outside the allowed paths.
      return { ...value, stageFiles: [] };
    case "documents":
      return value.map((each: { path: string }) =>
        isAbsolute(each.path) ? { ...each, path: basename(each.path), copy: true } : each,
      );
    default:
      return value;
  }
}
