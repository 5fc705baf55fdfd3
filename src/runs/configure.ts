import { cheaperModel, firstInstalled } from "../agents/registry.ts";
import { userFile } from "../config/folders.ts";
import { loadFiles } from "../config/load.ts";
import { resolveSettings } from "../config/resolve.ts";
import type { Options } from "../config/schema.ts";
import type { Settings } from "../config/settings.ts";
import type { Recipe } from "../core/recipes.ts";
import type { Role } from "../vocabulary.ts";

export interface Configured {
  settings: Settings;
  /** For the person, once the run has a journal. */
  notices: string[];
}

/** `earlier` is what a resumed run went by, so that it keeps an agent that was picked for it. */
export async function configure(
  root: string,
  recipe: Recipe,
  flags: Options[],
  earlier?: Settings,
): Promise<Configured> {
  const { env } = process;
  const { settings, ignored } = resolveSettings(await loadFiles(root, env), flags, env);
  const notices = ignored.map(
    (key) =>
      `deputant.json may lower a limit but not raise it, so its "${key}" is not used. Raise it with a flag or in ${userFile(env)}.`,
  );

  const roles = { ...settings.roles };
  const unnamed = (Object.keys(roles) as Role[]).filter((role) => !roles[role]);
  const installed = unnamed.length > 0 && !earlier ? await firstInstalled(env) : undefined;
  for (const role of unnamed) roles[role] = earlier?.roles[role] ?? installed ?? "";
  if (installed) notices.push(`No agent is set, so this run uses ${installed}, the first that is installed.`);
  if (recipe.name === "implement") roles.builder = cheaperModel(roles.builder);
  return { settings: { ...settings, roles }, notices };
}
