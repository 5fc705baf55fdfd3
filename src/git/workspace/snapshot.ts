import { constants } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { DeputantError } from "../../errors.ts";
import { gitFailure } from "../git.ts";
import { treeOf } from "../objects.ts";
import { type Store, storeGit } from "../store.ts";
import { hiddenPatterns } from "./excludes.ts";
import { runScript } from "./script.ts";
import { lastCheckout, lastSetUp, type Site } from "./site.ts";

export interface Snapshot {
  /** Where git refuses the files, this is the tree that was checked out, and `problems` says why. */
  tree: string;
  /** Sentences for the builder. Any of them fails the check. */
  problems: string[];
  refused?: boolean;
}

const REFUSED = 3;
const OUT_OF_SPACE = /No space left|quota exceeded/i;

export async function snapshot(site: Site, signal?: AbortSignal): Promise<Snapshot> {
  const last = lastCheckout(site);
  if (!last) throw new Error(`${site.path} has no completed checkout to take a snapshot of.`);

  const exit = await runScript(site, "snapshot", {
    excludes: hiddenPatterns([...lastSetUp(site).made, ...last.carried]),
    env: { COMMIT: last.commit },
    allow: REFUSED,
    signal,
  });
  const values = (label: string) =>
    exit.stdout.split("\n").flatMap((line) => (line.startsWith(`${label} `) ? [line.slice(label.length + 1)] : []));

  const refusal =
    exit.code === REFUSED ? exit.stderr : await importPack(site.store, join(site.scriptHome, "pack"), signal);
  if (refusal !== undefined) {
    if (OUT_OF_SPACE.test(refusal)) throw new DeputantError("disk-full", `The disk that holds ${site.path} is full.`);
    const reason = refusal.trim().slice(-1000).replaceAll(site.path, ".");
    return {
      tree: await treeOf(site.store, last.commit),
      problems: [`Git refuses to record the files: ${reason}`],
      refused: true,
    };
  }

  const [tree = ""] = values("tree");
  await storeGit(site.store, ["cat-file", "-e", "--end-of-options", `${tree}^{tree}`], { signal });
  return {
    tree,
    problems: values("submodule").map(
      (path) => `${path} is a submodule, and edits inside it cannot land. Undo them, and report what it needs.`,
    ),
  };
}

/**
 * The pack comes out of the sandbox, so it is only data: git hashes each object anew, and checks its form and that
 * all it refers to exists. Resolves to git's complaint about the contents, if it has one.
 */
async function importPack(store: Store, pack: string, signal?: AbortSignal): Promise<string | undefined> {
  const file = await open(pack, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const { failed, stderr } = await execa("git", ["unpack-objects", "-q", "--strict"], {
      cwd: store.path,
      stdin: file.fd as 3,
      extendEnv: false,
      env: { PATH: process.env.PATH, LC_ALL: "C", GIT_DIR: store.path, GIT_CONFIG_NOSYSTEM: "1" },
      cancelSignal: signal,
      reject: false,
    });
    signal?.throwIfAborted();
    if (failed && !/fsck error|^error: object /m.test(stderr)) throw gitFailure(store.path, ["unpack-objects"], stderr);
    return failed ? stderr : undefined;
  } finally {
    await file.close();
  }
}
