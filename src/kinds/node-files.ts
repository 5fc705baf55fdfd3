// How a Node package runs only some of its test files.
import { relative } from "node:path/posix";
import { z } from "zod";
import { parseAs } from "../json.ts";
import { shellWord } from "../text.ts";
import { type Folder, pathWords } from "./folder.ts";

const scriptsSchema = z.object({ scripts: z.record(z.string(), z.unknown()) });

/** One program with plain arguments, so that more can follow them. */
const ONE_COMMAND = /^[\w-]+( [\w@./:=,-]+)*$/;
/** Vitest is not among them, since its settings can turn that off. */
const ISOLATING = /^(?!.*isolation)(node( -\S+)* --test|jest)( |$)/;

/** Starting the package manager can take longer than a test file does, so a plain script is run without it. */
export async function onlyNodeFiles(command: string, files: string[], folder: Folder): Promise<string> {
  const script = await plainScriptOf(command, folder);
  if (!script) return `${command}${/\bnpm [^&]*$/.test(command) ? " --" : ""} ${pathWords(files)}`;
  const bins = new Set([".", relative(folder.path, ".") || "."].map((path) => `${path}/node_modules/.bin`));
  return `PATH=${[...bins].map((path) => `"$PWD"/${shellWord(path)}`).join(":")}:"$PATH" ${script} ${pathWords(files)}`;
}

export async function isolatesNodeFiles(command: string, folder: Folder): Promise<boolean> {
  return ISOLATING.test((await plainScriptOf(command, folder)) ?? "");
}

/** The text of the script that the command runs, where it is one command with no script before or after it. */
async function plainScriptOf(command: string, folder: Folder): Promise<string | undefined> {
  const name = /^p?npm (?:run )?([\w:-]+)$/.exec(command)?.[1] ?? "";
  const { scripts = {} } = parseAs(scriptsSchema, await folder.read("package.json")) ?? {};
  const text = scripts[name];
  const hasHooks = `pre${name}` in scripts || `post${name}` in scripts;
  return typeof text === "string" && ONE_COMMAND.test(text) && !hasHooks ? text : undefined;
}
