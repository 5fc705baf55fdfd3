import { posix } from "node:path";
import type { Change } from "../../vocabulary.ts";
import { readDiff } from "../read-diff.ts";
import { isSteering } from "../steering.ts";
import type { Store } from "../store.ts";
import { addsConflictMarkers } from "./conflict-markers.ts";
import { packageEdits } from "./package-edits.ts";
import { type Lines, testEdits } from "./test-edits.ts";

interface Inspection {
  files: string[];
  /** Files to which the change adds conflict markers. */
  conflictMarkers: string[];
  /** Sentences for the reviewers. Text from the change appears in them only as a JSON string. */
  facts: string[];
}

/** Takes one git call, and two more if a `package.json` changed. */
export async function inspectChange(store: Store, change: Change): Promise<Inspection> {
  const diff = await readDiff(store, change.base, change.tree, 0);
  const conflictMarkers: string[] = [];
  const facts: string[] = [];
  for await (const [file, patch] of diff.patches) {
    const lines = linesOf(patch);
    if (addsConflictMarkers(file.path, lines.added)) conflictMarkers.push(file.path);
    if (isSteering(file.path)) {
      facts.push(`${JSON.stringify(file.path)}, which instructs or configures agents, was ${file.status}.`);
    }
    facts.push(...testEdits(file, lines));
  }

  const files = diff.files.map((file) => file.path);
  const manifests = files.filter((path) => posix.basename(path) === "package.json");
  return { files, conflictMarkers, facts: facts.concat(await packageEdits(store, change, manifests)) };
}

function linesOf(patch: string): Lines {
  const start = patch.indexOf("\n@@");
  const lines = start < 0 ? [] : patch.slice(start).split("\n");
  const signed = (sign: string) => lines.filter((line) => line.startsWith(sign)).map((line) => line.slice(1));
  return { added: signed("+"), removed: signed("-") };
}
