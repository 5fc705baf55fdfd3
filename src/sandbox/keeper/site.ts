import { mkdirSync, mkdtempSync, realpathSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { markOf, withMarks } from "../marks.ts";
import { knownSecrets } from "../mask.ts";
import type { Job, Setup } from "../protocol.ts";
import type { Exit } from "../sandbox.ts";
import { cacheVariables, inheritedVariables } from "./environment.ts";
import { installRegistrySettings, readRegistrySettings } from "./registries.ts";

/** A command that is ready to spawn. */
export interface Prepared {
  argv: [string, ...string[]];
  env: Record<string, string>;
  denials(output: Pick<Exit, "stdout" | "stderr">, code: number | undefined): string[];
  /** Never rejects. */
  release(): Promise<void>;
}

/** What all the commands of one sandbox share. It gives each its folders and its environment. */
export class Site {
  private readonly inherited;
  private readonly registries;

  constructor(private readonly setup: Setup) {
    this.inherited = inheritedVariables(setup);
    this.registries = readRegistrySettings(setup);
  }

  secretsOf(job: Job): string[] {
    const { env, options } = this.setup;
    const given = [...(options.secrets ?? []), ...(job.secrets ?? [])];
    return [...given, ...knownSecrets(env), ...knownSecrets(job.access?.env ?? {})];
  }

  async prepare(id: string, job: Job): Promise<Prepared> {
    const { options } = this.setup;
    const registries = await this.registries;
    if (!statSync(job.cwd).isDirectory()) throw new Error(`${job.cwd} is not a folder`);
    const home = makeFolder(job.home);
    const cache = job.cache ? makeFolder(join(options.cacheFolder, encodeURIComponent(job.cache))) : home;
    const temp = realpathSync(mkdtempSync(join(this.setup.env.TMPDIR || "/tmp", "deputant-")));
    const release = () => rm(temp, { recursive: true, force: true }).catch(() => {});
    try {
      const env = {
        ...this.inherited,
        ...cacheVariables(cache),
        ...installRegistrySettings(registries, temp, cache),
        HOME: job.home,
        TMPDIR: temp,
        PWD: job.cwd,
        ...job.access?.env,
        ...withMarks(this.setup.env, markOf("owner", options.owner), markOf("command", id)),
      };
      return { argv: job.argv, env, denials: () => [], release };
    } catch (error) {
      await release();
      throw error;
    }
  }

  async close(): Promise<void> {}
}

function makeFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return realpathSync(path);
}
