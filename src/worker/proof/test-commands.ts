// What the table of project kinds knows about a test command. It knows nothing of one that the person named.
import { relative } from "node:path/posix";
import { type Folder, isInside } from "../../kinds/folder.ts";
import { KINDS, type Kind } from "../../kinds/table.ts";
import { detectSuites, fromTop } from "../check/detect.ts";
import { openProject } from "../check/project.ts";
import type { ProofContext } from "./results.ts";

type Commit = Pick<ProofContext, "store" | "commit">;

/** Each command, cut down to these test files. Undefined for one that has none of them, or cannot be cut down. */
export async function narrowed(at: Commit, commands: string[], files: string[]): Promise<(string | undefined)[]> {
  return askKinds(at, commands, async (kind, test, folder) => {
    const own = files
      .filter((path) => isInside(path, folder.path) && kind.language.sources.test(path))
      .map((path) => relative(folder.path, path));
    const only = own.length > 0 ? await kind.only?.(test, own, folder) : undefined;
    return only && fromTop(folder.path, only);
  });
}

/** Whether each command keeps its test files apart, so that one cannot change what another sees. */
export async function isolateFiles(at: Commit, commands: string[]): Promise<boolean> {
  return (await askKinds(at, commands, async (kind, test, folder) => kind.isolates?.(test, folder))).every(Boolean);
}

async function askKinds<Answer>(
  { store, commit }: Commit,
  commands: string[],
  ask: (kind: Kind, test: string, folder: Folder) => Promise<Answer>,
): Promise<(Answer | undefined)[]> {
  const suites = await detectSuites(store, commit);
  const open = await openProject(store, commit);
  return Promise.all(
    commands.map((command) => {
      const suite = suites.find(({ folder, test }) => test && fromTop(folder, test) === command);
      const kind = KINDS.find(({ name }) => name === suite?.kind);
      return suite?.test && kind ? ask(kind, suite.test, open(suite.folder)) : undefined;
    }),
  );
}
