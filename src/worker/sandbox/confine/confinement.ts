import { readdirSync } from "node:fs";
import { join } from "node:path";
import { realPath } from "../../../files.ts";
import type { CommandSpec, KeeperConfig } from "../protocol.ts";
import { TRUSTED_SETTINGS } from "../trusted-settings.ts";
import { wrapInBubblewrap } from "./bubblewrap.ts";
import { Gateway } from "./gateway.ts";
import { DOWNLOAD_HOSTS, hostsIn, PUBLIC_REGISTRIES } from "./hosts.ts";
import type { Folders, Policy, Wrapped } from "./policy.ts";
import { wrapInSeatbelt } from "./seatbelt.ts";
import { toolchainPaths } from "./toolchains.ts";
import { View } from "./view.ts";

const LINUX = process.platform === "linux";
/** Where a machine keeps its sockets and other programs' temporary files, and where WSL shows the Windows home. */
const SHARED_FOLDERS = LINUX ? ["/run", "/mnt/wsl", "/mnt/wslg", "/mnt/c/Users"] : [];

/** The rules of one sandbox: what each of its commands may read, write and reach. */
export class Confinement {
  private readonly hidden: string[];
  private readonly toolchains: string[];
  private readonly hosts: string[];

  /** `named` holds what the user's toolchain and registry settings point to. */
  constructor(
    private readonly config: KeeperConfig,
    named: { paths: string[]; registries: string },
  ) {
    const { env, options, realHome } = config;
    this.hidden = [realHome, env.TMPDIR || "/tmp", options.cacheFolder, ...options.hidden, ...SHARED_FOLDERS];
    // A PATH that lists the home folder itself must not open it.
    const closed = new Set(this.hidden.map(realPath));
    this.toolchains = [...toolchainPaths(env, realHome, options.hidden), ...named.paths].filter((path) => {
      const real = realPath(path);
      return real && !closed.has(real);
    });
    this.hosts = [...PUBLIC_REGISTRIES, ...hostsIn(named.registries), ...options.extra.hosts];
  }

  policyFor(spec: CommandSpec, folders: Folders): Policy {
    const { env, options, realHome } = this.config;
    const { access = {}, cwd } = spec;
    if (realPath(cwd) === realPath(realHome)) {
      throw new Error(`${cwd} is your home folder, which the sandbox hides. Work in a folder of its own.`);
    }
    const granted = [...options.extra.writable, ...(access.writable ?? [])];
    const view = new View({
      private: ["/tmp", "/var/tmp"],
      hidden: this.hidden,
      readable: [this.toolchains, options.extra.readable, access.readable, access.sockets, folders.sockets].flatMap(
        (paths) => paths ?? [],
      ),
      writable: [cwd, spec.home, folders.cache, folders.runCache, folders.temp, ...granted],
      frozen: spec.readOnly ? [cwd] : this.trustedSettingsIn(cwd).filter((path) => !granted.includes(path)),
    });
    const hosts = [...this.hosts, ...(spec.purpose === "setup" ? DOWNLOAD_HOSTS : []), ...(access.hosts ?? [])];
    return {
      ...folders,
      spec,
      view,
      hosts,
      gateway: new Gateway(hosts, env),
      env,
      listsHosts: options.extra.hosts.length > 0,
    };
  }

  wrap(policy: Policy): Promise<Wrapped> {
    return LINUX ? wrapInBubblewrap(policy) : wrapInSeatbelt(policy);
  }

  /** In the user's own checkout, the files that their unconfined tools obey. A command may not write to these. */
  private trustedSettingsIn(cwd: string): string[] {
    const isCheckout = this.config.options.hidden.some((folder) => realPath(folder) === realPath(cwd));
    if (!isCheckout) return [];
    const repositories = readdirSync(cwd).map((name) => join(name, ".git"));
    return [...TRUSTED_SETTINGS, ...repositories].map((name) => join(cwd, name));
  }
}
