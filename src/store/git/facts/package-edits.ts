import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { parseAs } from "../../../json.ts";
import type { Change } from "../../../vocabulary.ts";
import { readFiles } from "../objects.ts";
import type { Store } from "../store.ts";

const RUNNERS = ["jest", "vitest", "mocha", "ava", "tap", "c8", "nyc"];
const manifestSchema = z.looseObject({ scripts: z.record(z.string(), z.string()).default({}) });
type Manifest = z.infer<typeof manifestSchema>;

/** Sentences about what the change does to the test scripts and test settings in these `package.json` files. */
export async function packageEdits(store: Store, change: Change, paths: string[]): Promise<string[]> {
  const [before, after] = await Promise.all([
    readFiles(store, change.base, paths),
    readFiles(store, change.tree, paths),
  ]);
  return paths.flatMap((path) => {
    const old = parse(before.get(path)?.content);
    const now = parse(after.get(path)?.content);
    const where = `in ${JSON.stringify(path)}`;
    const scripts = [...new Set([...testScripts(old), ...testScripts(now)])]
      .filter((name) => old.scripts[name] !== now.scripts[name])
      .map(
        (name) =>
          `The test script ${show(name)} ${where} changed from ${show(old.scripts[name])} to ${show(now.scripts[name])}.`,
      );
    const runners = RUNNERS.filter((runner) => !isDeepStrictEqual(old[runner], now[runner]));
    return [...scripts, ...runners.map((runner) => `The test configuration "${runner}" ${where} was edited.`)];
  });
}

/** Scripts named for tests, and those that they run. */
function testScripts({ scripts }: Manifest): Set<string> {
  const names = new Set(Object.keys(scripts).filter((name) => name.includes("test")));
  for (const name of names) {
    for (const word of scripts[name]?.split(/[\s;&|"']+/) ?? []) if (Object.hasOwn(scripts, word)) names.add(word);
  }
  return names;
}

/** A manifest that is absent or broken has no scripts. */
function parse(content: Buffer | undefined): Manifest {
  return parseAs(manifestSchema, new TextDecoder().decode(content)) ?? { scripts: {} };
}

function show(text: string | undefined): string {
  return text === undefined ? "nothing" : JSON.stringify(text.length > 300 ? `${text.slice(0, 300)}…` : text);
}
