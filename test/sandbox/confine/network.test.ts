import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { scratch, writeFiles } from "../../support/scratch.ts";
import { canConfine, mockServer, rig } from "../rig.ts";

afterEach(() => vi.unstubAllEnvs());

const onLinux = test.skipIf(process.platform !== "linux");
const get = (options) =>
  `node -e 'http.get(${JSON.stringify(options)}, (response) => response.pipe(process.stdout)).on("error", (error) => console.error(error.message))'`;
/** Asks the sandbox's proxy for an address, as a client that honours HTTP_PROXY does. */
const getByProxy = (address) => `curl -sS --noproxy '' ${address}`;

describe.skipIf(!canConfine)("a confined command", () => {
  onLinux("reaches a server on this machine when, and only when, it is listed for that command", async () => {
    const [mock, other] = [await mockServer(), await mockServer()];
    const { run } = await rig();
    const access = { hosts: [mock.host] };
    const [agent, check, stray] = await Promise.all([
      run(get(`http://${mock.host}`), { access }),
      run(`${get(`http://${mock.host}`)}; ${getByProxy(mock.host)}`),
      run(get(`http://${other.host}`), { access }),
    ]);

    expect(agent).toMatchObject({ stdout: "from the mock", denials: [] });
    expect([mock.requests.length, other.requests.length]).toEqual([1, 0]);
    expect(check.denials[0]).toBe(
      `The sandbox blocked the host ${mock.host}. To allow it, add it to sandbox.hosts in your user config file.`,
    );
    expect(stray.denials).toEqual([expect.stringContaining(`localhost:${other.port}`)]);
  });

  test("gets the hosts of its own sandbox, not those of another in the same engine", async () => {
    const mock = await mockServer();
    const [open, closed] = [await rig({ extra: { hosts: [mock.host] } }), await rig()];

    expect((await open.run(getByProxy(mock.host))).stdout).toBe("from the mock");
    expect((await closed.run(getByProxy(mock.host))).denials).toHaveLength(1);
    expect(mock.requests).toHaveLength(1);
  });

  test("reaches allowed hosts through the user's proxy, whose password it never sees", async () => {
    const proxy = await mockServer();
    vi.stubEnv("http_proxy", `http://me:hunter2@${proxy.host}`);
    const { run } = await rig({ extra: { hosts: ["*.allowed.invalid"] } });
    const exit = await run("curl -sS http://a.allowed.invalid/ http://other.invalid/; env");

    expect(proxy.requests.map(({ url }) => url)).toEqual(["http://a.allowed.invalid/"]);
    expect(exit.stdout).not.toContain("hunter2");
    expect(exit.denials).toEqual([expect.stringContaining("other.invalid")]);
  });

  test("runs npm against the registry that the user's settings name, without their token", async () => {
    const registry = await mockServer();
    const home = scratch();
    writeFiles(home, { ".npmrc": `registry=http://${registry.host}/\n//${registry.host}/:_authToken=dummy-token\n` });
    vi.stubEnv("HOME", home);
    const { run } = await rig();
    await run("npm view some-package --no-update-notifier");

    expect(registry.requests[0].url).toBe("/some-package");
    expect(registry.requests[0].headers).not.toHaveProperty("authorization");
  });

  test("connects to a Unix socket of this machine only when it is listed, even in a readable folder", async () => {
    const folder = scratch();
    const socketPath = join(folder, "daemon");
    const daemon = await mockServer(socketPath);
    const { run } = await rig();
    await run(get({ socketPath }), { access: { readable: [folder] } });

    expect(daemon.requests).toHaveLength(0);
    expect((await run(get({ socketPath }), { access: { sockets: [socketPath] } })).stdout).toBe("from the mock");
  });

  test("serves itself on loopback and on a Unix socket", async () => {
    const { run, cwd } = await rig();
    writeFiles(cwd, {
      "serve.mjs": `
        import { execFile } from "node:child_process";
        import { createServer } from "node:http";
        import { promisify } from "node:util";
        const socket = process.env.TMPDIR + "/own";
        const serve = (address) => createServer((_, response) => response.end("own ")).listen(address).unref();
        const curl = async (...args) => process.stdout.write((await promisify(execFile)("curl", args)).stdout);
        serve(socket);
        await curl("http://localhost:" + serve(0).address().port);
        await curl("--unix-socket", socket, "http://localhost/");`,
    });

    expect(await run("node serve.mjs")).toMatchObject({ code: 0, stdout: "own own ", denials: [] });
  });
});
