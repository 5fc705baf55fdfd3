import type { Job } from "../protocol.ts";
import type { Gateway } from "./gateway.ts";
import type { View } from "./view.ts";

/** The folders that were made for one command. */
export interface Folders {
  /** For downloads, which runs share. */
  cache: string;
  /** For all other caches, which no other run sees. */
  runCache: string;
  temp: string;
  /** Holds the gateway's sockets; the command can connect to them but not replace them. */
  sockets: string;
}

/** All that an operating system's sandbox needs to know about one command. */
export interface Cell extends Folders {
  job: Job;
  view: View;
  hosts: string[];
  /** The user's settings allow hosts of their own, which tests may then need. */
  listsHosts: boolean;
  gateway: Gateway;
  /** The engine's environment. */
  env: NodeJS.ProcessEnv;
}

export interface Wrapped {
  argv: [string, ...string[]];
  env: Record<string, string>;
  /** Options for every Java process. */
  java: string[];
}
