import { once } from "node:events";
import { lstatSync, mkdirSync, mkdtempSync, realpathSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { hasCode, orUndefined } from "../../../errors.ts";
import { digestOf } from "../../../files.ts";
import { clearPath } from "../clear-path.ts";
import { Confinement } from "../confine/confinement.ts";
import type { Folders, Policy } from "../confine/policy.ts";
import { knownSecrets } from "../mask.ts";
import { markOf, withMarks } from "../processes.ts";
import type { CommandSpec, KeeperConfig } from "../protocol.ts";
import { denialsOf } from "./denials.ts";
import {
  cacheVariables,
  inheritedVariables,
  namedByVariables,
  SHARED_DOWNLOADS,
  SPLIT_MAVEN_REPOSITORY,
} from "./environment.ts";
import { pathsIn, readToolSettings, type ToolSettings } from "./registries.ts";

/** A command that is ready to spawn. */
export interface Prepared {
  argv: [string, ...string[]];
  cwd: string;
  env: Record<string, string>;
  /** A folder of the keeper's own, which goes away with the command. */
  root: string;
  /** Whether the first process is bubblewrap. It is stopped last, since its end kills the others without warning. */
  wrapped: boolean;
  denials(output: string): string[];
  /** Never rejects. */
  release(): Promise<void>;
}

/** A Unix socket's path has about 100 bytes, and sockets are made in a command's temporary folder. */
const LONGEST_TMPDIR = 50;

/** Prepares each command of one sandbox: its folders, its environment and its confinement. */
export class CommandFactory {
  private readonly inherited: Record<string, string>;
  private readonly settings: ToolSettings;
  private readonly confinement: Confinement | undefined;

  constructor(private readonly config: KeeperConfig) {
    this.inherited = inheritedVariables(config);
    this.settings = readToolSettings(config);
    const { paths, registries } = namedByVariables(this.inherited);
    const named = {
      paths: [...paths, ...pathsIn(this.settings.named)],
      registries: `${registries}\n${this.settings.named}`,
    };
    this.confinement = config.options.confined ? new Confinement(config, named) : undefined;
  }

  secretsOf(spec: CommandSpec): string[] {
    const { env, options } = this.config;
    const given = [...(options.secrets ?? []), ...(spec.secrets ?? [])];
    return [...given, ...knownSecrets(env), ...knownSecrets(spec.access?.env ?? {})];
  }

  async prepare(id: string, spec: CommandSpec): Promise<Prepared> {
    const { options, env: engineEnv } = this.config;
    if (!statSync(spec.cwd).isDirectory()) throw new Error(`${spec.cwd} is not a folder`);

    const parent = engineEnv.TMPDIR && engineEnv.TMPDIR.length <= LONGEST_TMPDIR ? engineEnv.TMPDIR : "/tmp";
    const root = mkdtempSync(join(parent, "deputant-"));
    let policy: Policy | undefined;
    let gradle: GradleHome | undefined;
    const release = () => {
      gradle?.release();
      policy?.gateway.close();
      return rm(root, { recursive: true, force: true }).catch(() => {});
    };
    try {
      const folders = this.makeFolders(spec, root);
      policy = this.confinement?.policyFor(spec, folders);
      const wrapped = policy && (await this.confinement?.wrap(policy));
      const caches = cacheVariables(folders);
      if (spec.cache) {
        if (policy && process.platform === "linux") gradle = await claimGradleHome(folders.cache);
        const home = gradle?.name ?? "gradle";
        caches.GRADLE_USER_HOME = join(folders.runCache, home);
        for (const path of SHARED_DOWNLOADS) share(folders, path);
        share(folders, `${home}/caches/modules-2`);
        // Only set-up can download Gradle itself or a JDK, so all the homes share those.
        for (const name of ["wrapper", "jdks"]) share(folders, `${home}/${name}`, `gradle/${name}`);
      }
      // Java reads neither HOME, TMPDIR nor the proxy variables.
      const java = [`-Duser.home="${spec.home}"`, `-Djava.io.tmpdir="${folders.temp}"`, ...this.settings.java];
      const env = {
        ...caches,
        ...this.inherited,
        ...this.writeSettings(spec.home, folders, caches),
        JAVA_TOOL_OPTIONS: [this.inherited.JAVA_TOOL_OPTIONS ?? [], java, SPLIT_MAVEN_REPOSITORY, wrapped?.java ?? []]
          .flat()
          .join(" "),
        ...(wrapped && { ...wrapped.env, DEPUTANT_SANDBOX: "1" }),
        ...{ HOME: spec.home, TMPDIR: folders.temp, PWD: spec.cwd },
        ...spec.access?.env,
        ...withMarks(engineEnv, markOf("owner", options.owner), markOf("command", id)),
      };
      const withheld = Object.keys(engineEnv).filter((name) => !(name in env));
      return {
        // The wrapper runs unconfined, so it must not start in a folder that an agent has written to.
        ...(wrapped ? { argv: wrapped.argv, cwd: "/" } : { argv: spec.argv, cwd: spec.cwd }),
        env,
        root,
        wrapped: options.confined && process.platform === "linux",
        denials: (output) => denialsOf(output, withheld, policy),
        release,
      };
    } catch (error) {
      await release();
      throw error;
    }
  }

  private makeFolders(spec: CommandSpec, root: string): Folders {
    makeFolder(spec.home);
    const { cacheFolder, runCacheFolder } = this.config.options;
    const named = (folder?: string) => spec.cache && folder && makeFolder(join(folder, encodeURIComponent(spec.cache)));
    const [cache, runCache] = [named(cacheFolder), named(runCacheFolder)];
    return {
      cache: cache || spec.home,
      runCache: runCache || folderIn(spec.home, ".cache"),
      temp: realpathSync(makeFolder(join(root, "t"))),
      sockets: makeFolder(join(root, "s")),
    };
  }

  /** Writes the user's package settings for one command, and returns the variables that point to them. */
  private writeSettings(
    home: string,
    { cache, runCache }: Folders,
    caches: Record<string, string>,
  ): Record<string, string> {
    const variables: Record<string, string> = {};
    for (const { path, below, variable, text } of this.settings.files) {
      const file = join((below && caches[below]) || home, path);
      const root = below ? { CARGO_HOME: cache, GRADLE_USER_HOME: runCache }[below] : home;
      writeFileSync(clearPath(root, file), `${text}\n`, { flag: "wx" });
      if (variable) variables[variable.name] = variable.isFolder ? dirname(file) : file;
    }
    return variables;
  }
}

/** Makes a path in the run's cache a link to the shared one. Commands write to both, and whatever is there stays. */
function share({ cache, runCache }: Folders, path: string, name = path): void {
  const shared = folderIn(cache, `.cache-${name.replaceAll("/", "-")}`);
  const link = join(runCache, path);
  if (!orUndefined(() => lstatSync(link), "ENOENT", "ENOTDIR", "ELOOP")) symlinkSync(shared, clearPath(runCache, link));
}

/** A real folder, whatever a command has left in its place. */
function folderIn(parent: string, name: string): string {
  const path = join(parent, name);
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ? path : makeFolder(clearPath(parent, path));
}

function makeFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

// Gradle keeps its cache locked, and gives it up only when another Gradle asks over loopback. On Linux each command has
// a loopback of its own, so one would wait for the other and fail after a minute. Commands that run at the same time
// therefore get different Gradle homes, which later commands use again.

export interface GradleHome {
  name: string;
  release(): void;
}

/** The first home whose downloads in this cache no command of any run is using. */
async function claimGradleHome(cache: string): Promise<GradleHome> {
  for (let number = 1; ; number++) {
    const name = `gradle-${number}`;
    // A socket with an abstract name is a lock that the kernel frees when its process dies.
    const lock = createServer((socket) => socket.destroy());
    try {
      await once(lock.listen(`\0deputant-${digestOf(join(cache, name))}`), "listening");
      return { name, release: () => void lock.close() };
    } catch (error) {
      if (!hasCode(error, "EADDRINUSE")) throw error;
    }
  }
}
