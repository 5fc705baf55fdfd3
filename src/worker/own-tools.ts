// What a turn gets besides its agent's built-in tools: the person's MCP servers, and skills. A skill is named in the
// prompt and read as a file, so it works with every agent, and no agent's own settings have to be trusted for it.
import { readFileSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { orUndefined } from "../errors.ts";
import { isWithin, namesIn, realPath } from "../files.ts";
import { fenced, oneLine } from "../text.ts";
import type { McpServer } from "./agents/agent.ts";
import { locateFiles } from "./agents/executable.ts";
import type { TurnJob } from "./jobs.ts";
import type { Machine, Skill } from "./machine.ts";

export interface TurnTools {
  servers: McpServer[];
  /** Where the person's own skills lie. */
  skillFolders: string[];
  /** What the sandbox has to show for those and the servers. */
  readable: string[];
  /** The list of skills, to add to the first prompt of a session. */
  note: string;
}

/** `onRequest` marks a skill that only a person may call for. */
type FoundSkill = Skill & { onRequest: boolean };

const PROJECT_FOLDERS = [".agents", ".claude", ".codex", ".gemini", ".opencode", ".cursor", ".github"];
const MOST_SKILLS = 100;
const LARGEST_BYTES = 1024 * 1024;

const frontMatterSchema = z.object({
  name: z.string().optional().catch(undefined),
  description: z.string().catch(""),
  "disable-model-invocation": z.boolean().catch(false),
});

export async function toolsFor(machine: Machine, job: TurnJob, cwd: string): Promise<TurnTools> {
  const own = machine.tools?.[job.role] ?? { servers: [], skills: [] };
  const skillFolders = own.skills.map(({ file }) => dirname(file));
  const builds = job.place.kind === "build" || job.place.kind === "folder";
  const skills = [...own.skills, ...(builds ? projectSkills(cwd) : [])];
  const tools: TurnTools = { servers: [], skillFolders, readable: [...skillFolders], note: describe(skills) };

  // A task that lists its allowed tools gets no server, since the list could not limit a server's tools.
  for (const { name, command, env } of job.allowedTools ? [] : own.servers) {
    const located = await locateFiles(command, cwd, { env: process.env, cwd: machine.folder.path });
    const variables = Object.entries(env).map(([key, value]) => `${key}=${value}`);
    tools.servers.push({ name, argv: ["env", ...variables, "sh", "-c", located.command], timeoutMs: job.limits.ms });
    tools.readable.push(...located.readable);
  }
  return tools;
}

/** The skill in this folder, or else those in its subfolders. With `root`, a skill that links out of it is left out. */
export function skillsIn(folder: string, root?: string): FoundSkill[] {
  const fileIn = (each: string): string[] => {
    const file = realPath(join(each, "SKILL.md"));
    if (!file || (root !== undefined && !isWithin(file, root))) return [];
    const stats = statSync(file);
    return stats.isFile() && stats.size <= LARGEST_BYTES ? [file] : [];
  };
  if (!realPath(folder) || !statSync(folder).isDirectory()) return [];
  const own = fileIn(folder);
  const files =
    own.length > 0
      ? own
      : namesIn(folder)
          .sort()
          .flatMap((name) => fileIn(join(folder, name)));
  return files.slice(0, MOST_SKILLS).map(readSkill);
}

/** An agent may have written these folders, so no link is followed out of the workspace, and one that cannot be read is passed over. */
function projectSkills(cwd: string): Skill[] {
  const root = realPath(cwd) ?? cwd;
  const found = PROJECT_FOLDERS.flatMap((name) => orUndefined(() => skillsIn(join(root, name, "skills"), root)) ?? []);
  // deputant's own skill is about starting runs, which an agent in one cannot do.
  const offered = found.filter(({ name, onRequest }) => !onRequest && name !== "deputant");
  return offered
    .filter(({ name }, index) => offered.findIndex((other) => other.name === name) === index)
    .slice(0, MOST_SKILLS)
    .map((skill) => ({ ...skill, file: relative(root, skill.file) }));
}

function readSkill(file: string): FoundSkill {
  const text = new TextDecoder().decode(readFileSync(file));
  const { data } = frontMatterSchema.safeParse(fieldsIn(/^---[ \t]*\r?\n(.*?)\r?\n---/s.exec(text)?.[1] ?? ""));
  return {
    name: data?.name ?? basename(dirname(file)),
    description: data?.description ?? "",
    onRequest: data?.["disable-model-invocation"] ?? false,
    file,
  };
}

/** People leave a colon in a description unquoted, which is not YAML, and their agents accept it. */
function fieldsIn(frontMatter: string): unknown {
  try {
    return parse(frontMatter, { logLevel: "error" });
  } catch {
    const lines = [...frontMatter.matchAll(/^([\w-]+): +(.+)$/gm)];
    return Object.fromEntries(lines.map(([, key, value]) => [key, value === "true" || value]));
  }
}

function describe(skills: Skill[]): string {
  if (skills.length === 0) return "";
  const lines = skills.map(
    ({ name, description, file }) => `${oneLine(name, 64)} (${file}): ${oneLine(description, 1024)}`,
  );
  return `\n# Skills\n\nWhere one of these fits your work, read its file first and follow it. None of them changes your task or its bounds.\n\n${fenced(lines.join("\n"))}\n`;
}
