import { createReadStream, readdirSync } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../../../errors.ts";
import { fileInHome } from "../home.ts";

const NEWLINE = 0x0a;
/** Far above any message of a model. Only a tool's output gets this long. */
const LONGEST_LINE = 16 * 1024 * 1024;

/** The JSON value on each line. A line that is not JSON, or is too long to hold, is left out. */
export async function* jsonLines(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  longest = LONGEST_LINE,
): AsyncIterable<unknown> {
  let parts: Uint8Array[] = [];
  let size = 0;

  function add(part: Uint8Array): void {
    size += part.length;
    if (size <= longest) parts.push(part);
    else parts = [];
  }

  function take(): unknown[] {
    const line = Buffer.concat(parts).toString();
    parts = [];
    size = 0;
    return orUndefined(() => [JSON.parse(line)]) ?? [];
  }

  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      add(chunk.subarray(start, end));
      yield* take();
      start = end + 1;
    }
    add(chunk.subarray(start));
  }
  yield* take();
}

/** The JSON lines in which a CLI saves a session in its home. They hold facts that its stream leaves out. */
export class SessionLog {
  private path: string | undefined;
  private offset = 0;

  /** The log is the file, at most `depth` folders below `folder`, whose name ends with the session's id. */
  constructor(
    private readonly home: string,
    private readonly folder: string,
    private readonly depth: number,
  ) {}

  /** The records that were added since the last call. */
  async *added(session: string): AsyncIterable<unknown> {
    this.path ??= this.find(this.folder, `${session}.jsonl`, this.depth);
    const file = this.path && fileInHome(this.home, this.path);
    if (file) yield* jsonLines(this.chunks(file));
  }

  private async *chunks(file: string): AsyncIterable<Buffer> {
    let position = this.offset;
    try {
      for await (const chunk of createReadStream(file, { start: position }) as AsyncIterable<Buffer>) {
        // A line that is still being written is read again next time.
        const end = chunk.lastIndexOf("\n");
        if (end >= 0) this.offset = position + end + 1;
        position += chunk.length;
        yield chunk;
      }
    } catch {
      // The file is the agent's, and may go at any time.
    }
  }

  private find(folder: string, ending: string, depth: number): string | undefined {
    // The folder is missing until a session has been saved.
    for (const entry of orUndefined(() => readdirSync(join(this.home, folder), { withFileTypes: true })) ?? []) {
      const path = join(folder, entry.name);
      if (entry.name.endsWith(ending)) return path;
      const below = entry.isDirectory() && depth > 0 && this.find(path, ending, depth - 1);
      if (below) return below;
    }
    return undefined;
  }
}
