// What a run's workspaces see of the user's refs: the main and base branches, their remote-tracking refs and the tags
// on them, as they were when the run started.
import { join } from "node:path";
import { textIn, writeWhole } from "../../files.ts";
import { git, tryGit } from "./git.ts";
import { mainBranchNames, type Repository } from "./repository.ts";
import type { Store } from "./store.ts";

export interface VisibleRefs {
  /** Object ids by full name. */
  refs: Record<string, string>;
  /** The main branch's ref, on origin if it is there. */
  main?: string;
  /** Origin's address, for tests that read it. */
  origin?: string;
}

const FILE = "visible-refs.json";
/** Replaced commits would make a tag or a pack seem to lie on a branch whose real history lacks it. */
export const REAL_HISTORY = { env: { GIT_NO_REPLACE_OBJECTS: "1" } };

/** `base` is what the person named as the start, which need not be a branch, and `commit` is what it stands for. */
export async function findVisibleRefs(repository: Repository, base: string, commit: string): Promise<VisibleRefs> {
  const { root } = repository;
  const [mainNames, baseRef, branches, url] = await Promise.all([
    mainBranchNames(repository),
    tryGit(root, ["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", base]),
    listRefs(root, ["refs/heads", "refs/remotes"]),
    tryGit(root, ["config", "remote.origin.url"]),
  ]);
  const refsOf = (name: string): string[] => {
    const upstream = branches.get(`refs/heads/${name}`)?.upstream ?? "";
    const tracked = upstream.startsWith("refs/remotes/") ? [upstream] : [];
    return [`refs/remotes/origin/${name}`, `refs/heads/${name}`, ...tracked].filter((ref) => branches.has(ref));
  };
  const main = mainNames.map(refsOf).find((refs) => refs.length > 0) ?? [];
  const own = baseRef.stdout.startsWith("refs/heads/") ? refsOf(baseRef.stdout.slice("refs/heads/".length)) : [];
  const wanted = new Set([...main, ...own, baseRef.stdout]);
  const chosen = [...branches].filter(([name]) => wanted.has(name));

  const tips = [commit, ...chosen.map(([, { id }]) => id)];
  const tags = await listRefs(root, [...tips.map((tip) => `--merged=${tip}`), "refs/tags"]);
  const refs = Object.fromEntries([...chosen, ...tags].map(([name, { id }]) => [name, id]));
  return { refs, main: main[0], origin: publicAddress(url.stdout) };
}

export function saveVisibleRefs(store: Store, visible: VisibleRefs): void {
  writeWhole(join(store.path, FILE), JSON.stringify(visible), { flush: true });
}

export function visibleRefsOf(store: Store): VisibleRefs {
  const text = textIn(join(store.path, FILE));
  return text ? JSON.parse(text) : { refs: {} };
}

async function listRefs(root: string, args: string[]): Promise<Map<string, { id: string; upstream: string }>> {
  const listing = await git(
    root,
    ["for-each-ref", "--format=%(refname) %(objectname) %(upstream)", ...args],
    REAL_HISTORY,
  );
  const lines = listing.split("\n").filter(Boolean);
  return new Map(
    lines.map((line) => line.split(" ")).map(([name = "", id = "", upstream = ""]) => [name, { id, upstream }]),
  );
}

/** The address without a login or a token. A folder on this machine has none that agents may learn. */
function publicAddress(address: string): string | undefined {
  if (/^[\w.-]+@[\w.-]+:/.test(address)) return address;
  if (!/^(https?|ssh|git):\/\//.test(address) || !URL.canParse(address)) return undefined;
  const { protocol, host, pathname } = new URL(address);
  return `${protocol}//${host}${pathname}`;
}
