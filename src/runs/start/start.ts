import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { parseFlags } from "../../config/load.ts";
import type { Options } from "../../config/schema.ts";
import type { Input } from "../../core/events.ts";
import { BUILT_IN_GATES, type OwnGate, withOwnGates } from "../../core/own-gates.ts";
import type { Recipe } from "../../core/recipes.ts";
import type { RunInfo, Source, TaskSeed } from "../../core/state.ts";
import { projectOf } from "../../engine/engine.ts";
import { DeputantError } from "../../errors.ts";
import { checkSigning } from "../../store/git/commits.ts";
import { freeBranchName } from "../../store/git/repository.ts";
import { openStore } from "../../store/git/store.ts";
import { Journal } from "../../store/journal.ts";
import { type RunLayout, runLayout } from "../../store/layout.ts";
import { acquire, isHeld, type Lease } from "../../store/lease.ts";
import { checkerFor } from "../../worker/machine.ts";
import { refuseBrokenFilters } from "../../worker/workspace/filters.ts";
import { checkDetach, detach } from "../hold/detach.ts";
import { alreadyRunning, letGo, operate } from "../hold/operate.ts";
import { makeRoom } from "../hold/release.ts";
import { standInsOf } from "../hold/secrets.ts";
import { type ChannelOpener, type HeldRun, openServices } from "../hold/services.ts";
import { flagsOf, type RunOptions } from "../options.ts";
import { locate, newRunId, type Project, readJournal, repositoryOf, runsOf } from "../project.ts";
import { Run } from "../run.ts";
import { applyRetention } from "../upkeep/clean.ts";
import { announceCommands } from "./choose-commands.ts";
import { type Configured, configure } from "./configure.ts";
import { openSpecialists } from "./specialists.ts";

/** What every recipe knows before it makes its tasks. */
export interface StartContext extends Configured {
  project: Project;
  recipe: Recipe;
  options: RunOptions;
  flags: Options;
  layout: RunLayout;
}

export interface NewRun {
  run: Omit<RunInfo, "id" | "recipe" | "depth"> & { depth?: number };
  source: Source;
  tasks: TaskSeed[];
  /** What to name the branch after, for a recipe that makes one. */
  branch?: string;
  wantsSequencer?: boolean;
  notices?: string[];
  openChannel?: ChannelOpener;
}

/** Reads the settings, and removes expired runs. Nothing is stored yet. */
export async function prepareStart(recipe: Recipe, options: RunOptions): Promise<StartContext> {
  checkDetach(options);
  const flags = parseFlags(flagsOf(options));
  const project = await locate(options);
  const root = recipe.place === "workspace" ? repositoryOf(project).root : (project.repository?.root ?? project.cwd);
  const configured = await configure(root, recipe, [flags]);
  await applyRetention(project.layout);
  return { ...configured, project, recipe, options, flags, layout: runLayout(project.layout, newRunId(recipe.name)) };
}

/** Checks all that can be checked, stores the run, and sets it going. */
export async function start(given: StartContext, drafted: NewRun): Promise<Run> {
  const { context, draft } = withStandIns(given, drafted);
  const { layout, settings, options, project } = context;
  const leaveNothing = async (error: unknown): Promise<never> => {
    await rm(layout.root, { recursive: true, force: true });
    throw error;
  };
  const recipe = await recipeWithGates(context, draft.run.base).catch(leaveNothing);
  const run: RunInfo = { depth: 1, ...draft.run, id: layout.id, recipe, shareJobs: options.shareJobs };
  const agents = { tasks: draft.tasks, cwd: project.cwd, custom: options.customAgents };
  const services = await openServices({ layout, run, settings, agents }).catch(leaveNothing);
  let lease: Lease | undefined;
  let held: HeldRun;
  try {
    const { repository } = services.machine;
    const builds = draft.tasks.some(({ role }) => role === "builder");
    if (builds) await makeRoom(project.layout);
    const commands = repository && builds ? await announceCommands(repository.store, run.base, settings) : [];
    if (repository) {
      const checker = checkerFor(services.machine, projectOf({ run, settings }));
      await refuseBrokenFilters(repository, run.base, (workspace) => checker.prepare(workspace, run.base));
      if (draft.branch) await checkSigning(repository.store, options.signal);
    }
    await mkdir(layout.documents, { recursive: true, mode: 0o700 });
    lease = await acquire(layout.lease, 1000);
    await createJournal(context, draft, run);
    held = { ...services, journal: new Journal(layout.journal) };
    const notices = [...context.notices, ...(draft.notices ?? []), ...services.notices];
    held.journal.append(...commands, ...notices.map((text): Input => ({ type: "notice", text })));
    if (!lease) throw alreadyRunning(held.journal);
  } catch (error) {
    await services.close().finally(() => lease?.release());
    return leaveNothing(error);
  }

  if (options.detach) {
    await letGo(held.journal, lease, held);
    await detach(layout, options);
    return new Run(layout, undefined, draft.openChannel);
  }
  const done = operate(held, lease, options.signal, draft.openChannel).then(() => refuseRedBaseline(held));
  return new Run(layout, { journal: held.journal, done }, draft.openChannel);
}

/** Replaces the secrets in all that the run stores. Paths stay as they are, since they have to keep working. */
function withStandIns(context: StartContext, draft: NewRun): { context: StartContext; draft: NewRun } {
  const { settings, flags } = context;
  const { run, source, tasks, branch, notices } = draft;
  const { hide, hideIn } = standInsOf({ run, settings });
  return {
    context: { ...context, settings: hideIn(settings), flags: hideIn(flags) },
    draft: {
      ...draft,
      ...hide({ tasks, branch, notices }),
      run: { ...run, title: hide(run.title) },
      source: { ...source, context: hide(source.context) },
    },
  };
}

/** Creates the journal, whole or not at all. The project's lock keeps two starts from taking one branch or one plan. */
async function createJournal(context: StartContext, draft: NewRun, run: RunInfo): Promise<void> {
  const { layout, project, settings, flags } = context;
  const { source, tasks, wantsSequencer = false } = draft;
  const lock = draft.branch ? await acquire(join(project.layout.root, "start.lease"), 60_000) : undefined;
  if (draft.branch && !lock) {
    throw new DeputantError(
      "busy",
      "Another run has been starting in this repository for a minute.\nEnd its process, then try again.",
    );
  }
  try {
    const branch = draft.branch ? await claimBranch(context, draft.branch, source) : undefined;
    const started = { run, source, tasks, wantsSequencer, settings, flags: [flags], pid: process.pid, branch };
    Journal.create(`${layout.journal}.new`, { type: "started", ...started });
    await rename(`${layout.journal}.new`, layout.journal);
  } finally {
    lock?.release();
  }
}

/** A name that no branch or live run has. Throws where a live run is already doing the same plan or brief. */
async function claimBranch({ project, recipe }: StartContext, name: string, { digest }: Source): Promise<string> {
  const held = runsOf(project.layout).filter((other) => isHeld(other.lease));
  const live = held.flatMap((other) => readJournal(other) ?? []);
  const twin = live.find(({ state }) => state.active && recipe.onePerText && state.source.digest === digest);
  if (twin) throw alreadyRunning(twin);
  const taken = live.flatMap(({ state }) => state.branch ?? []);
  return freeBranchName(repositoryOf(project), `deputant/${slugOf(name)}`, taken);
}

/** A run that never got past its baseline leaves nothing behind. */
async function refuseRedBaseline({ journal, layout }: HeldRun): Promise<void> {
  const { halt } = journal.state;
  if (halt?.kind !== "error" || halt.code !== "red-baseline") return;
  await rm(layout.root, { recursive: true, force: true });
  throw new DeputantError(halt.code, halt.message);
}

function slugOf(name: string): string {
  const slug = name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "-");
  return [...slug].slice(0, 50).join("").replace(/^-|-$/g, "") || "work";
}

/** The recipe with the gates that the settings add, where it has any. Specialists are read from the `base` commit. */
async function recipeWithGates({ recipe, settings, project, layout }: StartContext, base: string): Promise<Recipe> {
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
