import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { connect, createSecureServer } from "node:http2";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { expect, onTestFinished, test } from "vitest";
import { gitIn, scratch, writeFiles } from "../../test/support/scratch.ts";
import { HOST, until } from "./network.js";
import { team, withSessions } from "./team.ts";

test("a run cannot define a worker's agent, widen its sandbox or ask for its secrets", async () => {
  const outside = scratch();
  const t = await team({
    data: { outside },
    script: ({ role, data, fs, done }) =>
      role === "builder" ? done({ "1.txt": `${fs.existsSync(`${data.outside}/private`)}` }) : undefined,
  });
  writeFiles(outside, { private: "The owner's." });
  writeFiles(t.laptop.home, {
    ".config/deputant/deputant.json": JSON.stringify({
      sandbox: { readable: [outside], env: ["OWNER_TOKEN"] },
      agents: { team: `command:touch ${outside}/ran` },
    }),
  });
  const settings = { agents: { team: t.agent.spec }, sandbox: { writable: [t.agent.folder] } };
  await t.worker("ada", { args: [], settings, env: { OWNER_TOKEN: "the-owner's-0123" } });

  const asking = await t.run(["--test", "echo the-laptop's-0123"], { env: { OWNER_TOKEN: "the-laptop's-0123" } });
  expect(asking.all).toContain("On the worker ada: A command of this run needs the value of OWNER_TOKEN");

  const defining = await t.json(["resume", "--test", "", "--agent", `command:touch ${outside}/ran; true`]);
  expect(defining.error.code).toBe("agent-not-allowed");

  // The run has --no-sandbox too.
  expect((await t.json(["resume", "--agent", "team"])).status).toBe("done");
  expect(t.read("1.txt")).toBe("false");
  expect(existsSync(join(outside, "ran"))).toBe(false);
});

test("over TLS with an API key, no key or secret reaches Temporal's history or the git remote", async () => {
  const secrets = { key: "api-key-0123456789", laptop: "laptop-secret-0123456789", worker: "worker-secret-0123456789" };
  const t = await team({
    script: async ({ role, n, done, sleep }) => {
      if (role !== "builder") return undefined;
      await sleep(2500);
      const token = process.env.SERVICE_TOKEN;
      return done({ "1.txt": n === 1 ? token : "No token." }, { summary: `Used ${token}.` });
    },
  });
  writeFiles(t.cwd, {
    "plan.md": `## Task 1: Call the service\nFiles: \`1.txt\`\n\nIts token is ${secrets.laptop}.\n`,
  });
  const { address, env } = await tlsGateway(t.network.address, secrets.key);
  await t.worker("ada", {
    args: [...t.flags, "--temporal", address],
    settings: { agents: { mine: withSessions(t) }, sandbox: { env: ["SERVICE_TOKEN"] } },
    env: { ...env, SERVICE_TOKEN: secrets.worker },
  });
  const args = ["--temporal", address, "--builder", "mine", "--test", `echo ${secrets.laptop} | grep ^worker-`];
  const own = { ...env, SERVICE_TOKEN: secrets.laptop };

  const refused = await t.run(args, { env: { ...own, TEMPORAL_API_KEY: "wrong" } });
  expect(refused.exitCode).toBe(2);
  expect(refused.stderr).toMatch(/Cannot use the Temporal server.*UNAUTHENTICATED.*TEMPORAL_API_KEY/s);

  const { exitCode, all } = await t.run(args, { env: own });
  expect(exitCode).toBe(0);
  expect(all).toContain("1.txt:1 holds the value of a secret");
  expect(t.read("1.txt")).toBe("No token.");

  const temporal = async (...words) =>
    JSON.parse((await t.network.temporal("activity", ...words, "-o", "json")).stdout);
  const activities = await temporal("list");
  const described = [];
  for (const { activityId } of activities) described.push(await temporal("describe", "--activity-id", activityId));
  const bytesIn = (cwd, pattern) =>
    globSync(pattern, { cwd, dot: true, absolute: true }).map((file) => readFileSync(file));
  const everywhere = {
    history: JSON.stringify(described),
    // Payloads are stored as they are, so this has every heartbeat that a later one replaced, too.
    database: bytesIn(join(t.laptop.home, "../server"), "temporal.db*").join(),
    remote: gitIn(t.network.relay, "cat-file", "--batch-all-objects", "--batch"),
    laptop: bytesIn(t.laptop.home, "**/runs/**").join(),
  };
  expect(activities.length).toBeGreaterThan(5);
  expect(everywhere.database).toContain("Build with [masked]");
  expect(everywhere.database).not.toContain("Call the service");
  expect(everywhere.remote).toContain("Call the service");
  for (const [place, text] of Object.entries(everywhere)) {
    expect([place, Object.values(secrets).filter((secret) => text.includes(secret))]).toEqual([place, []]);
  }
});

test("a reply with a tree that git would refuse from a local builder is refused too", async () => {
  const t = await team({
    script: async ({ role, n, mark, until }) => {
      if (role !== "builder" || n > 1) return;
      mark("begun");
      await until("go");
    },
  });
  await t.worker("ada");
  const running = t.run();
  await t.agent.until("begun");

  const ref = await until(() => t.network.refs().find((name) => name.includes("/turn-")));
  const git = (args, input) =>
    execFileSync("git", ["-C", t.network.relay, ...args], { input, encoding: "utf8" }).trim();
  const blob = git(["hash-object", "-w", "--stdin"], "{}");
  const work = git(["mktree"], `100644 blob ${blob}\t.git\n`);
  const tree = git(["mktree"], `100644 blob ${blob}\treply.json\n040000 tree ${work}\ttree-0\n`);
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  git(["update-ref", ref, git([...identity, "commit-tree", "-p", ref, tree], "reply")]);
  t.agent.mark("go");

  expect((await running).exitCode).toBe(0);
  expect(running.said).toMatch(/Git refuses what its worker sent back: .*hasDotgit/);
  expect(t.read("1.txt")).toBe("Task 1, turn 2");
});

test("a server, a remote or a project that cannot be used is refused before anything starts", async () => {
  const t = await team();
  const errorOf = async (command, ...args) =>
    (await t.json([...command, ...t.network.flags, ...t.flags, ...args])).error;
  const run = ["run", "plan.md"];

  for (const command of [run, ["worker"]]) {
    expect((await errorOf(command, "--git-remote", "missing")).code).toBe("bad-remote");
    const { message } = await errorOf(command, "--temporal", `${HOST}:1`);
    expect(message).toContain(`Cannot use the Temporal server at ${HOST}:1`);
  }

  const withoutRemote = await t.json([...run, ...t.flags, "--temporal", t.network.address]);
  expect(withoutRemote.error.message).toContain("--temporal needs a git remote");

  t.git("update-index", "--add", "--cacheinfo", `160000,${t.git("rev-parse", "HEAD")},vendor`);
  t.git("commit", "--quiet", "--message", "Add a submodule");
  expect((await errorOf(run)).message).toContain("has a submodule, vendor, which workers on other machines cannot get");
  expect((await t.json(["list"])).runs).toEqual([]);
});

/** Stands in front of the server as a hosted one's gateway does: it wants TLS, a client certificate and the key. */
async function tlsGateway(upstream, key) {
  const folder = scratch();
  const path = (name) => join(folder, name);
  const certify = (name, ...more) => {
    const subject = ["-subj", `/CN=${name}`, "-keyout", path(`${name}.key`), "-out", path(`${name}.pem`)];
    execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject, ...more], {
      stdio: "ignore",
    });
  };
  certify("ca");
  const signed = ["-CA", path("ca.pem"), "-CAkey", path("ca.key"), "-addext", "basicConstraints=CA:FALSE"];
  for (const name of ["temporal.test", "client"]) certify(name, ...signed, "-addext", `subjectAltName=DNS:${name}`);

  const [ca, cert, privateKey] = ["ca.pem", "temporal.test.pem", "temporal.test.key"].map((name) =>
    readFileSync(path(name)),
  );
  const gateway = createSecureServer({ ca, cert, key: privateKey, requestCert: true });
  const behind = connect(`http://${upstream}`).on("error", () => {});
  gateway.on("stream", (stream, headers) => {
    stream.on("error", () => {});
    if (headers.authorization !== `Bearer ${key}`) {
      return stream.respond({ "content-type": "application/grpc", "grpc-status": "16" }, { endStream: true });
    }
    const call = behind.request({ ...headers, ":scheme": "http" }).on("error", () => stream.close());
    let trailers = {};
    call.on("trailers", (sent) => (trailers = sent));
    call.on("response", (response) => {
      const endStream = "grpc-status" in response;
      if (stream.closed) return;
      stream.respond(response, { endStream, waitForTrailers: !endStream });
      if (!endStream) call.pipe(stream);
    });
    stream.on("wantTrailers", () => stream.sendTrailers(trailers)).on("close", () => call.destroy());
    stream.pipe(call);
  });
  await once(gateway.listen(0, HOST), "listening");
  onTestFinished(() => {
    gateway.close();
    behind.destroy();
  });
  return {
    address: `${HOST}:${gateway.address().port}`,
    env: {
      TEMPORAL_API_KEY: key,
      TEMPORAL_TLS_SERVER_NAME: "temporal.test",
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: path("ca.pem"),
      TEMPORAL_TLS_CLIENT_CERT_PATH: path("client.pem"),
      TEMPORAL_TLS_CLIENT_KEY_PATH: path("client.key"),
    },
  };
}
