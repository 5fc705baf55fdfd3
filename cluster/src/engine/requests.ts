// Putting a run and its jobs into commits that stand alone.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  type ClusterRun,
  type Job,
  namesIn,
  readGitSettings,
  type Store,
  storeBytes,
  storeGit,
  visibleRefsOf,
} from "deputant/internal";
import { resultsOn } from "../files.ts";
import { type Request, refOf, type Start } from "../protocol.ts";
import { writeMessage } from "../remote.ts";

const OBJECT_ID = /\b([0-9a-f]{64}|[0-9a-f]{40})\b/g;

export async function writeStart({ store, run, layout }: ClusterRun): Promise<string> {
  const visible = visibleRefsOf(store);
  const refs = Object.entries(visible.refs);
  const parents = [run.base, ...refs.flatMap(([name, id]) => (name.startsWith("refs/tags/") ? [] : id))];
  const revisions = [...refs.map(([, id]) => id), ...parents.map((id) => `^${id}`)];
  const tags = await storeBytes(store, ["pack-objects", "-q", "--revs", "--stdout"], {
    input: `${revisions.join("\n")}\n`,
  });
  const { excludes, attributes } = await readGitSettings(store.repository);
  const documents = Object.fromEntries(
    namesIn(layout.documents).map((name) => [name, readFileSync(join(layout.documents, name), "base64")]),
  );
  const body: Start = { documents, visible, tags: tags.toString("base64"), excludes, attributes };
  return writeMessage(store, refOf(run.id, "start"), { kind: "start", body, parents });
}

/** It carries each of the run's commits and trees that the job names, in a field or in its prompt. */
export async function writeRequest(
  { store, layout, agents }: ClusterRun,
  ref: string,
  job: Job,
  start: string,
): Promise<string> {
  const ids = [...new Set(JSON.stringify(job).replaceAll("\\n", " ").match(OBJECT_ID))];
  const found = await typesOf(store, [...ids, ...ids.map((id) => `${id}^{tree}`)]);
  const named = (type: string): string[] => ids.filter((id) => found.get(id) === type);
  const trees = [...found].flatMap(([id, type]) => (type === "tree" ? id : []));
  const body: Request =
    job.kind === "turn"
      ? { job, trees: [], files: {}, agentName: Object.keys(agents).find((name) => agents[name] === job.agent) }
      : { job, trees, files: resultsOn(layout, trees) };
  return writeMessage(store, ref, {
    kind: "request",
    body,
    parents: [start, ...named("commit")],
    trees: named("tree"),
  });
}

/** By id, for those of the names that stand for an object. */
async function typesOf(store: Store, names: string[]): Promise<Map<string, string>> {
  const input = names.map((name) => `${name}\n`).join("");
  const listing = await storeGit(store, ["cat-file", "--batch-check"], { input });
  return new Map([...listing.matchAll(/^(\w+) (\w+) \d+$/gm)].map(([, id = "", type = ""]) => [id, type]));
}
