// `deputant install`: adds the MCP server and the skill to a host's settings, and takes them out again.
import { existsSync } from "node:fs";
import { access, constants, lstat, mkdir, readFile, rm, rmdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { stateFolder } from "../config/folders.ts";
import { loadFiles, parseFlags } from "../config/load.ts";
import { DeputantError, messageOf } from "../errors.ts";
import { assetPath } from "../files.ts";
import { findRepository } from "../store/git/repository.ts";
import { checkAgentName } from "../worker/agents/registry.ts";
import { type Entry, HOSTS, type Host, type HostName } from "./hosts.ts";
import { isInstalled, serverFor } from "./server.ts";
import { isTable, SettingsText } from "./settings-text.ts";

export interface InstallOptions {
  /** Use the project's files, not the user's. */
  project?: boolean;
  undo?: boolean;
  /** The flags to pass on to `deputant mcp`. */
  flags: string[];
  /** Those flags as options. They are checked now, so that a bad one does not fail each time the host starts. */
  options: unknown;
}

export interface Change {
  what: "server" | "skill";
  path: string;
  /** `kept` is something of the person's own that goes by the same name. */
  result: "added" | "updated" | "unchanged" | "removed" | "absent" | "kept";
}

const NAME = "deputant";
/** `install` replaces or removes a skill only if it holds this mark. */
const SKILL_MARK = "<!-- Written by `deputant install`.";

/** Registers the server with a host and gives it the skill, or takes both back. */
export async function install(name: HostName, { project, undo, flags, options }: InstallOptions): Promise<Change[]> {
  const { agent, builder, reviewer, fallback, escalate } = parseFlags(options);
  const host: Host = HOSTS[name];
  const root = (await findRepository(process.cwd()))?.root ?? process.cwd();
  const places = project ? host.project : host.user(process.env);
  const candidates = places.settings.map((path) => resolve(root, path));
  const files = await Promise.all(
    candidates.filter(existsSync).map(async (path) => new SettingsText(path, host.format, await readText(path))),
  );
  const usual = resolve(root, places.settings[0]);
  const settings =
    files.find((file) => file.at(host.key, NAME)) ??
    files[0] ??
    new SettingsText(usual, host.format, await readText(usual));
  const skill = resolve(root, join(places.skills, NAME, "SKILL.md"));
  const skillText = await readText(skill);

  const own = undo ? undefined : await loadFiles(root, process.env);
  const named = { ...own?.user.agents, ...own?.project.agents };
  for (const spec of [agent, builder, reviewer, fallback, escalate]) if (spec) checkAgentName(named[spec] ?? spec);
  const extra = own?.user.sandbox?.env ?? [];

  const additions = await Additions.open();
  try {
    const server = undo
      ? await removeServer(settings, host.key, additions)
      : await addServer(settings, host.key, host.entry(serverFor(host, flags, extra)), additions);
    const wanted = undo ? "" : await readText(assetPath("skill/SKILL.md"));
    return [
      { what: "server", path: settings.path, result: server },
      { what: "skill", path: skill, result: await setSkill(skill, skillText, wanted, additions) },
    ];
  } finally {
    await additions.save();
  }
}

async function addServer(
  settings: SettingsText,
  key: string,
  entry: Entry,
  additions: Additions,
): Promise<Change["result"]> {
  const earlier = settings.at(key, NAME);
  if (earlier && !isInstalled(earlier)) {
    throw new DeputantError(
      "name-taken",
      `${settings.path} has a server named ${NAME} that this command did not add.\nRemove or rename it, and try again.`,
    );
  }
  const next = settings.with([key, NAME], merged(earlier ?? {}, entry));
  if (next === settings) return "unchanged";
  // A new file is for its owner alone, since the host may later store API keys in it.
  await additions.write(next.path, next.text, 0o600);
  if (!settings.at(key)) additions.made.add(`${settings.path}#${key}`);
  if (settings.text === "") additions.made.add(`${settings.path}#`);
  return earlier ? "updated" : "added";
}

/** What the person or the host has added to the entry stays, such as an approval or another variable. */
function merged(earlier: Entry, entry: Entry): Entry {
  const pairs = Object.entries(entry).map(([name, value]) => {
    const old = earlier[name];
    if (name === "env_vars" && Array.isArray(old)) return [name, [...new Set([old, value].flat())]];
    return [name, isTable(old) && isTable(value) ? { ...value, ...old } : value];
  });
  return { ...earlier, ...Object.fromEntries(pairs) };
}

async function removeServer(settings: SettingsText, key: string, additions: Additions): Promise<Change["result"]> {
  const { path } = settings;
  const entry = settings.at(key, NAME);
  if (!entry || !isInstalled(entry)) return entry ? "kept" : "absent";
  let next = settings.with([key, NAME], undefined);
  if (additions.made.delete(`${path}#${key}`) && Object.keys(next.at(key) ?? {}).length === 0) {
    next = next.with([key], undefined);
  }
  const emptied = additions.made.delete(`${path}#`) && /^(\{\})?$/.test(next.text.trim());
  if (additions.made.delete(path) && emptied) await additions.remove(path);
  else await additions.write(path, emptied ? "" : next.text);
  return "removed";
}

async function setSkill(path: string, text: string, wanted: string, additions: Additions): Promise<Change["result"]> {
  if (text === wanted) return wanted ? "unchanged" : "absent";
  if (text && !text.includes(SKILL_MARK)) return "kept";
  if (!wanted) {
    await additions.remove(path);
    return "removed";
  }
  await additions.write(path, wanted);
  return text ? "updated" : "added";
}

/** Empty where there is no such file. Text that would not be written back byte for byte is refused. */
async function readText(path: string): Promise<string> {
  try {
    if (!(await lstat(path).catch(() => undefined))) return "";
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(await readFile(path));
  } catch (error) {
    throw new DeputantError("bad-host-settings", `Cannot read ${path}: ${messageOf(error)}`);
  }
}

/**
 * Remembers what an install created, so that undoing it removes nothing else. `made` holds the paths of new files and
 * folders, `FILE#KEY` for a new setting, and `FILE#` for a file that was empty.
 */
class Additions {
  private constructor(
    readonly path: string,
    readonly made: Set<string>,
  ) {}

  static async open(): Promise<Additions> {
    const path = join(stateFolder(process.env), "installed");
    return new Additions(path, new Set((await readText(path)).split("\n").filter(Boolean)));
  }

  /** Replaces a file in one step, through any link, and keeps its mode. */
  async write(path: string, text: string, modeIfNew?: number): Promise<void> {
    const isNew = !existsSync(path);
    for (let part = path; !existsSync(part); part = dirname(part)) this.made.add(part);
    try {
      await mkdir(dirname(path), { recursive: true });
      // Renaming over a file would get round its being read-only.
      if (!isNew) await access(path, constants.W_OK);
      await writeFileAtomic(path, text, isNew ? { mode: modeIfNew } : {});
    } catch (error) {
      throw new DeputantError("bad-host-settings", `Cannot write ${path}: ${messageOf(error)}`);
    }
  }

  /** Removes a file, and the folders that were made for it and now hold nothing. */
  async remove(path: string): Promise<void> {
    await rm(path);
    this.made.delete(path);
    for (let folder = dirname(path); this.made.has(folder); folder = dirname(folder)) {
      await rmdir(folder).catch(() => undefined);
      if (!existsSync(folder)) this.made.delete(folder);
    }
  }

  async save(): Promise<void> {
    if (this.made.size === 0) return rm(this.path, { force: true });
    await mkdir(dirname(this.path), { recursive: true, mode: 0o700 });
    await writeFileAtomic(this.path, `${[...this.made].join("\n")}\n`);
  }
}
