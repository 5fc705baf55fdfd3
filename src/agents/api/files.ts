import { buffer } from "node:stream/consumers";
import type { Exit } from "../../sandbox/sandbox.ts";
import type { Turn } from "../agent.ts";

// Files are reached through commands, so that the sandbox decides what a path, or a link on the way to it, may touch.

const FILE_BYTES = 8 * 1024 * 1024;

export async function readBytes(turn: Turn, path: string): Promise<Buffer> {
  const script = `[ -f "$1" ] || { echo "There is no file at $1." >&2; exit 1; }; head -c ${FILE_BYTES + 1} < "$1"`;
  const launched = await turn.launch({ argv: ["sh", "-c", script, "sh", path], signal: turn.signal });
  // The stream is exact, where an exit's copy of it is masked and cut.
  const bytes = await buffer(launched.stdout());
  throwIfFailed(await launched.exited);
  if (bytes.length > FILE_BYTES) throw new Error(`${path} is larger than 8 MB. Use search or the shell.`);
  return bytes;
}

export async function writeBytes(turn: Turn, path: string, bytes: Buffer): Promise<void> {
  // A write that a stop ended halfway would leave the file cut short.
  const script = 'trap "" TERM; [ ! -p "$1" ] && mkdir -p -- "$(dirname -- "$1")" && cat > "$1"';
  const launched = await turn.launch({ argv: ["sh", "-c", script, "sh", path], interactive: true });
  launched.stdin.end(bytes);
  throwIfFailed(await launched.exited);
}

export function throwIfFailed({ code, stderr, denials }: Exit): void {
  if (code !== 0) throw new Error([stderr.trim(), ...denials].join("\n") || "It did not finish.");
}
