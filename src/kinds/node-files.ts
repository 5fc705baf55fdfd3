// How a Node package runs only some of its test files.
import { dirname, join, relative } from "node:path/posix";
import { z } from "zod";
import { parseAs } from "../json.ts";
import { shellWord } from "../text.ts";
import { type Folder, pathWords } from "./folder.ts";

const scriptsSchema = z.object({ scripts: z.record(z.string(), z.string().catch("")) });

/** One program with plain arguments, so that more can follow them. */
const ONE_COMMAND = /^[\w-]+( [\w@./:=,-]+)*$/;
/** Vitest is not among them, since its settings can turn that off. */
const ISOLATING = /^(?!.*isolation)(node( -\S+)* --test|jest)( |$)/;

/** A script that has each package of a monorepo run its own. */
const HANDS_ON =
  /^(p?npm|yarn|bun) (.* )?(-r|--recursive|-ws?|--workspaces?|workspaces|-F|--filter)\b|^(turbo|lerna|nx) /;
/** A command as `nodeCommands` writes it: a build, if there is one, then the package manager and the script. */
const TEST_COMMAND = /^(?<build>.* && )?(?<manager>.+?) (?:run )?(?<name>[\w:-]+)$/;

type Package = Pick<Folder, "path" | "read">;

/** A monorepo's script would give the files to every package, so each package that holds some runs its own script. */
export async function onlyNodeFiles(command: string, files: string[], folder: Package): Promise<string | undefined> {
  const { build = "", name = "" } = TEST_COMMAND.exec(command)?.groups ?? {};
  if (!HANDS_ON.test((await scriptsOf(folder))[name] ?? "")) return onlyOwnFiles(command, files, folder);

  const byMember = new Map<string, string[]>();
  for (const file of files) {
    let path = dirname(file);
    while (path !== "." && !(name in (await scriptsOf(inner(folder, path))))) path = dirname(path);
    if (path === ".") return undefined;
    byMember.set(path, [...(byMember.get(path) ?? []), relative(path, file)]);
  }
  const commands = [...byMember].map(async ([path, own]) => {
    const only = await onlyOwnFiles(command.slice(build.length), own, inner(folder, path));
    return `(cd ${pathWords([path])} && ${only})`;
  });
  return build + (await Promise.all(commands)).join(" && ");
}

export async function isolatesNodeFiles(command: string, folder: Folder): Promise<boolean> {
  return ISOLATING.test((await plainScriptOf(command, folder)) ?? "");
}

/** Starting the package manager can take longer than a test file does, so a plain script is run without it. */
async function onlyOwnFiles(command: string, files: string[], folder: Package): Promise<string> {
  const script = await plainScriptOf(command, folder);
  if (!script) return `${command}${/\bnpm [^&]*$/.test(command) ? " --" : ""} ${pathWords(files)}`;
  const bins = new Set([".", relative(folder.path, ".") || "."].map((path) => `${path}/node_modules/.bin`));
  return `PATH=${[...bins].map((path) => `"$PWD"/${shellWord(path)}`).join(":")}:"$PATH" ${script} ${pathWords(files)}`;
}

/** The text of the script that the command runs, where it is one command with no script before or after it. */
async function plainScriptOf(command: string, folder: Package): Promise<string | undefined> {
  const { build, manager = "", name = "" } = TEST_COMMAND.exec(command)?.groups ?? {};
  if (build || !/^(p?npm|npx --yes pnpm@\S+)$/.test(manager)) return undefined;
  const scripts = await scriptsOf(folder);
  const hasHooks = `pre${name}` in scripts || `post${name}` in scripts;
  return ONE_COMMAND.test(scripts[name] ?? "") && !hasHooks ? scripts[name] : undefined;
}

async function scriptsOf({ read }: Package): Promise<Record<string, string>> {
  return parseAs(scriptsSchema, await read("package.json"))?.scripts ?? {};
}

function inner(folder: Package, path: string): Package {
  return { path: join(folder.path, path), read: (file) => folder.read(join(path, file)) };
}
