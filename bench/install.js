import { join } from "node:path";
import { execa } from "execa";
import { SCRATCH } from "./project.js";

const installed = new Map();

/** Installs a package that only the benchmark needs into the temporary folder, and resolves to its folder. */
export async function install(name, version) {
  const prefix = join(SCRATCH, name);
  if (!installed.has(name)) {
    installed.set(name, execa("npm", ["install", "--ignore-scripts", "--prefix", prefix, `${name}@${version}`]));
  }
  await installed.get(name);
  return join(prefix, "node_modules", name);
}
