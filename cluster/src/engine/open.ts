// Refusing, before anything starts, a run whose project, server, remote or workers will not do.
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type Cluster, type ClusterRun, DeputantError, filtersUsed, findSubmodules } from "deputant/internal";
import { UNATTENDED } from "../outage.ts";
import { refOf } from "../protocol.ts";
import { locateRemote } from "../remote.ts";
import { Dispatcher } from "./dispatcher.ts";
import { openServer, type Server } from "./server.ts";

/** Workers that were started together with a run have this long to appear. */
const FIRST_LOOK_MS = 5000;

export async function openCluster(given: ClusterRun): Promise<Cluster> {
  const { run, layout, cluster } = given;
  await refuseWhatCannotTravel(given);
  const remote = await locateRemote(cluster.remote, existsSync(run.cwd) ? run.cwd : run.folder);
  const server = await openServer(cluster.address, cluster.timeoutMs);
  const opened = new Dispatcher(given, server, remote);
  try {
    await opened.remote(UNATTENDED).check(refOf(run.id, "trial"));
    // A run that exists may have results to collect, with or without a worker.
    if (!existsSync(layout.journal)) await needWorker(server, cluster);
    return opened;
  } catch (error) {
    await server.close();
    throw error;
  }
}

async function needWorker(server: Server, { address, remote }: ClusterRun["cluster"]): Promise<void> {
  const until = Date.now() + FIRST_LOOK_MS;
  for (;;) {
    const { problem } = await server.lookForWorkers();
    if (!problem) return;
    if (Date.now() > until) {
      const advice = `Start one of this version: deputant worker --temporal ${address} --git-remote ${remote}`;
      throw new DeputantError("no-worker", `${problem}\n${advice}`);
    }
    await sleep(1000);
  }
}

/** Workspaces get these from the person's checkout, which no worker has. Without them, tests would run on other files. */
async function refuseWhatCannotTravel({ store, run }: ClusterRun): Promise<void> {
  const [submodule] = await findSubmodules(store, run.base);
  const [filter] = await filtersUsed(store.repository);
  const found = submodule ? `a submodule, ${submodule.path}` : filter && `files under the git filter ${filter.name}`;
  if (!found) return;
  throw new DeputantError(
    "cannot-travel",
    `${run.folder} has ${found}, which workers on other machines cannot get.\nRun it on this machine, with --temporal "".`,
  );
}
