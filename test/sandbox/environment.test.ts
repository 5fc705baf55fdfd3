import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { scratch, writeFiles } from "../support/scratch.ts";
import { modes, rig } from "./rig.ts";

afterEach(() => vi.unstubAllEnvs());

function userHome(files) {
  const home = scratch();
  writeFiles(home, files);
  vi.stubEnv("HOME", home);
  return home;
}

describe.each(modes)("confined: %s", (confined) => {
  test("a command sees only allow-listed variables, a scratch home and a temporary folder that goes away", async () => {
    vi.stubEnv("CLOUD_CREDENTIAL", "dummy-secret");
    vi.stubEnv("DATABASE_NAME", "shop");
    const { run, home, sandbox } = await rig({ confined, extra: { env: ["DATABASE_NAME"] } });
    const { stdout } = await run('touch "$TMPDIR/file" && env', { access: { env: { ROLE: "builder" } } });
    const env = Object.fromEntries(stdout.split("\n").map((line) => line.split("=")));

    expect(env).toMatchObject({ HOME: home, LANG: "C.UTF-8", DATABASE_NAME: "shop", ROLE: "builder" });
    expect(env).not.toHaveProperty("CLOUD_CREDENTIAL");
    await sandbox.close();
    expect(existsSync(env.TMPDIR)).toBe(false);
  });

  test("a command that misses a variable names the setting for it", async () => {
    vi.stubEnv("DATABASE_URL", "postgres://localhost/shop");
    const { run } = await rig({ confined });

    expect((await run('set -u; echo "$DATABASE_URL"')).denials).toEqual([
      "The sandbox did not pass on the variable DATABASE_URL. To allow it, add it to sandbox.env in your user config file.",
    ]);
  });

  test("commands share a package cache only when they give it the same name", async () => {
    const { run, state } = await rig({ confined });
    const elsewhere = { home: join(state, "other-home") };
    await run('mkdir -p "$npm_config_cache" && echo poison > "$npm_config_cache/entry"', { cache: "agents" });
    const read = async (command) => (await run('cat "$npm_config_cache/entry"', { ...elsewhere, ...command })).stdout;

    expect(await read({ cache: "agents" })).toBe("poison\n");
    expect(await read({ cache: "checks" })).toBe("");
    expect(await read({})).toBe("");
  });
});

test("registry settings and tool versions carry over without their tokens", async () => {
  userHome({
    ".npmrc":
      "\uFEFFregistry=https://me:hunter2@npm.example/\r\n@acme:registry = https://acme.example/\r\n//npm.example/:_authToken=hunter2\r\n",
    ".config/pip/pip.conf":
      "[global]\nextra-index-url =\n  https://me:hunter2@pip.example/simple\nclient-cert = hunter2\n",
    ".cargo/config.toml":
      '[env]\nKEY = "hunter2"\n[registries.acme]\nindex = "sparse+https://cargo.example/"\ntoken = "hunter2"\n',
    ".config/mise/config.toml": '[tools]\nnode = "22"\n[env]\nKEY = "hunter2"\n',
    ".tool-versions": "ruby 3.3.0\n",
  });
  vi.stubEnv("GOPROXY", "https://me:hunter2@go.example");
  const { run } = await rig({ confined: false });
  const files = "$NPM_CONFIG_USERCONFIG $PIP_CONFIG_FILE $CARGO_HOME/config.toml $MISE_GLOBAL_CONFIG_FILE";
  const { stdout } = await run(`cat ${files} ~/.tool-versions; echo $GOPROXY`);

  for (const host of ["npm", "acme", "pip", "cargo", "go"]) expect(stdout).toContain(`https://${host}.example`);
  expect(stdout).toContain('node = "22"');
  expect(stdout).toContain("ruby 3.3.0");
  expect(stdout).not.toMatch(/hunter2|masked/);
});

test("settings are never written through a link that a command left", async () => {
  const real = userHome({ ".tool-versions": "ruby 3.3.0\n", notes: "mine" });
  const { run, home } = await rig({ confined: false });
  writeFiles(home, { other: "" });
  symlinkSync(join(real, "notes"), join(home, ".tool-versions"));

  expect((await run("cat ~/.tool-versions")).stdout).toContain("ruby");
  expect(readFileSync(join(real, "notes"), "utf8")).toBe("mine");
});
