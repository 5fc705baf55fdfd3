import { mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Setup } from "../protocol.ts";
import { withoutLogins } from "./environment.ts";

/** The user's own package-manager settings, cut down to where packages come from. They hold no token. */
export interface RegistrySettings {
  npm: string;
  pip: string;
  cargo: string;
}

const NPM_LINE =
  /^\s*((@[^\s:]+:)?registry|ca(\[\])?|cafile|strict-ssl|nodedir|ignore-scripts|omit-lockfile-registry-resolved)\s*=.*/gm;
/** A section's heading, or a setting with its indented continuation lines. */
const PIP_ENTRY =
  /^(\[.+\]|((extra[-_])?index[-_]url|find[-_]links|no[-_]index|trusted[-_]host|cert)\s*[=:].*(\n[ \t]+\S.*)*)/gm;
const CARGO_KEY =
  /^(source|registries|registry|http|net|replace-with|local-registry|directory|index|default|protocol|cainfo|check-revoke|offline|git-fetch-with-cli)$/;

export async function readRegistrySettings({ env, realHome }: Setup): Promise<RegistrySettings> {
  const npmrc = env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? join(realHome, ".npmrc");
  const cargoHome = env.CARGO_HOME ?? join(realHome, ".cargo");
  const pip = readFirst([
    env.PIP_CONFIG_FILE ?? "",
    join(realHome, "Library/Application Support/pip/pip.conf"),
    join(env.XDG_CONFIG_HOME ?? join(realHome, ".config"), "pip/pip.conf"),
    join(realHome, ".pip/pip.conf"),
  ]);
  return {
    npm: withoutLogins(readFirst([npmrc]).match(NPM_LINE)?.join("\n") ?? ""),
    pip: withoutLogins(pip.match(PIP_ENTRY)?.join("\n") ?? ""),
    cargo: withoutLogins(await cargoSources(readFirst([join(cargoHome, "config"), join(cargoHome, "config.toml")]))),
  };
}

/** Writes the settings for one command, and returns the variables that point to them. */
export function installRegistrySettings(
  settings: RegistrySettings,
  temp: string,
  cache: string,
): Record<string, string> {
  const variables: Record<string, string> = {};
  if (settings.npm) variables.NPM_CONFIG_USERCONFIG = writeNew(join(temp, "npmrc"), settings.npm);
  if (settings.pip) variables.PIP_CONFIG_FILE = writeNew(join(temp, "pip.conf"), settings.pip);
  if (settings.cargo) {
    // Cargo reads its settings only from beside its cache, where an earlier command may have left a link.
    const folder = join(cache, ".cargo");
    mkdirSync(folder, { recursive: true });
    if (realpathSync(folder) !== folder) throw new Error(`${folder} is a link; delete it`);
    const file = join(folder, "config.toml");
    rmSync(file, { force: true });
    writeNew(file, settings.cargo);
  }
  return variables;
}

async function cargoSources(text: string): Promise<string> {
  if (!text) return "";
  const { parse, stringify } = await import("smol-toml");
  const keep = (table: object, named: boolean): object =>
    Object.fromEntries(
      Object.entries(table)
        .filter(([key]) => named || CARGO_KEY.test(key))
        .map(([key, value]) => [
          key,
          typeof value === "object" ? keep(value, /^(source|registries)$/.test(key)) : value,
        ]),
    );
  try {
    return stringify(keep(parse(text), false));
  } catch {
    // Cargo itself refuses such a file, and it must not stop projects that do not use Cargo.
    return "";
  }
}

function readFirst(paths: string[]): string {
  for (const path of paths) {
    try {
      return new TextDecoder().decode(readFileSync(path)).replaceAll("\r\n", "\n");
    } catch {}
  }
  return "";
}

function writeNew(path: string, text: string): string {
  writeFileSync(path, `${text}\n`, { flag: "wx" });
  return path;
}
