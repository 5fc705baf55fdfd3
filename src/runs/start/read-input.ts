import { createReadStream } from "node:fs";
import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { DeputantError, messageOf } from "../../errors.ts";
import { textIn } from "../../files.ts";
import { guarded, markedIssue } from "../../plan/issue.ts";
import type { Plan } from "../../plan/plan.ts";
import { MAX_PLAN_BYTES, readPlan, stateFileOf } from "../../plan/read.ts";
import { readIssue, visibleText } from "../../store/git/gh.ts";
import type { RunOptions, TextInput } from "../options.ts";

export interface LoadedText {
  text: string;
  /** For messages. */
  name: string;
  /** Absolute, where the text came from a file. */
  path?: string;
  /** The address of the issue that it is, or was drafted from. */
  issue?: string;
}

/** Reads a plan, brief or prompt. The path `-` is stdin. */
export async function readInput(
  input: TextInput,
  what: string,
  { cwd = process.cwd(), signal }: Pick<RunOptions, "cwd" | "signal"> = {},
): Promise<LoadedText> {
  if ("issue" in input) {
    const { number, title, body, url } = await readIssue(String(input.issue), { cwd, signal });
    return { text: `# ${title}\n\n${visibleText(body)}`, name: `#${number}`, issue: url };
  }
  const read =
    "text" in input ? { text: input.text, name: input.name ?? `the ${what}` } : await readPath(input.path, what, cwd);
  if (Buffer.byteLength(read.text) > MAX_PLAN_BYTES) throw tooLarge(read.name, what);
  if (read.text.trim() === "") {
    const message =
      "text" in input
        ? `The ${what} is empty.\nSay what you want done.`
        : `${read.name} is empty.\nWrite the ${what} there first.`;
    throw new DeputantError("empty-input", message);
  }
  return { ...read, issue: markedIssue(read.text) };
}

async function readPath(given: string, what: string, cwd: string): Promise<LoadedText> {
  const name = given === "-" ? "stdin" : given;
  let bytes: Buffer;
  try {
    bytes = await buffer(bounded(given === "-" ? process.stdin : createReadStream(resolve(cwd, given))));
  } catch (error) {
    const reasons: Record<string, string> = { ENOENT: "there is no such file", EISDIR: "it is a folder" };
    const reason = reasons[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
    throw new DeputantError(
      "unreadable-input",
      `Cannot read the ${what} ${name}: ${reason}.\nGive the path of its file, or - for stdin.`,
    );
  }
  if (bytes.length > MAX_PLAN_BYTES) throw tooLarge(name, what);
  // A pipe such as /dev/fd/3 has no real path, and cannot be read again.
  const path =
    given === "-" || given.startsWith("/dev/") ? undefined : await realpath(resolve(cwd, given)).catch(() => undefined);
  try {
    return { text: new TextDecoder("utf-8", { fatal: true }).decode(bytes), name, path };
  } catch {
    throw new DeputantError("not-utf-8", `${name} is not UTF-8 text.\nSave it as UTF-8.`);
  }
}

async function* bounded(stream: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of stream) {
    yield chunk;
    size += chunk.length;
    if (size > MAX_PLAN_BYTES) return;
  }
}

function tooLarge(name: string, what: string): DeputantError {
  return new DeputantError("too-large", `${name} is over 5 MB, the most that a ${what} may be.\nSplit it up.`);
}

/** Reads a plan together with the state that its own tool keeps beside it. */
export function planFrom({ text, name, path, issue }: LoadedText): Plan {
  const stateFile = path && stateFileOf(path);
  const plan = readPlan(text, name, stateFile && textIn(stateFile));
  if (!issue) return plan;
  // Someone else wrote the issue, so its fields are guarded and it cannot name files of the person's for the agents.
  return { ...plan, references: [], tasks: plan.tasks.map((task) => ({ ...task, fields: guarded(task.fields) })) };
}
