// The git remote, through which jobs, results, code and logs travel. Each message is a commit that holds one JSON file,
// with the commits that it names as parents and the trees that it names as folders.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { DeputantError, emptyTreeLike, FETCH, readFileAt, type Store, storeGit, tryGit } from "deputant/internal";
import { patiently, Unreachable, type Waiter } from "./outage.ts";

type Kind = "start" | "request" | "reply";

/** Stores a message under the ref, and resolves to its commit. */
export function writeMessage(
  store: Store,
  ref: string,
  { kind, body, parents, trees = [] }: { kind: Kind; body: unknown; parents: string[]; trees?: string[] },
): Promise<string> {
  const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}`;
  const lines = [
    `commit ${ref}\nmark :1\ncommitter deputant <deputant@localhost> now\n${data(kind)}`,
    ...[...new Set(parents)].map((parent, index) => `${index === 0 ? "from" : "merge"} ${parent}`),
    `deleteall\nM 100644 inline ${kind}.json\n${data(JSON.stringify(body))}`,
    ...trees.map((tree, index) => `M 040000 ${tree} tree-${index}`),
    "\nget-mark :1\n",
  ];
  return storeGit(store, ["fast-import", "--quiet", "--force", "--date-format=now"], { input: lines.join("\n") });
}

/** The text of the message, or `undefined` where the commit is none of that kind. */
export function readMessage(store: Store, commit: string, kind: Kind): Promise<string | undefined> {
  return readFileAt(store, commit, `${kind}.json`);
}

/** The first tree of the message. Git leaves out one that is empty. */
export async function treeIn(store: Store, commit: string): Promise<string> {
  const id = await storeGit(store, ["rev-parse", "--verify", commit]);
  return (await storeGit(store, ["ls-tree", "-d", "--object-only", id, "tree-0"])) || emptyTreeLike(id);
}

/** The address of a remote as a person named it in this folder: by its name there, its path or its address. */
export async function locateRemote(remote: string, cwd: string): Promise<string> {
  const { stdout } = await tryGit(cwd, ["config", "--get", `remote.${remote}.url`]);
  const address = stdout || remote;
  return existsSync(resolve(cwd, address)) ? resolve(cwd, address) : address;
}

/** No hook, signature, tag or submodule, whatever the person's settings say of their own pushes. */
const PUSH = ["push", "--porcelain", "--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no"];
/** What comes from another machine is only data: git hashes each object anew, and checks its form. */
const STRICT = { "fetch.fsckObjects": "true" };
const FSCK_COMPLAINT = /fsck error|^error: object /m;

export class Remote {
  constructor(
    /** The repository that it fetches into and pushes from. */
    private readonly gitDir: string,
    private readonly address: string,
    private readonly waiter: Waiter,
  ) {}

  /** Throws at once unless this machine may push there. `ref` is one that the remote lacks. */
  async check(ref: string): Promise<void> {
    const { code, stderr } = await this.#git([...PUSH, "--dry-run", "--", this.address, `:${ref}`]);
    if (code === 0) return;
    throw new DeputantError("bad-remote", `Cannot push to the git remote that --git-remote names.\n${stderr}`);
  }

  /** With `over`, only where the ref still holds that commit. Resolves to whether the ref now holds the new one. */
  push(ref: string, commit: string, over?: string): Promise<boolean> {
    const force = over ? `--force-with-lease=${ref}:${over}` : "--force";
    return patiently(this.waiter, async () => {
      const { code, stdout, stderr } = await this.#git([...PUSH, force, "--", this.address, `${commit}:${ref}`]);
      if (code === 0) return true;
      const tip = (await this.list(ref)).get(ref);
      if (tip === commit || (over && tip !== over)) return tip === commit;
      const [, , refusal] = /^!.*/m.exec(stdout)?.[0].split("\t") ?? [];
      if (refusal) throw new DeputantError("bad-remote", `The git remote refuses ${ref}: ${refusal}\n${stderr}`);
      throw unreachable(stderr);
    });
  }

  /**
   * Brings the ref here, and resolves to whether the remote has it. With `request`, all that the remote adds to that
   * commit is checked, and a `bad-reply` error says what git objects to.
   */
  fetch(ref: string, request?: string): Promise<boolean> {
    const args = [...FETCH, request ? `--negotiation-tip=${request}` : "--update-shallow"];
    return patiently(this.waiter, async () => {
      const { code, stderr } = await this.#git([...args, "--", this.address, `+${ref}:${ref}`], request ? STRICT : {});
      if (code === 0) return true;
      if (request && FSCK_COMPLAINT.test(stderr)) throw new DeputantError("bad-reply", stderr);
      if (!(await this.list(ref)).has(ref)) return false;
      throw unreachable(stderr);
    });
  }

  /** The commits of the refs that match the pattern. It tries once. */
  async list(pattern: string): Promise<Map<string, string>> {
    const { code, stdout, stderr } = await this.#git(["ls-remote", "--", this.address, pattern]);
    if (code !== 0) throw unreachable(stderr);
    return new Map([...stdout.matchAll(/^(\w+)\t(.+)$/gm)].map(([, commit = "", ref = ""]) => [ref, commit]));
  }

  /** It tries once. */
  async remove(refs: string[]): Promise<void> {
    if (refs.length === 0) return;
    const { code, stderr } = await this.#git([...PUSH, "--", this.address, ...refs.map((ref) => `:${ref}`)]);
    if (code !== 0) throw unreachable(stderr);
  }

  /** The person's own git settings stay on, since they hold the logins. A call on a dead line ends with the patience. */
  async #git(args: string[], config = {}): Promise<{ code: number; stdout: string; stderr: string }> {
    const { signal: stopped, timeoutMs } = this.waiter;
    const signal = AbortSignal.timeout(timeoutMs * (stopped.aborted ? 1 : 10));
    return tryGit(this.gitDir, args, { env: { GIT_DIR: this.gitDir }, config, signal }).catch((error: unknown) => {
      if (!signal.aborted) throw error;
      return { code: 1, stdout: "", stderr: "It did not answer in time." };
    });
  }
}

function unreachable(cause: string): Unreachable {
  return new Unreachable("The git remote is out of reach.", cause);
}
