import type { Store } from "../git/store.ts";
import { detectNode } from "./detect-node.ts";
import { detectPython } from "./detect-python.ts";
import { type Commands, listProject, openProject, type Project } from "./project.ts";

/** How the commit is set up and tested. A project in several languages gets the commands of each. */
export async function detectCommands(store: Store, commit: string): Promise<Commands> {
  const project = openProject(store, commit, await listProject(store, commit));
  const found = await Promise.all([detectNode, detectPython, detectGo, detectRust].map((detect) => detect(project)));
  const all = (kind: keyof Commands) => found.flatMap((commands) => commands[kind] ?? []).join(" && ") || undefined;
  return { setup: all("setup"), test: all("test") ?? (await makeTest(project)), rebuild: all("rebuild") };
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
