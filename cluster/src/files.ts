// The files of a run's folder that travel with jobs: logs for people to read, and what checks have found out, so that
// no worker runs tests that another has run.
import { mkdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { maskSecrets, namesIn, type RunLayout, TURN_FILES, textIn, writeWhole } from "deputant/internal";
import type { Files } from "./protocol.ts";

const RESULTS = "checks/results";
const OF_A_CHECK = /checks\/[\w-]+\/[\w-]+(\.\w+)?/g;
/** A result names its log by its whole path, which starts differently on each machine. */
const ROOT = "<run folder>";

export function resultsOn(layout: RunLayout, trees: string[]): Files {
  const names = namesIn(join(layout.root, RESULTS)).filter((name) => trees.some((tree) => name.startsWith(tree)));
  const paths = names.filter((name) => name.endsWith(".json")).map((name) => `${RESULTS}/${name}`);
  return read(layout, paths, (text) => text.replaceAll(rootInJson(layout), ROOT));
}

/** The logs of the commands that this data names. */
export function logsIn(layout: RunLayout, data: unknown): Files {
  const paths = JSON.stringify(data).match(OF_A_CHECK) ?? [];
  return read(
    layout,
    paths.filter((path) => !path.startsWith(RESULTS)),
  );
}

export function logsOfTurn(layout: RunLayout, key: number): Files {
  return read(layout, turnPaths(layout, key));
}

/** Writes those of the files that belong to checks, or to the turn with this key. Another machine chose the paths. */
export function saveFiles(layout: RunLayout, files: Files, secrets: string[], key?: number): void {
  for (const [path, text] of Object.entries(files)) {
    const belongs = key === undefined ? path.match(OF_A_CHECK)?.[0] === path : turnPaths(layout, key).includes(path);
    if (!belongs) continue;
    const file = join(layout.root, path);
    mkdirSync(dirname(file), { recursive: true });
    const isResult = path.startsWith(RESULTS);
    writeWhole(file, isResult ? text.replaceAll(ROOT, () => rootInJson(layout)) : maskSecrets(text, secrets));
  }
}

function read({ root }: RunLayout, paths: string[], change = (text: string): string => text): Files {
  return Object.fromEntries(
    paths.flatMap((path) => {
      const text = textIn(join(root, path));
      return text === undefined ? [] : [[path, change(text)]];
    }),
  );
}

function turnPaths(layout: RunLayout, key: number): string[] {
  return [TURN_FILES.prompt, TURN_FILES.transcript].map((name) => relative(layout.root, join(layout.turn(key), name)));
}

function rootInJson({ root }: RunLayout): string {
  return JSON.stringify(root).slice(1, -1);
}
