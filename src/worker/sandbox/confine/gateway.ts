import type { LookupAddress, LookupAllOptions } from "node:dns";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import type { Server as HttpServer } from "node:http";
import { type AddressInfo, connect, createServer, type ListenOptions, type Server, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { callbackify } from "node:util";

const MOST_DENIED = 10;
const ADDRESSES_KEPT_MS = 30_000;

/** One command's only way to the network: a filtering proxy, and relays to listed servers on this machine. */
export class Gateway {
  /** The `host:port` of the first few refused requests. */
  readonly denied = new Set<string>();
  private readonly servers: Server[] = [];
  private readonly sockets = new Set<Socket>();
  private readonly lookups = new Map<string, Promise<LookupAddress[]>>();
  private proxy: Promise<HttpServer> | undefined;

  constructor(
    private readonly hosts: string[],
    /** Names the user's own proxy, through which allowed requests then travel. */
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** A proxy that other processes can reach needs a `password`. Resolves with the port, if it listens on one. */
  async listenAsProxy(address: ListenOptions, password?: string): Promise<number> {
    const server = await this.listen(address, (socket) => {
      // Most commands never use the network, and so never wait for the proxy to load.
      this.proxy ??= this.createProxy(password);
      this.proxy.then((proxy) => proxy.emit("connection", socket.resume())).catch(() => socket.destroy());
    });
    return (server.address() as AddressInfo).port;
  }

  async listenAsRelay(path: string, to: { host: string; port: number }): Promise<void> {
    await this.listen({ path }, (socket) => {
      pipeline(socket, connect({ ...to, allowHalfOpen: true }), socket, () => {});
    });
  }

  close(): void {
    for (const server of this.servers) server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private async listen(address: ListenOptions, accept: (socket: Socket) => void): Promise<Server> {
    const server = createServer({ allowHalfOpen: true, pauseOnConnect: true }, (socket) => {
      this.sockets.add(socket);
      accept(socket.on("error", () => {}).on("close", () => this.sockets.delete(socket)));
    });
    this.servers.push(server);
    await once(server.listen(address), "listening");
    return server.on("error", () => {});
  }

  /** Through a proxy, pnpm connects anew for each package. Name servers drop such a burst, and each retry takes seconds. */
  private addressesOf(host: string, options: LookupAllOptions): Promise<LookupAddress[]> {
    const known = this.lookups.get(host);
    if (known) return known;
    const addresses = lookup(host, options);
    const forget = () => this.lookups.delete(host);
    this.lookups.set(host, addresses);
    addresses.then(() => setTimeout(forget, ADDRESSES_KEPT_MS).unref(), forget);
    return addresses;
  }

  // sandbox-runtime's `SandboxManager` has one allow-list for a whole process, and we need one for each command. So the
  // proxy is put together from its parts.
  private async createProxy(proxyAuthToken: string | undefined): Promise<HttpServer> {
    const [{ createHttpProxyServer }, { matchesDomainPatternWithPort }, parent, guard] = await Promise.all([
      import("@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js"),
      import("@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js"),
      import("@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js"),
      import("@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js"),
    ]);
    const { env, hosts, denied } = this;
    return createHttpProxyServer({
      filter(port, requested) {
        if (!parent.isValidHost(requested)) return false;
        const host = parent.canonicalizeHost(requested) ?? requested;
        if (hosts.some((pattern) => matchesDomainPatternWithPort(host, port, pattern))) return true;
        if (denied.size < MOST_DENIED) denied.add(parent.formatAuthority(host, port, 443));
        return false;
      },
      lookupFor: guard.createResolvedAddressGuard({
        allowedDomains: hosts,
        resolve: callbackify((host: string, options: LookupAllOptions) => this.addressesOf(host, options)),
      }).lookupFor,
      parentProxy: parent.resolveParentProxy({
        http: env.HTTP_PROXY ?? env.http_proxy,
        https: env.HTTPS_PROXY ?? env.https_proxy,
        noProxy: env.NO_PROXY ?? env.no_proxy,
      }),
      proxyAuthToken,
    });
  }
}
