import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { z } from "zod";
import { DeputantError, messageOf } from "../errors.ts";
import { parseJsonc } from "../json.ts";
import { userFile } from "./folders.ts";
import { type Options, optionsSchema } from "./schema.ts";

export interface SettingFiles {
  user: Options;
  project: Options;
}

export async function loadFiles(root: string, env: NodeJS.ProcessEnv): Promise<SettingFiles> {
  const [user, project] = await Promise.all([loadUserFile(env), loadProjectFile(root, env)]);
  return { user, project };
}

export function loadUserFile(env: NodeJS.ProcessEnv): Promise<Options> {
  return loadFile(userFile(env));
}

export async function loadProjectFile(root: string, env: NodeJS.ProcessEnv): Promise<Options> {
  const projectFile = join(root, "deputant.json");
  const project = await loadFile(projectFile);
  const forbidden = userOnlySetting(project);
  if (forbidden) {
    throw new DeputantError(
      "bad-setting",
      `${projectFile}: a project's file cannot set ${forbidden}, since anyone who can commit could edit it.\n` +
        `Use a flag, or move it to ${userFile(env)}.`,
    );
  }
  return project;
}

/** Checks flags, or the library's options, and names a bad one as its flag. */
export function parseFlags(flags: unknown): Options {
  return validate(flags, (path) => `--${path.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`);
}

/** Reads a file's JSON, comments allowed, or throws with its line. An empty file is `undefined`. */
export function parseJson(text: string, name: string): unknown {
  const { value, error } = parseJsonc(text);
  if (error) throw new DeputantError("bad-json", `${name}:${error.line}: this is not valid JSON (${error.problem}).`);
  return value;
}

async function loadFile(path: string): Promise<Options> {
  if (!existsSync(path)) return {};
  const bytes = await readFile(path).catch((error: unknown) => {
    throw new DeputantError("bad-setting", `Cannot read ${path}: ${messageOf(error)}`);
  });
  const value = parseJson(new TextDecoder().decode(bytes), path) ?? {};
  return validate(value, (setting) => (setting ? `${path}: "${setting}"` : `${path}:`));
}

function validate(value: unknown, place: (setting: string) => string): Options {
  const parsed = optionsSchema.safeParse(value);
  if (parsed.success) return parsed.data;
  const lines = parsed.error.issues.map((issue) => `${place(issue.path.join("."))} ${explain(issue)}`);
  throw new DeputantError("bad-setting", lines.join("\n"));
}

function explain(issue: z.core.$ZodIssue): string {
  if (issue.code !== "unrecognized_keys") {
    return issue.path.length > 0 ? `${issue.message}.` : "must hold one JSON object.";
  }
  const { sandbox, roles, gates, tools } = optionsSchema.shape;
  const ofRole = tools.unwrap().valueType;
  const known: Record<string, string[]> = {
    "": Object.keys(optionsSchema.shape).slice(1),
    sandbox: Object.keys(sandbox.unwrap().shape),
    roles: roles.unwrap().keyType.options,
    "gates.*": Object.keys(gates.unwrap().element.shape),
    tools: tools.unwrap().keyType.options,
    "tools.*": Object.keys(ofRole.shape),
    "tools.*.mcpServers.*": Object.keys(ofRole.shape.mcpServers.unwrap().valueType.shape),
  };
  const place = issue.path.map((key, depth) => (depth % 2 === 1 ? "*" : key)).join(".");
  return `has no setting "${issue.keys.join('", "')}".\nSettings: ${known[place]?.join(", ")}.`;
}

function userOnlySetting(project: Options): string | undefined {
  if (project.sandbox) return '"sandbox"';
  if (project.notify) return '"notify"';
  if (project.partialUndo) return '"partialUndo"';
  if (project.tools) return '"tools"';
  if (project.temporal !== undefined) return '"temporal"';
  if (project.gitRemote) return '"gitRemote"';
  const { agent, builder, reviewer, fallback, escalate, roles = {}, agents = {} } = project;
  const specs = [agent, builder, reviewer, fallback, escalate, ...Object.values(roles), ...Object.values(agents)];
  const defined = specs.find((spec) => spec && definesAgent(spec));
  return defined && `the agent "${defined}"`;
}

/** Whether the spec gives a command or an address, as only a machine's owner may. */
export function definesAgent(spec: string): boolean {
  return /^\s*(command|acp):|:\/\//i.test(spec);
}
