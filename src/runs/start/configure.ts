import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { userFile } from "../../config/folders.ts";
import { loadFiles, loadProjectFile, loadUserFile, type SettingFiles } from "../../config/load.ts";
import { resolveSettings, type Settings } from "../../config/resolve.ts";
import type { Options } from "../../config/schema.ts";
import type { Recipe } from "../../core/recipes.ts";
import type { RunState } from "../../core/state.ts";
import { DeputantError, messageOf } from "../../errors.ts";
import type { Role } from "../../vocabulary.ts";
import { cheaperModel, firstInstalled } from "../../worker/agents/registry.ts";
import { namedSecrets } from "../../worker/sandbox/mask.ts";
import { standInsOf } from "../hold/secrets.ts";

export interface Configured {
  settings: Settings;
  /** For the person, once the run has a journal. */
  notices: string[];
}

/** A new run's settings. */
export async function configure(root: string, recipe: Recipe, flags: Options[]): Promise<Configured> {
  const files = await loadFiles(root, process.env);
  const unnamed = Object.values(resolveSettings(files, flags, process.env).settings.roles).includes("");
  const installed = unnamed ? firstInstalled(process.env) : undefined;
  const { settings, notices } = combine(files, flags, recipe, () => installed ?? "");
  if (installed) notices.push(`No agent is set, so this run uses ${installed}, the first that is installed.`);
  return { settings: { ...settings, salt: randomUUID() }, notices };
}

/**
 * A resumed run's settings. It keeps its copy of the project's file unless the person asks to `reload` it: the
 * checkout may now be on another branch, or on one where a builder wrote that file.
 */
export async function reconfigure(
  root: string,
  { run, settings: earlier }: RunState,
  { flags, reload }: { flags: Options[]; reload?: boolean },
): Promise<Configured> {
  const user = await loadUserFile(process.env);
  const salt = earlier.salt ?? randomUUID();
  const using = (project: Options): Configured => {
    const { settings: plain, notices } = combine({ user, project }, flags, run.recipe, (role) => earlier.roles[role]);
    const settings = { ...plain, salt };
    return { settings: standInsOf({ run, settings }).hideIn(settings), notices };
  };
  if (reload) {
    const reloaded = using(await loadProjectFile(root, process.env));
    if (!isDeepStrictEqual(reloaded.settings.gates, earlier.gates)) {
      reloaded.notices.push(
        'A run keeps the gates that it started with, so the change to "gates" holds from the next run.',
      );
    }
    return reloaded;
  }

  const { settings, notices } = using(earlier.projectFile ?? inferProjectFile(earlier, using({}).settings));
  const difference = await loadProjectFile(root, process.env).then(
    (project) => differingKeys(settings, using(project).settings).join(", "),
    (error) => `it cannot be used: ${messageOf(error).split("\n")[0]}`,
  );
  if (difference) {
    notices.push(
      `deputant.json now differs from the settings that the run started with (${difference}). The run keeps its own. ` +
        "To change them, resume with a flag, or with --reload-settings to take the file as it is now.",
    );
  }
  return { settings, notices };
}

function combine(files: SettingFiles, flags: Options[], recipe: Recipe, fallback: (role: Role) => string): Configured {
  const { env } = process;
  const { settings, ignored } = resolveSettings(files, flags, env);
  const notices = ignored.map(
    (key) =>
      `deputant.json may lower a limit but not raise it, so its "${key}" is not used. Raise it with a flag or in ${userFile(env)}.`,
  );
  refuseSecrets(settings);
  const roles = { ...settings.roles };
  for (const role of Object.keys(roles) as Role[]) roles[role] ||= fallback(role);
  if (recipe.cheaperBuilder) roles.builder = cheaperModel(roles.builder);
  return { settings: { ...settings, roles, projectFile: files.project }, notices };
}

/** An MCP server's `env` may hold no secret, since it is stored with the run and shows on the server's command line. */
function refuseSecrets({ tools = {} }: Settings): void {
  for (const [server, { env = {} }] of Object.values(tools).flatMap(({ mcpServers = {} }) =>
    Object.entries(mcpServers),
  )) {
    const name = namedSecrets(env)[0]?.[0] ?? Object.keys(env).find((key) => env[key]?.startsWith("$"));
    if (name) {
      throw new DeputantError(
        "bad-setting",
        `The "env" of the MCP server ${server} takes only plain settings, and ${name} is a secret or a variable.\n` +
          `Set ${name} in your environment, and list it in sandbox.env instead.`,
      );
    }
  }
}

/** The default limits of 0.1.0. Where a run has one of these values, it did not come from a file. */
const OLD_DEFAULTS: Record<string, number> = { maxTokens: 20_000_000, turnTimeout: 30 * 60_000 };

/** A run stored by 0.1.0 has no copy of the file. So the file is taken to be where its settings differ from those `without` one. */
function inferProjectFile(stored: Settings, without: Settings): Options {
  const [values, otherwise] = [projectValues(stored), projectValues(without)];
  const entries = differingKeys(stored, without).flatMap((key): [string, unknown][] => {
    const value = values[key];
    if (key === "roles") {
      const { builder, reviewer, ...roles } = stored.roles;
      return Object.entries({ builder, reviewer, roles });
    }
    if (value === undefined || value === OLD_DEFAULTS[key]) return [];
    if (typeof value !== "number" || key === "checkpoint") return [[key, value]];
    // The file can only have lowered a limit.
    if (value > Number(otherwise[key])) return [];
    return [[key, /Time(out)?$/.test(key) ? `${value}ms` : value]];
  });
  return Object.fromEntries(entries);
}

function differingKeys(a: Settings, b: Settings): string[] {
  const [left, right] = [projectValues(a), projectValues(b)];
  return Object.keys({ ...left, ...right }).filter((key) => !isDeepStrictEqual(left[key], right[key]));
}

/** The settings that a project's file has a say in, by their names there. */
function projectValues(settings: Settings): Record<string, unknown> {
  const { limits, sandbox, notify, cluster, tools, projectFile, salt, ...others } = settings;
  return { ...others, ...limits };
}
