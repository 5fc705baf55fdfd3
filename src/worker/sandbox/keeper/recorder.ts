import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { orUndefined } from "../../../errors.ts";
import { maskSecrets } from "../mask.ts";
import { SPOOL_FILES } from "../protocol.ts";
import type { Exit } from "../sandbox.ts";

const SAVE_MS = 1000;

/** Keeps the end of a command's output and mirrors it, masked, to its spool. A disk that fails is never fatal. */
export class Recorder {
  private readonly tails = { stdout: new Tail(), stderr: new Tail() };
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly spool: string | undefined,
    private readonly secrets: string[],
  ) {
    this.onDisk((folder) => {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      rmSync(join(folder, SPOOL_FILES.exit), { force: true });
    });
    this.saveLogs(this.output());
  }

  add(stream: "stdout" | "stderr", bytes: Buffer): void {
    this.tails[stream].add(bytes);
    if (this.spool) this.timer ??= setTimeout(() => this.saveLogs(this.output()), SAVE_MS);
  }

  output(): Pick<Exit, "stdout" | "stderr"> {
    return { stdout: this.tails.stdout.text(this.secrets), stderr: this.tails.stderr.text(this.secrets) };
  }

  mask(texts: string[]): string[] {
    return texts.map((text) => maskSecrets(text, this.secrets));
  }

  /** The exit file holds the output as well, so that a reader never pairs an exit code with a stale log. */
  finish(exit: Exit): void {
    this.save(SPOOL_FILES.exit, JSON.stringify(exit));
    this.saveLogs(exit);
  }

  private saveLogs({ stdout, stderr }: Pick<Exit, "stdout" | "stderr">): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.save(SPOOL_FILES.stdout, stdout);
    this.save(SPOOL_FILES.stderr, stderr);
  }

  private save(name: string, text: string): void {
    this.onDisk((folder) => writeFileAtomic.sync(join(folder, name), text, { fsync: false }));
  }

  private onDisk(write: (folder: string) => void): void {
    const { spool } = this;
    // Where this fails, a living engine still gets the output, from memory.
    if (spool) orUndefined(() => write(spool));
  }
}

const LIMIT = 1_000_000;
/** Kept beyond the limit, so that a secret which straddles the cut can still be recognised. */
const MARGIN = 16_384;

/** The last megabyte of a stream. */
export class Tail {
  private buffer = Buffer.alloc(0);
  /** How many bytes it holds. */
  size = 0;

  add(bytes: Buffer): void {
    if (this.size + bytes.length > this.buffer.length) {
      const kept = this.buffer.subarray(Math.max(0, this.size - LIMIT - MARGIN), this.size);
      const needed = kept.length + bytes.length;
      if (needed * 1.5 > this.buffer.length) this.buffer = Buffer.allocUnsafe(needed * 2);
      this.size = kept.copy(this.buffer);
    }
    this.size += bytes.copy(this.buffer, this.size);
  }

  /** Empties it. The bytes are valid until the next `add`. */
  take(): Buffer {
    const bytes = this.buffer.subarray(0, this.size);
    this.size = 0;
    return bytes;
  }

  text(secrets: string[]): string {
    const bytes = this.buffer.subarray(0, this.size);
    let cut = Math.max(0, this.size - LIMIT);
    if (cut > 0) {
      for (const secret of secrets) {
        const start = bytes.lastIndexOf(secret, cut - 1);
        if (start >= 0) cut = Math.max(cut, start + Buffer.byteLength(secret));
      }
      while (isInsideCharacter(bytes[cut])) cut++;
    }
    return maskSecrets(bytes.toString("utf8", cut), secrets);
  }
}

function isInsideCharacter(byte = 0): boolean {
  return byte >> 6 === 0b10;
}
