import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, sep } from "node:path";

/** Where a program is on the user's PATH. Relative entries are skipped, so a repository cannot supply the agent. */
export function findExecutable(name: string, env: NodeJS.ProcessEnv): string | undefined {
  return (env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, name))
    .find(isExecutable);
}

/** What a sandbox must show for a program to start: the program, and the `node_modules` that it came in. */
export function installOf(executable: string): string[] {
  const real = realpathSync(executable);
  const marker = `${sep}node_modules${sep}`;
  const at = real.indexOf(marker);
  const install = at < 0 ? real : real.slice(0, at + marker.length - 1);
  // A link inside the install is visible already.
  return `${dirname(executable)}${sep}`.startsWith(`${install}${sep}`)
    ? [install]
    : [...new Set([executable, install])];
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
