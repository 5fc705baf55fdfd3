import { mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Setup } from "../protocol.ts";
import { withoutLogins } from "./environment.ts";

/** The user's own settings files, cut down to where packages come from and which tool versions run. No token stays. */
export type ToolSettings = Record<"npm" | "pip" | "cargo" | "asdf" | "mise", string>;

const NPM_LINE =
  /^[ \t]*((@[^\s:]+:)?registry|ca(\[\])?|cafile|strict-ssl|nodedir|ignore-scripts|omit-lockfile-registry-resolved)\s*=.*/gm;
/** A section's heading, or a setting with its indented continuation lines. */
const PIP_ENTRY =
  /^(\[.+\]|((extra[-_])?index[-_]url|find[-_]links|no[-_]index|trusted[-_]host|cert)\s*[=:].*(\n[ \t]+\S.*)*)/gm;
const CARGO_KEY =
  /^((source|registries)(\.[^.]+)?|source\..+\.(replace-with|registry|local-registry|directory)|registries\..+\.(index|protocol)|registry(\.default)?|http(\.(cainfo|check-revoke))?|net(\.(offline|git-fetch-with-cli))?)$/;
const MISE_KEY = /^tools(\.|$)/;

export async function readToolSettings({ env, realHome }: Setup): Promise<ToolSettings> {
  const config = env.XDG_CONFIG_HOME ?? join(realHome, ".config");
  const cargoHome = env.CARGO_HOME ?? join(realHome, ".cargo");
  const npm = readFirst(env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? join(realHome, ".npmrc"));
  const pip = readFirst(
    env.PIP_CONFIG_FILE ?? "",
    join(realHome, "Library/Application Support/pip/pip.conf"),
    join(config, "pip/pip.conf"),
    join(realHome, ".pip/pip.conf"),
  );
  const cargo = readFirst(join(cargoHome, "config"), join(cargoHome, "config.toml"));
  return {
    npm: withoutLogins(npm.match(NPM_LINE)?.join("\n") ?? ""),
    pip: withoutLogins(pip.match(PIP_ENTRY)?.join("\n") ?? ""),
    cargo: withoutLogins(await filterToml(cargo, CARGO_KEY)),
    asdf: readFirst(join(realHome, ".tool-versions")),
    mise: await filterToml(readFirst(env.MISE_GLOBAL_CONFIG_FILE ?? join(config, "mise/config.toml")), MISE_KEY),
  };
}

/** The certificates and local package folders that the settings name. */
export function pathsInSettings({ npm, pip, cargo }: ToolSettings): string[] {
  return [npm, pip, cargo].join("\n").match(/(?<=(=\s*"?|\n[ \t]+|file:\/\/))\/[^"\n]*[^"\s]/g) ?? [];
}

/** Writes the settings for one command, and returns the variables that point to them. */
export function installToolSettings(
  settings: ToolSettings,
  { temp, cache, home }: Record<"temp" | "cache" | "home", string>,
): Record<string, string> {
  const variables: Record<string, string> = {};
  if (settings.npm) variables.NPM_CONFIG_USERCONFIG = replaceFile(join(temp, ".npmrc"), settings.npm);
  if (settings.pip) variables.PIP_CONFIG_FILE = replaceFile(join(temp, ".pip.conf"), settings.pip);
  if (settings.mise) variables.MISE_GLOBAL_CONFIG_FILE = replaceFile(join(temp, ".mise.toml"), settings.mise);
  if (settings.asdf) replaceFile(join(home, ".tool-versions"), settings.asdf);
  if (settings.cargo) {
    // Cargo reads its settings only from beside its cache, where an earlier command may have left a link.
    const folder = join(realpathSync(cache), ".cargo");
    mkdirSync(folder, { recursive: true });
    if (realpathSync(folder) !== folder) throw new Error(`${folder} is a link; delete it`);
    replaceFile(join(folder, "config.toml"), settings.cargo);
  }
  return variables;
}

/** Keeps the tables and values whose dotted key matches. */
async function filterToml(text: string, kept: RegExp): Promise<string> {
  if (!text) return "";
  const { parse, stringify } = await import("smol-toml");
  const filter = (table: object, prefix: string): object =>
    Object.fromEntries(
      Object.entries(table)
        .filter(([key]) => kept.test(prefix + key))
        .map(([key, value]) => [key, isTable(value) ? filter(value, `${prefix}${key}.`) : value]),
    );
  try {
    return stringify(filter(parse(text), ""));
  } catch {
    // The tool itself refuses such a file, which must not stop projects that do not use that tool.
    return "";
  }
}

function isTable(value: unknown): value is object {
  return typeof value === "object" && !Array.isArray(value);
}

function readFirst(...paths: string[]): string {
  for (const path of paths) {
    try {
      return new TextDecoder().decode(readFileSync(path)).replaceAll("\r\n", "\n");
    } catch {}
  }
  return "";
}

/** Never writes through a link that a command left at the path. */
function replaceFile(path: string, text: string): string {
  rmSync(path, { force: true });
  writeFileSync(path, `${text}\n`, { flag: "wx" });
  return path;
}
