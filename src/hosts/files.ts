// Writing among a person's own files, in a way that can be taken back.

import { existsSync } from "node:fs";
import { access, constants, lstat, mkdir, readFile, rm, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { stateFolder } from "../config/folders.ts";
import { DeputantError, messageOf } from "../errors.ts";

/** Empty where there is no such file. Text that would not be written back byte for byte is refused. */
export async function readText(path: string): Promise<string> {
  try {
    if (!(await lstat(path).catch(() => undefined))) return "";
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(await readFile(path));
  } catch (error) {
    throw new DeputantError("bad-host-settings", `Cannot read ${path}: ${messageOf(error)}`);
  }
}

/** The files, folders and settings that were not there before an install, so that undoing it removes no others. */
export class Additions {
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
