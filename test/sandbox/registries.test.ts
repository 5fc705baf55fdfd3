import { chmodSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { scratch, writeFiles } from "../support/scratch.ts";
import { canConfine, mockServer, rig } from "./rig.ts";

afterEach(() => vi.unstubAllEnvs());

function userHome(files) {
  const home = scratch();
  writeFiles(home, files);
  vi.stubEnv("HOME", home);
  return home;
}

const SETTINGS = {
  ".m2/settings.xml": `<settings>
    <servers><server><id>m</id><password>hunter2</password></server></servers>
    <!-- <mirror><url>https://hunter2.example</url></mirror> -->
    <mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>https://maven.example/all</url></mirror></mirrors>
    <profiles><profile><id>p</id><properties><gpg.passphrase>hunter2</gpg.passphrase></properties></profile></profiles>
  </settings>`,
  ".gradle/init.d/mirror.gradle": 'allprojects { repositories { maven { url "https://gradle.example/" } } }',
  ".gradle/init.d/private.gradle": 'maven { credentials { password "hunter2" } }',
  ".gradle/gradle.properties": "signing.password=hunter2\nsystemProp.javax.net.ssl.trustStore=~/certs/trust.jks\n",
  ".yarnrc": 'registry "https://yarn1.example"\n"//yarn1.example/:_authToken" hunter2\n',
  ".yarnrc.yml": "npmScopes:\n  acme:\n    npmRegistryServer: https://yarn.example\n    npmAuthToken: hunter2\n",
  ".bunfig.toml": '[install]\nregistry = { url = "https://bun.example", token = "hunter2" }\n',
  ".config/uv/uv.toml": '[[index]]\nurl = "https://me:hunter2@uv.example/simple"\ndefault = true\n',
  ".config/go/env": "GOPROXY=https://me:hunter2@go.example,direct\nGOAUTH=hunter2\n",
  ".gemrc": ":sources:\n- https://me:hunter2@gem.example/\n:rubygems_api_key: hunter2\n",
  ".bundle/config": '---\nBUNDLE_MIRROR__ALL: "https://bundler.example"\nBUNDLE_GEMS__EXAMPLE: "me:hunter2"\n',
  ".config/composer/config.json": JSON.stringify({
    repositories: { "packagist.org": { type: "composer", url: "https://php.example", options: { http: "hunter2" } } },
    config: { "github-oauth": { "github.com": "hunter2" } },
  }),
  ".nuget/NuGet/NuGet.Config": `<configuration>
    <packageSources><add key="m" value="https://nuget.example/index.json" /></packageSources>
    <packageSourceCredentials><m><add key="ClearTextPassword" value="hunter2" /></m></packageSourceCredentials>
  </configuration>`,
  "certs/trust.jks": "the trust store",
};

describe.skipIf(!canConfine)("a confined command", () => {
  test("gets each tool's mirror and Java's trust store, and no login", async () => {
    const home = userHome(SETTINGS);
    const { run } = await rig();
    const script = `find ~ $GRADLE_USER_HOME -type f -exec cat {} +; env; cat ${home}/certs/trust.jks ${home}/.m2/*`;
    const { stdout } = await run(script, { cache: "checks" });

    for (const tool of ["maven", "gradle", "yarn1", "yarn", "bun", "uv", "go", "gem", "bundler", "php", "nuget"]) {
      expect(stdout).toContain(`https://${tool}.example`);
    }
    expect(stdout).toContain(`-Djavax.net.ssl.trustStore=${home}/certs/trust.jks`);
    expect(stdout).toContain("the trust store");
    expect(stdout).not.toMatch(/hunter2|masked/);
  });

  test("reaches a mirror always, and the hosts of redirected downloads only for set-up", async () => {
    const proxy = await mockServer();
    userHome({ ".m2/settings.xml": "<mirror><url>http://maven.invalid</url></mirror>" });
    vi.stubEnv("http_proxy", `http://${proxy.host}`);
    const { run } = await rig();
    const get = async (purpose) => (await run("curl -s http://maven.invalid/ http://github.com/", { purpose })).denials;
    const blocked = [expect.stringContaining("blocked the host github.com")];

    expect(await Promise.all([get("setup"), get("test"), get(undefined)])).toEqual([[], blocked, blocked]);
    expect(proxy.requests.filter(({ url }) => url.includes("maven.invalid"))).toHaveLength(3);
  });

  test("has no proxy in tests that mock their requests, and no Node warning in any test", async () => {
    const { run, cwd } = await rig();
    const show = async (purpose) => (await run('echo "[$https_proxy|$NODE_USE_ENV_PROXY]"', { purpose })).stdout;

    expect(await show("test")).toMatch(/^\[http:.*\|\]/);
    mkdirSync(join(cwd, "node_modules/nock"), { recursive: true });
    expect(await show("test")).toBe("[|]\n");
    expect(await show("setup")).toMatch(/^\[http:.*\|1\]/);
  });

  test("runs a tool that is linked onto PATH from a folder of its own", async () => {
    const home = userHome({
      "apps/poet/bin/poet": '#!/bin/sh\ncd "$(dirname "$(readlink -f "$0")")/.."; cat lib/poem auth.toml',
      "apps/poet/lib/poem": "a poem",
      "apps/poet/auth.toml": "hunter2",
      ".local/bin/other": "",
    });
    chmodSync(join(home, "apps/poet/bin/poet"), 0o755);
    symlinkSync(join(home, "apps/poet/bin/poet"), join(home, ".local/bin/poet"));
    vi.stubEnv("PATH", `${home}/.local/bin:${process.env.PATH}`);

    expect((await (await rig()).run("poet")).stdout).toBe("a poem");
  });
});

test("settings are never written through a linked folder that a command left", async () => {
  const elsewhere = scratch();
  const { run } = await rig({ confined: false });
  await run(`rm -r ~/.m2 && ln -s ${elsewhere} ~/.m2`);

  expect((await run("cat ~/.m2/settings.xml")).stdout).toContain("localRepository");
  expect(readdirSync(elsewhere)).toEqual([]);
});

test.skipIf(!canConfine || process.platform !== "linux")(
  "commands that run together have different Gradle homes with one copy of Gradle, and later ones reuse them",
  async () => {
    const { start, run } = await rig();
    const script = "cat $GRADLE_USER_HOME/wrapper/gradle; basename $GRADLE_USER_HOME";
    const first = await start("echo same > $GRADLE_USER_HOME/wrapper/gradle; echo ready; sleep 300", { cache: "c" });
    for await (const _ of first.stdout()) break;

    expect((await run(script, { cache: "c" })).stdout).toBe("same\ngradle-2\n");
    await first.stop();
    await expect.poll(async () => (await run(script, { cache: "c" })).stdout).toBe("same\ngradle-1\n");
  },
);
