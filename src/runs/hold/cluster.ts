// The way to the package that runs jobs on other machines. It is installed apart, since Temporal's SDK is large.
import { createRequire } from "node:module";
import { loadUserFile, parseFlags } from "../../config/load.ts";
import { type ClusterSettings, resolveSettings, type Settings } from "../../config/resolve.ts";
import type { Options } from "../../config/schema.ts";
import type { RunInfo } from "../../core/state.ts";
import { DeputantError, orUndefined } from "../../errors.ts";
import { packagePath } from "../../files.ts";
import type { Store } from "../../store/git/store.ts";
import type { RunLayout } from "../../store/layout.ts";
import type { Agent } from "../../worker/agents/agent.ts";
import type { Worker } from "../../worker/jobs.ts";

/** What deputant-cluster exports. */
export interface ClusterPackage {
  /** Throws where the server or the git remote cannot be used. */
  openCluster(run: ClusterRun): Promise<Cluster>;
  /** Takes jobs until the signal. */
  serve(worker: ClusterWorker): Promise<void>;
}

export interface ClusterRun {
  run: RunInfo;
  layout: RunLayout;
  store: Store;
  cluster: Required<ClusterSettings>;
  /** The run's named agents. */
  agents: Settings["agents"];
  secrets: string[];
  /** Reads the turns that the run took on this machine before it was given a server. */
  local: Worker;
  /** What the person should know of an agent that a worker has opened. */
  describe(spec: string, agent: AgentTraits): string[];
}

export type AgentTraits = Pick<Agent, "capabilities" | "notice">;

export interface Cluster extends Worker {
  /** Withdraws the run's jobs, and has the workers delete all that they keep for it. */
  forget(): Promise<void>;
  close(): Promise<void>;
}

export interface ClusterWorker extends Pick<WorkerOptions, "name" | "signal"> {
  settings: Settings;
  cluster: Required<ClusterSettings>;
  /** Is told, a line at a time, what the worker does. */
  progress(line: string): void;
}

export interface WorkerOptions extends Options {
  /** What runs call this worker. The default is the machine's name. */
  name?: string;
  /** Stops the worker, once it has handed back the work that is under way. */
  signal: AbortSignal;
  progress?(line: string): void;
}

const PACKAGE = "deputant-cluster";

export async function runWorker({ name, signal, progress = () => {}, ...flags }: WorkerOptions): Promise<void> {
  const files = { user: await loadUserFile(process.env), project: {} };
  const { settings } = resolveSettings(files, [parseFlags(flags)], process.env);
  if (!settings.cluster) {
    throw new DeputantError("bad-usage", "A worker needs a server.\nName it, as in --temporal localhost:7233");
  }
  const { serve } = await loadCluster();
  await serve({ settings, cluster: withRemote(settings.cluster), name, signal, progress });
}

export async function openCluster(run: Omit<ClusterRun, "cluster">, cluster: ClusterSettings): Promise<Cluster> {
  return (await loadCluster()).openCluster({ ...run, cluster: withRemote(cluster) });
}

function withRemote({ remote, ...cluster }: ClusterSettings): Required<ClusterSettings> {
  if (remote) return { ...cluster, remote };
  throw new DeputantError(
    "bad-usage",
    "--temporal needs a git remote that the run and its workers can all push to, since the code travels through it.\n" +
      "Name one, as in --git-remote origin or --git-remote git@example.com:team/relay.git",
  );
}

async function loadCluster(): Promise<ClusterPackage> {
  const require = createRequire(import.meta.url);
  const { version } = require(packagePath("package.json"));
  const found = orUndefined(() => require(`${PACKAGE}/package.json`).version, "MODULE_NOT_FOUND");
  if (found === version) return import(PACKAGE);
  throw new DeputantError(
    "no-cluster-package",
    `--temporal needs the package ${PACKAGE} ${version}, installed beside deputant. ${found ? `Yours is ${found}` : "It is not there"}.\n` +
      'In a clone of deputant, after npm ci: npm install --global "$(npm pack --silent)" "$(npm pack --silent ./cluster)"',
  );
}
