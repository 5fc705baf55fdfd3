import { resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import type { FlexibleSchema } from "ai";
import { z } from "zod";
import type { ToolKind } from "../../../vocabulary.ts";
import type { Exit } from "../../sandbox/sandbox.ts";
import type { Turn } from "../agent.ts";
import { type Ability, abilitiesOf } from "../turn-setup.ts";

/** About 12,000 tokens. */
const OUTPUT_CHARACTERS = 48_000;

/** `run` gets input that has passed `inputSchema`. What it throws goes to the model as a failed call. */
export interface Tool<Input = unknown> {
  description: string;
  kind: ToolKind;
  inputSchema: FlexibleSchema<Input>;
  writes?(input: Input): string[];
  run(input: Input): Promise<string>;
}

/** Keeps the start and the end of a long text, and says so. */
export function shortened(text: string): string {
  if (text.length <= OUTPUT_CHARACTERS) return text;
  const half = OUTPUT_CHARACTERS / 2;
  const short = `${text.slice(0, half)}\n[… too long: the middle is left out …]\n${text.slice(-half)}`;
  // A cut can split a surrogate pair, which providers refuse.
  return Buffer.from(short).toString();
}

const LINE_CHARACTERS = 2000;
const SHELL_SECONDS = 600;
const path = z.string().min(1).describe("Absolute, or relative to the working folder.");

/** The tools that this turn may use, by name. */
export function builtInTools(turn: Turn): [string, Tool][] {
  const tools: Record<Ability, Record<string, Tool>> = {
    read: {
      read: tool({
        description: "Reads a text file, with line numbers.",
        kind: "read",
        inputSchema: z.object({ path, line: z.int().min(1).optional().describe("The first line to show.") }),
        run: async (input) => page(await readBytes(turn, input.path), input.line ?? 1),
      }),
    },
    search: {
      search: tool({
        description: "Finds lines in the files that git does not ignore. Without a pattern, lists those files.",
        kind: "read",
        inputSchema: z.object({
          pattern: z.string().optional().describe("A POSIX extended regular expression."),
          path: z.string().optional().describe("A folder, a file or a glob such as *.ts."),
        }),
        run: (input) => search(turn, input.pattern, input.path),
      }),
    },
    edit: {
      write: tool({
        description: "Creates or replaces a file, and the folders above it.",
        kind: "edit",
        inputSchema: z.object({ path, content: z.string() }),
        writes: (input) => [resolve(turn.cwd, input.path)],
        run: (input) => writeBytes(turn, input.path, Buffer.from(input.content)).then(() => "Written."),
      }),
      edit: tool({
        description: "Replaces text in a file. `old` must occur exactly once, and has no line numbers.",
        kind: "edit",
        inputSchema: z.object({ path, old: z.string().min(1), new: z.string() }),
        writes: (input) => [resolve(turn.cwd, input.path)],
        async run(input) {
          await writeBytes(turn, input.path, replaced(await readBytes(turn, input.path), input.old, input.new));
          return "Edited.";
        },
      }),
    },
    shell: {
      shell: tool({
        description: "Runs a bash command in the working folder. Whatever it starts ends with it.",
        kind: "shell",
        inputSchema: z.object({
          command: z.string(),
          seconds: z.int().min(1).max(3600).optional().describe(`The time limit; ${SHELL_SECONDS} by default.`),
        }),
        run: (input) => shell(turn, input.command, input.seconds ?? SHELL_SECONDS),
      }),
    },
    web: {},
  };
  return abilitiesOf(turn).flatMap((ability) => Object.entries(tools[ability]));
}

function tool<Input>(definition: Tool<Input>): Tool {
  return definition as Tool;
}

function page(bytes: Buffer, first: number): string {
  if (bytes.includes(0)) throw new Error("This is not a text file.");
  const lines = new TextDecoder()
    .decode(bytes)
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);
  if (first > lines.length) throw new Error(`The file ends at line ${lines.length}.`);
  let shown = "";
  for (const [index, line] of lines.slice(first - 1).entries()) {
    const number = first + index;
    if (shown.length > OUTPUT_CHARACTERS - 2 * LINE_CHARACTERS) {
      return `${shown}[Read on from line ${number} of ${lines.length}.]`;
    }
    const cut = line.length > LINE_CHARACTERS ? `${Buffer.from(line.slice(0, LINE_CHARACTERS))}[… line cut]` : line;
    shown += `${number}\t${cut}\n`;
  }
  return shown;
}

/** Works on bytes, so that the rest of the file keeps its encoding, and matches the line ends that the file has. */
function replaced(bytes: Buffer, old: string, replacement: string): Buffer {
  const withCrlf = (text: string) => text.replace(/\r?\n/g, "\r\n");
  const crlf = bytes.includes("\r\n") && bytes.includes(withCrlf(old));
  const target = Buffer.from(crlf ? withCrlf(old) : old);
  const at = bytes.indexOf(target);
  if (at < 0) throw new Error("`old` is not in the file. Read the file and copy the text exactly.");
  if (bytes.includes(target, at + 1)) {
    throw new Error("`old` occurs more than once. Include more of what surrounds it.");
  }
  const inserted = Buffer.from(crlf ? withCrlf(replacement) : replacement);
  return Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + target.length)]);
}

async function search(turn: Turn, pattern: string | undefined, path: string | undefined): Promise<string> {
  // Without the index it works in any folder, and runs no program that a repository's settings name.
  const grep = ["-c", "core.quotePath=false", "grep", "--no-index", "--exclude-standard"];
  // To list all files, ask for those without a match (-L) of a pattern that nothing can match.
  const finding = pattern ? ["-nIE", "-e", pattern] : ["-LE", "-e", ".^"];
  const launched = await turn.launch({ argv: ["git", ...grep, ...finding, "--", path || "."], signal: turn.signal });
  const exit = await launched.exited;
  if (exit.code !== 1) throwIfFailed(exit);
  return exit.stdout || "Nothing found.";
}

async function shell(turn: Turn, command: string, seconds: number): Promise<string> {
  const limit = AbortSignal.timeout(seconds * 1000);
  const signal = AbortSignal.any([turn.signal, limit]);
  const launched = await turn.launch({ argv: ["bash", "-c", `exec 2>&1\n${command}`], signal });
  const { code, stdout, stderr, denials } = await launched.exited;
  if (code === 0) return stdout;
  const stopped = limit.aborted ? `Stopped after ${seconds} s.` : "Stopped.";
  throw new Error([stdout + stderr, ...denials, code === undefined ? stopped : `Exit code ${code}.`].join("\n"));
}

// Files are reached through commands, so that the sandbox decides what a path, or a link on the way to it, may touch.

const FILE_BYTES = 8 * 1024 * 1024;

async function readBytes(turn: Turn, path: string): Promise<Buffer> {
  const script = `[ -f "$1" ] || { echo "There is no file at $1." >&2; exit 1; }; head -c ${FILE_BYTES + 1} < "$1"`;
  const launched = await turn.launch({ argv: ["sh", "-c", script, "sh", path], signal: turn.signal });
  // Read from the stream, since the output in `Exit` is masked and cut.
  const bytes = await buffer(launched.stdout());
  throwIfFailed(await launched.exited);
  if (bytes.length > FILE_BYTES) throw new Error(`${path} is larger than 8 MB. Use search or the shell.`);
  return bytes;
}

async function writeBytes(turn: Turn, path: string, bytes: Buffer): Promise<void> {
  // A write that a stop ended halfway would leave the file cut short.
  const script = 'trap "" TERM; [ ! -p "$1" ] && mkdir -p -- "$(dirname -- "$1")" && cat > "$1"';
  const launched = await turn.launch({ argv: ["sh", "-c", script, "sh", path], interactive: true });
  launched.stdin.end(bytes);
  throwIfFailed(await launched.exited);
}

function throwIfFailed({ code, stderr, denials }: Exit): void {
  if (code !== 0) throw new Error([stderr.trim(), ...denials].join("\n") || "It did not finish.");
}
