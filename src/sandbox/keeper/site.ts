import { mkdirSync, mkdtempSync, realpathSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Cell, Folders } from "../confine/cell.ts";
import { Confinement } from "../confine/confinement.ts";
import { markOf, withMarks } from "../marks.ts";
import { knownSecrets } from "../mask.ts";
import type { Job, Setup } from "../protocol.ts";
import { denialsOf } from "./denials.ts";
import { cacheVariables, inheritedVariables, namedByVariables } from "./environment.ts";
import { installToolSettings, pathsInSettings, readToolSettings, type ToolSettings } from "./settings.ts";

/** A command that is ready to spawn. */
export interface Prepared {
  argv: [string, ...string[]];
  cwd: string;
  env: Record<string, string>;
  /** A folder of the keeper's own, which goes away with the command. */
  root: string;
  /** The first process only holds the sandbox open, and its end would kill the others without warning. */
  wrapped: boolean;
  denials(output: string): string[];
  /** Never rejects. */
  release(): Promise<void>;
}

/** A Unix socket's path has about 100 bytes, and sockets are made in a command's temporary folder. */
const LONGEST_TMPDIR = 50;

/** What all the commands of one sandbox share. It gives each its folders, its environment and its confinement. */
export class Site {
  private readonly inherited: Record<string, string>;
  private readonly settings: Promise<ToolSettings>;
  private confinement: Confinement | undefined;

  constructor(private readonly setup: Setup) {
    this.inherited = inheritedVariables(setup);
    this.settings = readToolSettings(setup);
  }

  secretsOf(job: Job): string[] {
    const { env, options } = this.setup;
    const given = [...(options.secrets ?? []), ...(job.secrets ?? [])];
    return [...given, ...knownSecrets(env), ...knownSecrets(job.access?.env ?? {})];
  }

  async prepare(id: string, job: Job): Promise<Prepared> {
    const { options, env: engineEnv } = this.setup;
    const settings = await this.settings;
    if (!statSync(job.cwd).isDirectory()) throw new Error(`${job.cwd} is not a folder`);

    const parent = engineEnv.TMPDIR && engineEnv.TMPDIR.length <= LONGEST_TMPDIR ? engineEnv.TMPDIR : "/tmp";
    const root = mkdtempSync(join(parent, "deputant-"));
    let cell: Cell | undefined;
    const release = () => {
      cell?.gateway.close();
      return rm(root, { recursive: true, force: true }).catch(() => {});
    };
    try {
      const folders = this.makeFolders(job, root);
      cell = options.confined ? this.confinementWith(settings).cellFor(job, folders) : undefined;
      const wrapped = cell && (await this.confinementWith(settings).wrap(cell));
      const env = {
        ...cacheVariables(folders.cache),
        ...this.inherited,
        ...installToolSettings(settings, { ...folders, home: job.home }),
        ...(wrapped && { ...wrapped.env, DEPUTANT_SANDBOX: "1" }),
        ...{ HOME: job.home, TMPDIR: folders.temp, PWD: job.cwd },
        ...job.access?.env,
        ...withMarks(engineEnv, markOf("owner", options.owner), markOf("command", id)),
      };
      const withheld = Object.keys(engineEnv).filter((name) => !(name in env));
      return {
        // The wrapper runs unconfined, so it must not start in a folder that an agent has written to.
        ...(wrapped ? { argv: wrapped.argv, cwd: "/" } : { argv: job.argv, cwd: job.cwd }),
        env,
        root,
        wrapped: options.confined && process.platform === "linux",
        denials: (output) => denialsOf(output, withheld, cell),
        release,
      };
    } catch (error) {
      await release();
      throw error;
    }
  }

  private makeFolders(job: Job, root: string): Folders {
    makeFolder(job.home);
    const cache = job.cache ? join(this.setup.options.cacheFolder, encodeURIComponent(job.cache)) : job.home;
    makeFolder(cache);
    return { cache, temp: realpathSync(makeFolder(join(root, "t"))), sockets: makeFolder(join(root, "s")) };
  }

  private confinementWith(settings: ToolSettings): Confinement {
    if (!this.confinement) {
      const { paths, registries } = namedByVariables(this.inherited);
      this.confinement = new Confinement(this.setup, {
        paths: [...paths, ...pathsInSettings(settings)],
        registries: [registries, settings.npm, settings.pip, settings.cargo].join("\n"),
      });
    }
    return this.confinement;
  }
}

function makeFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}
