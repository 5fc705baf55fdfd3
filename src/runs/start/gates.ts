import type { Settings } from "../../config/resolve.ts";
import { BUILT_IN_GATES, type OwnGate, withOwnGates } from "../../core/own-gates.ts";
import type { Recipe } from "../../core/recipes.ts";
import { DeputantError } from "../../errors.ts";
import { openStore } from "../../store/git/open-store.ts";
import type { RunLayout } from "../../store/layout.ts";
import { type Project, repositoryOf } from "../project.ts";
import { openSpecialists } from "./specialists.ts";

/** The recipe with the gates that the settings add, where it has any. Specialists are read from the `base` commit. */
export async function recipeWithGates(
  { recipe, settings, project, layout }: { recipe: Recipe; settings: Settings; project: Project; layout: RunLayout },
  base: string,
): Promise<Recipe> {
  const { gates = [] } = settings;
  if (recipe.gates.length === 0 || gates.length === 0) return recipe;
  refuseClashes(gates.map(({ name }) => name));

  const specialists = openSpecialists(await openStore(repositoryOf(project), layout.store), base);
  const own: OwnGate[] = [];
  for (const { name, command, specialist: wanted = "" } of gates) {
    if (command) {
      own.push({ name, command });
      continue;
    }
    const { specialist } = await specialists.fieldsOf(wanted, `The gate "${name}"`);
    if (!specialist || specialist.targets) {
      throw new DeputantError(
        "bad-gate",
        `The gate "${name}" names ${wanted}, which probes targets and so needs your approval each time.\nName another specialist, and run that one with: deputant review --lenses ${wanted}`,
      );
    }
    own.push({ name, specialist });
  }
  return withOwnGates(recipe, own);
}

function refuseClashes(names: string[]): void {
  const seen = new Set<string>();
  for (const name of names) {
    const key = name.toLowerCase();
    // Verdicts are kept in plain objects, by name.
    if (BUILT_IN_GATES.includes(key) || name in Object.prototype) {
      throw new DeputantError(
        "bad-gate",
        `A gate cannot be named "${name}": deputant uses that name.\nRename it in "gates". The built-in gates: ${BUILT_IN_GATES.join(", ")}.`,
      );
    }
    if (seen.has(key)) {
      throw new DeputantError(
        "bad-gate",
        `Two gates are named "${name}".\nRename one in "gates", in the project's deputant.json or in your own.`,
      );
    }
    seen.add(key);
  }
}
