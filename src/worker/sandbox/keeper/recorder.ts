import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { maskSecrets } from "../mask.ts";
import { SPOOL_FILES } from "../protocol.ts";
import type { Exit } from "../sandbox.ts";
import { Tail } from "./tail.ts";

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
    try {
      if (this.spool) write(this.spool);
    } catch {
      // A living engine still gets the output, from memory.
    }
  }
}
