// The documents that a plan relies on, made readable for agents that cannot see the user's checkout.
import { chmod, copyFile, mkdir, realpath, rm, stat } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { expandHome } from "../../config/folders.ts";
import type { Source } from "../../core/state.ts";
import { MAX_PLAN_BYTES } from "../../plan/read.ts";
import { readFiles } from "../../store/git/objects.ts";
import type { PlanOptions } from "../options.ts";
import type { Base } from "./base.ts";

const MOST_DOCUMENTS = 50;

export interface Documents {
  documents: Source["documents"];
  /** The plan's own path in the repository, where the base holds it. */
  tracked?: string;
  /** Uncommitted paths that the run does not see even as a copy. */
  leftBehind: string[];
  notices: string[];
}

/** Copies into `folder` those that agents may read and that the base does not hold. The `known` ones stay as they are. */
export async function gatherDocuments(
  plan: { path?: string; companions: string[]; references: string[] },
  { store, where, leftBehind }: Base,
  folder: string,
  allowOutside: PlanOptions["allowOutside"],
  known: Source["documents"] = [],
): Promise<Documents> {
  const root = where.folder;
  const beside = plan.path ? dirname(plan.path) : where.cwd;
  const found = new Map<string, string>();
  const wanted = [
    ...(plan.path ? plan.companions : []).map((name) => ({ name, places: [beside] })),
    ...plan.references.map((name) => ({ name, places: [beside, root] })),
  ];
  for (const { name, places } of wanted) {
    const [file] = (
      await Promise.all(places.map((place) => realFile(resolve(place, expandHome(name, process.env)))))
    ).flat();
    if (file && file !== plan.path && !found.has(file) && found.size < MOST_DOCUMENTS) found.set(file, name);
  }

  const inside = (file: string): string | undefined => (file.startsWith(`${root}/`) ? relative(root, file) : undefined);
  const nameOf = (file: string, written: string): string => inside(file) ?? written;
  for (const [file, written] of found) if (known.some(({ name }) => name === nameOf(file, written))) found.delete(file);
  const committed = await readFiles(
    store,
    where.base,
    [...found.keys(), plan.path ?? ""].flatMap((file) => inside(file) ?? []),
  );
  const isCommitted = (path = ""): boolean => committed.has(path) && !leftBehind.includes(path);
  // A file that git ignores may hold secrets. So a plan can hand it to agents only if it is Markdown, or with consent.
  const isShared = (path?: string): boolean =>
    path !== undefined && (committed.has(path) || leftBehind.includes(path) || path.endsWith(".md"));
  const outside = [...found.keys()].filter((file) => !isShared(inside(file)));
  const allowed =
    outside.length === 0 || (typeof allowOutside === "function" ? await allowOutside(outside) : allowOutside);

  const copies = new Map<string, string>();
  const documents = [...found].map(([file, written]) => {
    const path = inside(file);
    const name = nameOf(file, written);
    if (path && isCommitted(path)) return { name, path: `./${path}` };
    if (!allowed && outside.includes(file)) return { name, path: "not available; ask if you need it" };
    const copy = `${known.length + copies.size + 1}-${basename(file)}`;
    copies.set(file, copy);
    return { name, path: copy, copy: true };
  });
  await mkdir(folder, { recursive: true, mode: 0o700 });
  for (const [file, copy] of copies) {
    // A resume that was refused may have left a read-only copy here.
    await rm(join(folder, copy), { force: true });
    await copyFile(file, join(folder, copy));
    await chmod(join(folder, copy), 0o444);
  }
  const own = plan.path && inside(plan.path);
  return {
    documents: [...known, ...documents],
    tracked: own && committed.has(own) ? own : undefined,
    leftBehind: leftBehind.filter((path) => path !== own && !copies.has(join(root, path))),
    notices: allowed
      ? []
      : [
          `Agents are not given ${outside.join(", ")}, which the plan names but the repository does not hold. To allow it, use --allow-outside.`,
        ],
  };
}

async function realFile(path: string): Promise<string[]> {
  const stats = await stat(path).catch(() => undefined);
  return stats?.isFile() && stats.size <= MAX_PLAN_BYTES ? [await realpath(path)] : [];
}
