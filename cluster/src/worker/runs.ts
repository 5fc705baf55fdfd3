// What a worker keeps for each run that it has had a job of: a store, workspaces, and a sandbox by its owner's settings.
import { existsSync, statSync } from "node:fs";
import { cp, mkdir, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import {
  carriedPaths,
  git,
  layoutAt,
  type Machine,
  namesIn,
  openMachine,
  openStore,
  ROLES,
  type RunLayout,
  releaseWorkspaces,
  removeTree,
  revealPassedOn,
  runLayout,
  type Settings,
  type Store,
  saveVisibleRefs,
  secretsOf,
  stopSurvivors,
  storeGit,
} from "deputant/internal";
import { type Order, type RunName, refOf, type Start } from "../protocol.ts";
import { type Remote, readMessage } from "../remote.ts";

export interface OpenRun {
  machine: Machine;
  store: Store;
  /** Brings a job's ref here, with all that the run's jobs share. Resolves to its commit, if the remote has it. */
  fetch(order: Order, remote: Remote): Promise<string | undefined>;
}

interface Entry {
  opening: Promise<OpenRun>;
  users: number;
  idle?: NodeJS.Timeout;
  forgotten?: boolean;
}

const IDLE_MS = 60_000;
/** A stopped run may come back for its sessions. After this long, they start afresh. */
const KEPT_MS = 7 * 86_400_000;

export class Runs {
  readonly #open = new Map<string, Entry>();
  /** Opening, closing and deleting take turns. */
  #last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly folder: string,
    private readonly settings: Settings,
  ) {}

  async use<T>(order: Order, work: (run: OpenRun) => Promise<T>): Promise<T> {
    const layout = this.#layoutOf(order);
    const entry = this.#open.get(layout.root) ?? {
      opening: this.#inTurn(() => openRun(layout, this.settings, order.request.length === 64 ? "sha256" : "sha1")),
      users: 0,
    };
    this.#open.set(layout.root, entry);
    clearTimeout(entry.idle);
    Object.assign(entry, { users: entry.users + 1, forgotten: false });
    try {
      const run = await entry.opening.catch((error: unknown) => {
        this.#open.delete(layout.root);
        throw error;
      });
      return await work(run);
    } finally {
      if (--entry.users === 0 && this.#open.get(layout.root) === entry) {
        entry.idle = setTimeout(() => this.#close(layout).catch(() => {}), entry.forgotten ? 0 : IDLE_MS);
      }
    }
  }

  async release(name: RunName, workspace: string, session?: string): Promise<void> {
    const { project, homes } = this.#layoutOf(name);
    await releaseWorkspaces(project.workspaces, (owner) => owner === workspace);
    if (session) await removeTree(join(homes, session));
  }

  /** Deletes the run, once any job of it has ended. */
  async forget(name: RunName): Promise<void> {
    const layout = this.#layoutOf(name);
    const entry = this.#open.get(layout.root);
    if (!entry) return this.#inTurn(() => removeRun(layout));
    entry.forgotten = true;
    if (entry.users === 0) await this.#close(layout);
  }

  /** Deletes the runs that have not been opened for long, and the workspaces of projects that have had none. */
  expire(): Promise<void> {
    const isOld = (path: string): boolean => !existsSync(path) || Date.now() - statSync(path).mtimeMs > KEPT_MS;
    return this.#inTurn(async () => {
      for (const project of namesIn(this.folder).map((name) => layoutAt(join(this.folder, name)))) {
        const runs = namesIn(project.runs).map((id) => runLayout(project, id));
        if (runs.length === 0 && isOld(project.runs)) await removeTree(project.root);
        for (const run of runs) if (!this.#open.has(run.root) && isOld(run.lease)) await removeRun(run);
      }
    });
  }

  async close(): Promise<void> {
    for (const { opening } of [...this.#open.values()]) await this.#close((await opening).machine.layout);
    await this.#last;
  }

  #close(layout: RunLayout): Promise<void> {
    const entry = this.#open.get(layout.root);
    this.#open.delete(layout.root);
    clearTimeout(entry?.idle);
    return this.#inTurn(async () => {
      await (await entry?.opening)?.machine.sandbox.close();
      if (entry?.forgotten) await removeRun(layout);
    });
  }

  #inTurn<T>(step: () => Promise<T>): Promise<T> {
    const result = this.#last.then(step);
    this.#last = result.catch(() => undefined);
    return result;
  }

  #layoutOf({ project, run }: RunName): RunLayout {
    return runLayout(layoutAt(join(this.folder, project)), run);
  }
}

async function openRun(layout: RunLayout, settings: Settings, hash: string): Promise<OpenRun> {
  // An empty repository stands in for the person's checkout. It holds the files that the owner has copied into workspaces.
  const root = join(layout.root, "checkout");
  const repository = { root, commonDir: join(root, ".git") };
  await mkdir(root, { recursive: true, mode: 0o700 });
  // Its time says when the run was last opened.
  await writeFile(layout.lease, "");
  await git(root, ["init", "--quiet", "--template=", `--object-format=${hash}`]);
  for (const file of carriedPaths(process.cwd(), settings.sandbox.files).filter((path) => existsSync(path))) {
    await cp(file, join(root, file), { recursive: true, dereference: true });
  }
  const store = await openStore(repository, layout.store);

  // The path marks its processes, since the engine or another worker may share this machine and the run's id.
  const run = { id: layout.root, folder: root };
  await stopSurvivors(run.id);
  const machine = await openMachine({
    ...{ layout, run, settings, store, roles: [...ROLES], agents: new Map() },
    secrets: secretsOf({ run, settings }),
    reveal: (command) => revealPassedOn({ run, settings }, command),
  });

  let first: Promise<unknown> | undefined;
  const applied = new Map<string, Promise<void>>();
  return {
    machine,
    store,
    async fetch({ name }, remote) {
      const ref = refOf(layout.id, name);
      // The first job brings the history, and the others wait for that rather than bring it too.
      const fetching = Promise.resolve(first).then(() => remote.fetch(ref));
      first ??= fetching.catch(() => undefined);
      if (!(await fetching)) return undefined;
      const [commit, start = ""] = (await storeGit(store, ["rev-parse", ref, `${ref}^`])).split("\n");
      if (!applied.has(start)) applied.set(start, applyStart(layout, store, start));
      await applied.get(start);
      return commit;
    },
  };
}

async function applyStart({ documents: folder }: RunLayout, store: Store, commit: string): Promise<void> {
  const text = await readMessage(store, commit, "start");
  if (!text) return;
  const { documents, visible, tags, excludes, attributes }: Start = JSON.parse(text);
  await storeGit(store, ["unpack-objects", "-q"], { input: Buffer.from(tags, "base64") });
  saveVisibleRefs(store, visible);
  const info = join(store.repository.commonDir, "info");
  await mkdir(info, { recursive: true });
  await writeFile(join(info, "exclude"), excludes);
  await writeFile(join(info, "attributes"), attributes);

  await mkdir(folder, { recursive: true });
  for (const [name, content] of Object.entries(documents)) {
    await rm(join(folder, basename(name)), { force: true });
    await writeFile(join(folder, basename(name)), content, { encoding: "base64", mode: 0o444 });
  }
}

async function removeRun({ id, project, root }: RunLayout): Promise<void> {
  await releaseWorkspaces(project.workspaces, (owner) => owner.startsWith(`${id}/`));
  await removeTree(root);
}
