import { join } from "node:path";
import type { Agent } from "../agents/agent.ts";
import { createChecker } from "../check/checker.ts";
import { cacheFolder, stateFolder } from "../config/folders.ts";
import type { Settings } from "../config/settings.ts";
import type { RunInfo } from "../core/state.ts";
import type { Context, Workshop } from "../engine/context.ts";
import { readFiles } from "../git/objects.ts";
import { openStore } from "../git/open-store.ts";
import { openPool } from "../git/workspace/pool.ts";
import type { RunLayout } from "../journal/layout.ts";
import { checkOverride } from "../prompts/render.ts";
import { openSandbox } from "../sandbox/open.ts";
import type { Role } from "../vocabulary.ts";
import { locate, repositoryOf } from "./project.ts";
import { secretsOf } from "./secrets.ts";

/** All of a context but its journal, which a new run gets only once this much has worked. */
export type Equipment = Omit<Context, "journal">;

/** The caller closes `sandbox`. */
export async function equip(
  layout: RunLayout,
  run: RunInfo,
  settings: Settings,
  agents = new Map<string, Agent>(),
): Promise<Equipment> {
  const { enabled, files, ...extra } = settings.sandbox;
  const secrets = [...secretsOf({ run, settings }), ...[...agents.values()].flatMap((agent) => agent.secrets ?? [])];
  const [sandbox, project] = await Promise.all([
    openSandbox({
      confined: enabled,
      owner: run.id,
      cacheFolder: join(cacheFolder(process.env), "packages"),
      hidden: [run.folder, stateFolder(process.env)],
      extra,
      secrets,
    }),
    // A failure here must not leave the sandbox open, so it surfaces below.
    run.recipe.place === "workspace" ? locate({ cwd: run.folder }).catch(() => ({ cwd: run.folder })) : undefined,
  ]);
  try {
    const store = project && (await openStore(repositoryOf(project), layout.store));
    const repository = store && openWorkshop(store, { layout, run, settings, sandbox, secrets });
    const overrides = repository ? await readOverrides(repository, run, settings) : {};
    return { layout, sandbox, agents, secrets, repository, overrides, ticks: new Map(), spending: new Map() };
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}

function openWorkshop(
  store: Workshop["store"],
  {
    layout,
    run,
    settings,
    sandbox,
    secrets,
  }: Pick<Equipment, "layout" | "sandbox" | "secrets"> & { run: RunInfo; settings: Settings },
): Workshop {
  const pool = openPool({ store, sandbox, folder: layout.project.workspaces, carry: settings.sandbox.files });
  const checker = createChecker({
    store,
    pool,
    sandbox,
    secrets,
    runId: run.id,
    setup: settings.setup,
    test: settings.test,
    knownFailures: settings.knownFailures,
    base: run.base,
    timeoutMs: settings.limits.commandTimeout,
    concurrency: settings.serial ? 1 : settings.jobs,
    logFolder: layout.checks,
  });
  return { store, pool, checker };
}

/** From the commit before the work, so that no change steers its own review. */
async function readOverrides({ store }: Workshop, run: RunInfo, { roles }: Settings): Promise<Context["overrides"]> {
  const paths = new Map((Object.keys(roles) as Role[]).map((role) => [`.deputant/prompts/${role}.md`, role]));
  const files = await readFiles(store, run.subject?.since ?? run.base, [...paths.keys()]);
  return Object.fromEntries(
    [...files].map(([path, { content }]) => {
      const text = new TextDecoder().decode(content);
      checkOverride(text, path);
      return [paths.get(path), text];
    }),
  );
}
