import { existsSync } from "node:fs";
import { join } from "node:path";
import type { CommandSpec } from "../protocol.ts";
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

/** What one command may read, write and reach. Each operating system's sandbox is built from this. */
export interface Policy extends Folders {
  spec: CommandSpec;
  view: View;
  hosts: string[];
  /** Whether the user has set `sandbox.hosts`, which suggests that the tests need the network. */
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

const DIRECT = "localhost,127.0.0.1,::1,0.0.0.0";
const VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].flatMap((name) => [name, name.toLowerCase()]);
/**
 * These libraries mock a test's requests by host name. They miss a request that a client such as axios sends to a
 * proxy.
 */
const REQUEST_MOCKS = ["nock", "msw", ".pnpm/node_modules/nock", ".pnpm/node_modules/msw"];

/** The variables and Java options that send each kind of program through the sandbox's proxy. */
export function proxySettings({ spec, listsHosts }: Policy, port: number, login = ""): Omit<Wrapped, "argv"> {
  const proxy = `http://${login && `${login}@`}127.0.0.1:${port}`;
  const isTest = spec.purpose === "test";
  const mocksRequests = isTest && REQUEST_MOCKS.some((name) => existsSync(join(spec.cwd, "node_modules", name)));
  return {
    env: {
      ...Object.fromEntries(VARIABLES.map((name) => [name, mocksRequests ? "" : proxy])),
      NO_PROXY: DIRECT,
      no_proxy: DIRECT,
      YARN_HTTP_PROXY: proxy,
      YARN_HTTPS_PROXY: proxy,
      // This makes Node 22 print a warning, which would fail a test that reads stderr. So tests get it only where
      // needed.
      ...((!isTest || listsHosts) && { NODE_USE_ENV_PROXY: "1" }),
    },
    java: [
      ...["http", "https"].flatMap((kind) => [`-D${kind}.proxyHost=127.0.0.1`, `-D${kind}.proxyPort=${port}`]),
      // Maven 3.9 and 4 ignore those without these.
      "-Daether.connector.http.useSystemProperties=true",
      "-Daether.transport.apache.useSystemProperties=true",
    ],
  };
}
