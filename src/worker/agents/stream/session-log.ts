import { createReadStream, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileInHome } from "../home.ts";
import { jsonLines } from "./lines.ts";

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
    try {
      for (const entry of readdirSync(join(this.home, folder), { withFileTypes: true })) {
        const path = join(folder, entry.name);
        if (entry.name.endsWith(ending)) return path;
        const below = entry.isDirectory() && depth > 0 && this.find(path, ending, depth - 1);
        if (below) return below;
      }
    } catch {
      // No session has been saved yet.
    }
    return undefined;
  }
}
