/** Starts, confines and stops every process that runs an agent or its code. */
export interface Sandbox {
  /** False under `--no-sandbox`: processes are still tracked and stopped, and get a clean environment. */
  readonly confined: boolean;
  /** Whether each command has ports of its own and shares no server, so that two runs of one test cannot meet. */
  readonly keepsApart: boolean;
  launch(command: Command): Promise<Launched>;
  /** Stops whatever still runs. */
  close(): Promise<void>;
}

export interface SandboxOptions {
  confined: boolean;
  /** Marks every process that this sandbox starts, so that `stopSurvivors(owner)` finds them after a crash. */
  owner: string;
  /** A folder that lasts between runs, for package caches. */
  cacheFolder: string;
  /** The run's own folder for all other caches, which may hold its code. Without it they lie in each home. */
  runCacheFolder?: string;
  /** Folders that stay hidden even outside the home folder: the user's checkout and deputant's state. */
  hidden: string[];
  /** What the user's own settings add for every process. `env` lists the names of variables to pass on. */
  extra: { hosts: string[]; readable: string[]; writable: string[]; env: string[] };
  /** Masked in every `Exit` and spool, besides the values of secret-looking variables. */
  secrets?: string[];
}

/** Paths are absolute. */
export interface Command {
  /** A program and its arguments. A shell command is `["sh", "-c", text]`. */
  argv: [string, ...string[]];
  /** Readable, and writable unless `readOnly`. Where it is itself one of `hidden`, its `.git` and tool settings are read-only. */
  cwd: string;
  readOnly?: boolean;
  /** The scratch home: created if missing, always writable, and the value of `HOME`. */
  home: string;
  access?: Access;
  /** A project's own command. Only `setup` reaches the hosts that registries redirect to, such as GitHub. */
  purpose?: "setup" | "test";
  /**
   * Names a cache in `cacheFolder` and `runCacheFolder`. Commands that give the same name can poison each other's packages,
   * so a check never shares a name with an agent. Without it the caches lie in `home`.
   */
  cache?: string;
  /** Masked like `SandboxOptions.secrets`. */
  secrets?: string[];
  /** Written to stdin, which then closes. Without it stdin is empty, unless `interactive`. */
  input?: string;
  /** Keeps stdin open as `Launched.stdin`. */
  interactive?: boolean;
  /** A folder for the capped logs and the exit code, which `readSpool` can read even after the engine was killed. */
  spool?: string;
  /** Stops the process and all its descendants. */
  signal?: AbortSignal;
}

/** What one process may reach beyond its folder, its home, the toolchains and the package registries. */
export interface Access {
  /** `host`, `*.host` or `host:port`. A server on this machine needs its port. */
  hosts?: string[];
  readable?: string[];
  writable?: string[];
  /** Linux only: each of these files is writable at another path, which lies in a writable folder. */
  mounts?: { file: string; at: string }[];
  /** Host Unix sockets that it may connect to. */
  sockets?: string[];
  env?: Record<string, string>;
}

export interface Launched {
  stdin: NodeJS.WritableStream;
  /**
   * Stdout as it arrives, unmasked, for one reader; it ends when the process does. Reading it is optional.
   * A reader that starts late gets the last megabyte first, and a slow one slows the process.
   */
  stdout(): AsyncIterable<Uint8Array>;
  /** Resolves, and never rejects, once the process has ended and none of its descendants is left. */
  exited: Promise<Exit>;
  stop(): Promise<Exit>;
}

export interface Exit {
  /**
   * Absent when the process was stopped or killed; 127 when it could not start.
   * On Linux, a confined process that something else killed has 128 plus the signal's number, as in a shell.
   */
  code?: number;
  /** The end of each stream, at most 1 MB. */
  stdout: string;
  stderr: string;
  /** What the sandbox denied, each as a sentence that names the setting which would allow it. */
  denials: string[];
}

/** All that any of these grants. A later variable wins. */
export function mergeAccess(all: (Access | undefined)[]): Access {
  const list = (key: Exclude<keyof Access, "env" | "mounts">): string[] => all.flatMap((access) => access?.[key] ?? []);
  const env: Record<string, string> = Object.assign({}, ...all.map((access) => access?.env));
  return {
    hosts: list("hosts"),
    readable: list("readable"),
    writable: list("writable"),
    mounts: all.flatMap((access) => access?.mounts ?? []),
    sockets: list("sockets"),
    env,
  };
}
