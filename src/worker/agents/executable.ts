// What the sandbox has to show of the user's files, so that an agent's program or command can start.
import { existsSync, realpathSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, isAbsolute, join, resolve, sep } from "node:path";
import { findExecutable, isExecutable } from "../../files.ts";
import { shellWord } from "../../text.ts";
import type { AgentContext } from "./agent.ts";

/** What a sandbox must show for a program to start: the program, and the package that it came in. */
export function installOf(executable: string): string[] {
  const real = realpathSync(executable);
  const marker = `${sep}node_modules${sep}`;
  const at = real.indexOf(marker);
  // Codex's own installer puts the programs that run its tools in a folder with this manifest.
  const own = [dirname(real), dirname(dirname(real))].find((folder) => existsSync(join(folder, "codex-package.json")));
  const install = at < 0 ? (own ?? real) : real.slice(0, at + marker.length - 1);
  // A link inside the install is visible already.
  return `${dirname(executable)}${sep}`.startsWith(`${install}${sep}`)
    ? [install]
    : [...new Set([executable, install])];
}

/** A shell word, with what comes before it if it is a redirection's target or the value of `NAME=` or `--flag=`. */
const WORD = /(>\s*|[\w-]+=)?((?:[^\s'"\\;|&<>()]|\\.|'[^']*'|"(?:\\.|[^"\\])*")+)/g;
const RUNS_NEXT_WORD =
  /^\s*(\w+=\S*\s+)*(exec\s+)?((\S*\/)?((ba|z)?sh|node|bun|tsx|python[\d.]*|ruby|perl|php)\s+(-\S+\s+)*)?$/;
const SCRIPT = /\.([cm]?[jt]s|py|rb|sh|pl|php)$/;

/**
 * Makes a command that the user wrote in their own folder work in a workspace: `~` means their home, and a file
 * that the workspace lacks is theirs. `readable` is what the sandbox has to show for that.
 */
export async function locateFiles(
  command: string,
  workspace: string,
  context: AgentContext,
): Promise<{ command: string; readable: string[] }> {
  const readable = new Set<string>();
  const outputs = new Set<string>();
  let located = "";
  let copied = 0;

  for (const match of command.matchAll(WORD)) {
    const [whole, lead = "", word = ""] = match;
    const written = unquote(word);
    if (lead.startsWith(">")) outputs.add(written);
    if (outputs.has(written)) continue;
    const path = written.replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, (home) => context.env.HOME ?? home);

    const program = match.index === 0 && !lead && !path.includes("/") && findExecutable(path, context.env);
    if (program) {
      for (const part of installOf(program)) readable.add(part);
      continue;
    }
    const file = resolve(context.cwd, path);
    if (!(await stat(file).catch(() => undefined))?.isFile()) continue;
    const inWorkspace = join(workspace, path);
    if (!isAbsolute(path) && existsSync(inWorkspace)) {
      // The workspace's copy of a script runs only if it equals the user's, so that a builder cannot rewrite its
      // reviewer. An equal copy is preferred, since it can import the files beside it.
      const isProgram = RUNS_NEXT_WORD.test(command.slice(0, match.index + lead.length));
      if (!isProgram || (await areEqual(file, inWorkspace))) continue;
    }

    for (const part of withCompanions(file, context)) readable.add(part);
    if (file === written) continue;
    located += `${command.slice(copied, match.index)}${lead}${shellWord(file)}`;
    copied = match.index + whole.length;
  }
  return { command: located + command.slice(copied), readable: [...readable] };
}

async function areEqual(file: string, copy: string): Promise<boolean> {
  const [text, found] = await Promise.all([readFile(file), stat(copy)]);
  return found.isFile() && found.size === text.length && text.equals(await readFile(copy));
}

function unquote(word: string): string {
  return word.replace(
    /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/g,
    (_, single?: string, double?: string, escaped?: string) =>
      single ?? double?.replace(/\\([$`"\\])/g, "$1") ?? escaped ?? "",
  );
}

/** A script often imports the files beside it, so its folder comes too, unless that folder holds much else. */
function withCompanions(file: string, { env, cwd }: AgentContext): string[] {
  const real = realpathSync(file);
  if (!SCRIPT.test(real) && !isExecutable(real)) return [file, real];

  const folder = dirname(real);
  const home = env.HOME && existsSync(env.HOME) ? realpathSync(env.HOME) : sep;
  const checkout = checkoutOf(realpathSync(cwd));
  const exposes =
    [home, checkout, realpathSync(tmpdir())].some((kept) => contains(folder, kept)) ||
    contains(checkout, folder) ||
    // Such as ~/Downloads or ~/.config, as opposed to a project.
    (dirname(folder) === home && !existsSync(join(folder, ".git")));
  return exposes ? [file, real] : [dirname(file) === folder ? folder : file, folder];
}

function checkoutOf(cwd: string): string {
  for (let folder = cwd; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return folder;
  }
  return cwd;
}

function contains(folder: string, path: string): boolean {
  return join(path, sep).startsWith(join(folder, sep));
}
