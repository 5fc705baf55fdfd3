// The worker on this machine.
import { rm } from "node:fs/promises";
import { join, relative } from "node:path";
import type { Job, JobIo, JobResults, Worker } from "./jobs.ts";
import { checkerFor, type Machine, repositoryOf } from "./machine.ts";
import { prove } from "./proof/prove.ts";
import { recoverTurn, snapshotOf, takeTurn } from "./turn.ts";

export class LocalWorker implements Worker {
  constructor(readonly machine: Machine) {}

  run<Kind extends Job["kind"]>(job: Job & { kind: Kind }, io: JobIo): Promise<JobResults[Kind]> {
    return this.#run(job, io) as Promise<JobResults[Kind]>;
  }

  async #run(job: Job, io: JobIo): Promise<JobResults[Job["kind"]]> {
    const { machine } = this;
    const { layout, repository } = machine;
    switch (job.kind) {
      case "turn":
        return takeTurn(machine, job, io);
      case "recover":
        return recoverTurn(machine, job, io);
      case "snapshot":
        return snapshotOf(machine, job.workspace);
      case "check": {
        const check = await checkerFor(machine, job.project).check(job, io.signal);
        return { ...check, runs: check.runs.map((run) => ({ ...run, log: relative(layout.root, run.log) })) };
      }
      case "proof":
        return prove(repositoryOf(machine).store, checkerFor(machine, job.project), job, io.signal);
      case "release":
        await repository?.pool.release(job.workspace);
        if (job.session) {
          await rm(join(layout.homes, job.session), { recursive: true, force: true }).catch(() => undefined);
        }
        return null;
      case "warm":
        await repositoryOf(machine).pool.warm(job.of, job.count, async (workspace) => {
          await workspace.checkout({ base: job.commit }, io.signal);
          await checkerFor(machine, job.project).prepare(workspace, job.commit, io.signal);
        });
        return null;
    }
  }
}
