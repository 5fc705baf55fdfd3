// A project's own gates, placed among those of a recipe.
import { type CommandGate, type Gate, LANDING, RECIPES, type Recipe, type ReviewGate } from "./recipes.ts";

export type OwnGate = { name: string } & ({ command: string } | Pick<Required<ReviewGate>, "specialist">);

/** The names that no own gate may take, whichever recipe runs. */
export const BUILT_IN_GATES = [
  ...new Set(
    Object.values(RECIPES).flatMap(({ gates, finalGates }) => [...gates, ...finalGates].map(({ name }) => name)),
  ),
  LANDING,
];

/**
 * The cheap ones come first: the commands, one by one, before the tests. The specialists come last, side by side, so
 * that none is paid to read a change that another gate sends back.
 */
export function withOwnGates(recipe: Recipe, own: OwnGate[]): Recipe {
  const gates: Gate[] = recipe.gates.filter(({ kind }) => kind === "scope");
  const namesSoFar = (): string[] => gates.map(({ name }) => name);
  for (const gate of own.filter((each) => "command" in each)) {
    gates.push({ name: gate.name, kind: "command", after: namesSoFar(), runs: { command: gate.command } });
  }
  const commands = gates.filter(isOwnCommand).map(({ name }) => name);
  for (const gate of recipe.gates.filter(({ kind }) => kind !== "scope")) {
    gates.push({ ...gate, after: [...gate.after, ...commands] });
  }
  const after = namesSoFar();
  for (const gate of own.filter((each) => "specialist" in each)) {
    gates.push({ ...gate, ...SPECIALIST, after });
  }
  return { ...recipe, gates };
}

/** The commands of the project's own gates, in order. */
export function ownCommands({ gates }: Recipe): string[] {
  return gates.filter(isOwnCommand).map(({ runs }) => runs.command);
}

export function isOwnCommand(gate: Gate): gate is CommandGate & { runs: { command: string } } {
  return gate.kind === "command" && typeof gate.runs === "object";
}

const SPECIALIST: Omit<ReviewGate, "name" | "after"> = {
  kind: "review",
  role: "reviewer",
  shown: ["repository", "tests"],
  incremental: true,
  exact: false,
  judgesEmpty: false,
};
