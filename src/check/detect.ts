import type { Store } from "../git/store.ts";
import { shellWord } from "../text.ts";
import { detectNode } from "./detect-node.ts";
import { detectPython } from "./detect-python.ts";
import { type Commands, listProject, openProject, type Project } from "./project.ts";

export type KindName =
  "node" | "deno" | "python" | "go" | "cargo" | "maven" | "gradle" | "cmake" | "dotnet" | "ruby" | "php" | "make";

/** One way to set up and test one folder. Its commands run in that folder, and either may be missing. */
export interface Suite extends Commands {
  /** From the repository's top, which is ".". */
  folder: string;
  kind: KindName;
}

/** Every suite of the commit. All their set-up commands run, in this order, before any test command. */
export async function detectSuites(store: Store, commit: string): Promise<Suite[]> {
  const project = openProject(store, commit, await listProject(store, commit));
  const suites: Suite[] = [
    { folder: ".", kind: "node", ...(await detectNode(project)) },
    { folder: ".", kind: "python", ...(await detectPython(project)) },
    { folder: ".", kind: "go", ...(await detectGo(project)) },
    { folder: ".", kind: "cargo", ...(await detectRust(project)) },
  ];
  if (!suites.some(({ test }) => test)) suites.push({ folder: ".", kind: "make", test: await makeTest(project) });
  return suites.filter(({ setup, test }) => setup || test);
}

/** A suite's command, as it is run from the repository's top. */
export function fromTop(folder: string, command: string): string {
  return folder === "." ? command : `(cd ${shellWord(`./${folder}`)} && ${command})`;
}

/** One command line for that step of all the suites. Undefined if none has the step. */
export function joinCommands(suites: Suite[], step: keyof Commands): string | undefined {
  const commands = suites.flatMap((suite) => (suite[step] ? fromTop(suite.folder, suite[step]) : []));
  return [...new Set(commands)].join(" && ") || undefined;
}

async function detectGo({ has, paths }: Project): Promise<Commands> {
  if (!has("go.mod")) return {};
  return {
    setup: has("go.sum") ? "go mod download" : undefined,
    test: paths.some((path) => path.endsWith("_test.go")) ? "go test ./..." : undefined,
  };
}

async function detectRust({ has, read }: Project): Promise<Commands> {
  if (!has("Cargo.toml")) return {};
  const hasDownloads = /^source = /m.test(await read("Cargo.lock"));
  return { setup: hasDownloads ? "cargo fetch" : undefined, test: "cargo test --workspace" };
}

async function makeTest({ has, read }: Project): Promise<string | undefined> {
  const makefile = await read(["GNUmakefile", "makefile"].find(has) ?? "Makefile");
  return /^([\w.-]+ +)*test( +[\w.-]+)* *::?(?![:=])/m.test(makefile) ? "make test" : undefined;
}
