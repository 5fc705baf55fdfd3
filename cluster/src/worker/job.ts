// One job on a worker: it fetches the request, runs it as the local worker would, and pushes the reply.
import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  changedFiles,
  copiedSecrets,
  DeputantError,
  definesAgent,
  type JobIo,
  LocalWorker,
  type Machine,
  maskWithin,
  messageOf,
  oneLine,
  readTurn,
  resolveAgent,
  type Settings,
  TURN_FILES,
  type TurnJob,
  type TurnLeft,
  treeOf,
  type Usage,
} from "deputant/internal";
import { logsIn, logsOfTurn, resultsOn, saveFiles } from "../files.ts";
import { type Heartbeat, type Order, type Reply, type Request, readRequest, refOf } from "../protocol.ts";
import { Remote, readMessage, writeMessage } from "../remote.ts";
import type { OpenRun, Runs } from "./runs.ts";
import type { Slots } from "./slots.ts";

export interface Host {
  settings: Settings;
  /** The git remote's address. */
  remote: string;
  runs: Runs;
  /** The worker is shutting down. */
  signal: AbortSignal;
  progress(line: string): void;
}

const LIVE_CHARS = 300;
const LIVE_NOTICES = 5;

export class RunningJob {
  /** Rejects only where no reply could be sent. */
  readonly done: Promise<void>;
  /** The workspace of a turn, once its request has been read. */
  workspace?: string;
  readonly #stopper = new AbortController();
  readonly #notices: Reply["notices"] = [];
  readonly #ref: string;
  #usage?: Usage;
  #remote?: Remote;
  #machine?: Machine;
  #key?: number;

  constructor(
    readonly order: Order,
    private readonly host: Host,
    private readonly slots: Slots,
  ) {
    this.#ref = refOf(order.run, order.name);
    this.done = host.runs
      .use(order, (run) => this.#perform(run))
      .catch((error: unknown) => {
        throw new Error(this.#masked(messageOf(error)));
      });
  }

  stop(): void {
    this.#stopper.abort();
  }

  /** Stops the job if the engine has given it up. */
  async stopIfWithdrawn(): Promise<void> {
    const refs = await this.#remote?.list(this.#ref).catch(() => undefined);
    if (refs && refs.get(this.#ref) !== this.order.request) this.stop();
  }

  heartbeat(): Heartbeat {
    const layout = this.#machine?.layout;
    const entries = layout && this.#key !== undefined ? readTurn(layout, this.#key, { tail: true }).transcript : [];
    // Before it is cut, since half a secret could not be masked.
    const lines = this.#masked(entries).map((entry) =>
      JSON.stringify(entry, (_, value) => (typeof value === "string" ? value.slice(0, LIVE_CHARS) : value)),
    );
    return { at: Date.now(), usage: this.#usage, notices: this.#masked(this.#notices.slice(-LIVE_NOTICES)), lines };
  }

  readonly #report: JobIo["report"] = (progress) => {
    if (progress.type === "usage") this.#usage = progress.usage;
    if (progress.type !== "notice" || this.#notices.some(({ text }) => text === progress.text)) return;
    this.#notices.push({ text: progress.text, warning: progress.warning });
  };

  #masked<T>(data: T): T {
    return maskWithin(data, this.#machine?.secrets ?? []);
  }

  async #perform(run: OpenRun): Promise<void> {
    const { order, host } = this;
    const { store, machine } = run;
    const remote = new Remote(store.path, host.remote, { ...order, signal: host.signal, report: this.#report });
    this.#remote = remote;
    this.#machine = machine;
    const commit = await run.fetch(order, remote);
    if (!commit) throw new Error("Its git remote does not have the job. Give it the same --git-remote as the run.");
    // It has been answered, and only the news of that was lost.
    if (commit !== order.request) return;

    const request = readRequest((await readMessage(store, commit, "request")) ?? "");
    const signal = AbortSignal.any([this.#stopper.signal, host.signal]);
    const title = `${order.run}: ${describe(request)}`;
    const { tree, files, ...outcome } = await this.slots
      .run(signal, () => {
        host.progress(title);
        return this.#run(run, request, { signal, report: this.#report });
      })
      .catch((error: unknown): Outcome => {
        if (signal.aborted) return { files: {} };
        const code = error instanceof DeputantError ? error.code : "step-failed";
        host.progress(`${title} failed. ${this.#masked(messageOf(error))}`);
        return { error: { code, message: messageOf(error) }, files: {} };
      });

    const body: Reply = {
      ...this.#masked({ ...outcome, notices: this.#notices }),
      leaving: host.signal.aborted,
      files,
    };
    const message = { kind: "reply" as const, body, parents: [commit], trees: tree ? [tree] : [] };
    const isTaken = await remote.push(this.#ref, await writeMessage(store, this.#ref, message), commit);
    if (!isTaken) host.progress(`${title} is no longer wanted, so its result is dropped.`);
  }

  async #run(run: OpenRun, { job, agentName, trees, files }: Request, io: JobIo): Promise<Outcome> {
    const { machine } = run;
    const { layout, agents, secrets } = machine;
    const worker = new LocalWorker(machine);
    if (job.kind !== "turn") {
      saveFiles(layout, files, secrets);
      const result = await worker.run(job, io);
      const results = resultsOn(layout, trees);
      const news = Object.fromEntries(Object.entries(results).filter(([path, text]) => files[path] !== text));
      return { result, files: { ...news, ...logsIn(layout, [result, news]) } };
    }

    const spec = ownSpec(this.host.settings, job.agent, agentName);
    const agent = agents.get(spec) ?? (await resolveAgent(spec, { env: process.env, cwd: process.cwd() }));
    agents.set(spec, agent);
    secrets.push(...(agent.secrets ?? []).filter((secret) => !secrets.includes(secret)));
    this.#key = job.key;
    this.workspace = job.workspace;
    // What an earlier session left in that workspace is no part of the stored work.
    const isNew = !existsSync(join(layout.turn(job.key), TURN_FILES.record));
    if (isNew && !this.order.continues) await worker.run({ kind: "release", workspace: job.workspace }, io);
    const session = this.order.continues ? job.session : undefined;
    const left = await withoutSecrets(run, job, await worker.run({ ...job, agent: spec, session }, io));
    return {
      // The owner's command stays on this machine.
      result: left && { ...left, session: { ...left.session, agent: job.agent } },
      tree: typeof left?.work === "object" ? left.work.snapshot.tree : undefined,
      agent: { capabilities: { ...agent.capabilities }, notice: agent.notice },
      files: logsOfTurn(layout, job.key),
    };
  }
}

type Outcome = Pick<Reply, "result" | "error" | "agent" | "files"> & { tree?: string };

/** A job only names its agent. What that name runs is for this machine's owner to say. */
function ownSpec({ agents, roles, fallback, escalate }: Settings, spec: string, name = spec): string {
  const named = Object.hasOwn(agents, name) && agents[name];
  if (named) return named;
  const own = [...Object.values(agents), ...Object.values(roles), fallback, escalate];
  if (!definesAgent(spec) || own.includes(spec)) return spec;
  throw new DeputantError(
    "agent-not-allowed",
    `The run asks for the agent "${oneLine(spec, 200)}", and only a worker's owner may give an agent's command or address.\n` +
      'Start the worker with the same --agent, or give the agent one name under "agents" in the user config file of each machine.',
  );
}

/** The engine cannot look for secrets that it does not know, and by then they would be on the remote. */
async function withoutSecrets(run: OpenRun, { place }: TurnJob, left: TurnLeft | null): Promise<TurnLeft | null> {
  if (typeof left?.work !== "object" || place.kind !== "build") return left;
  const { store, machine } = run;
  const { on, snapshot } = left.work;
  const files = (await changedFiles(store, on.base, snapshot.tree)).map(({ path }) => path);
  const problems = await copiedSecrets(store, { base: on.base, tree: snapshot.tree, files }, machine.secrets);
  if (problems.length === 0) return left;
  const tree = await treeOf(store, place.commit ?? place.on.base);
  return { ...left, work: { on, snapshot: { tree, problems, refused: true } } };
}

function describe({ job }: Request): string {
  if (job.kind !== "turn") return job.kind;
  return oneLine(job.task ? `${job.gate ?? job.role} of task ${job.task}` : (job.gate ?? job.role), 100);
}
