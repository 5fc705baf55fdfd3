// The profile and the variables of the macOS sandbox, read as data. This shows what is asked of a Mac, not what one does.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Confinement } from "../../../src/worker/sandbox/confine/confinement.ts";
import { wrapInSeatbelt } from "../../../src/worker/sandbox/confine/seatbelt.ts";
import { scratch } from "../../support/scratch.ts";
import { layout } from "../rig.ts";

/** Runs the real command line, with a stand-in for sandbox-exec that saves the profile. */
async function wrap(spec = {}) {
  const realHome = scratch();
  const { options, cwd, home, state } = layout({ state: join(realHome, "it's state") });
  mkdirSync(home);
  const folders = { cache: home, temp: scratch(), sockets: scratch() };
  const confinement = new Confinement({ options, env: {}, realHome }, { paths: [], registries: "" });
  const policy = confinement.policyFor({ argv: ["env"], cwd, home, ...spec }, folders);
  onTestFinished(() => policy.gateway.close());
  const { argv, env, java } = await wrapInSeatbelt(policy);

  const standIn = join(scratch(), "sandbox-exec");
  writeFileSync(standIn, `#!/bin/sh\nprintf %s "$2" > "$0.sb"; shift 2; exec "$@"`, { mode: 0o755 });
  const printed = execFileSync(argv[0], [argv[1], argv[2].replace("/usr/bin/sandbox-exec", standIn)], {
    env: { ...env, PATH: process.env.PATH, JAVA_TOOL_OPTIONS: java.join(" ") },
    encoding: "utf8",
  });
  const variables = Object.fromEntries(printed.split("\n").map((line) => line.split(/=(.*)/)));
  return { profile: readFileSync(`${standIn}.sb`, "utf8"), variables, realHome, state, cwd, ...folders };
}

/** The last rule for exactly this operation that matches the path decides. */
function ruleFor(profile, operation, path) {
  const matches = ([, kind, quoted]) => {
    const value = JSON.parse(quoted);
    if (kind === "regex") return new RegExp(value).test(path);
    return path === value || (kind === "subpath" && path.startsWith(`${value}/`));
  };
  const rules = profile.split(/\n(?=\()/).filter((rule) => rule.split(/[\s)]/)[1] === operation);
  const rule = rules.findLast((text) => {
    const filters = [...text.matchAll(/\((subpath|literal|regex) #?("(?:[^"\\]|\\.)*")\)/g)];
    return filters.length === 0 || filters.some(matches);
  });
  return rule?.split("\n")[0].slice(1) ?? "deny";
}

test("the home folder looks absent, apart from the workspace and the names on the way to it", async () => {
  const { profile, realHome, state, cwd } = await wrap();
  const read = (path) => ruleFor(profile, "file-read*", path);

  for (const path of [`${realHome}/.yarnrc`, `${realHome}/.ssh/id`, `${state}/journal`]) {
    expect(read(path)).toBe("deny file-read* (with errno ENOENT)");
  }
  for (const path of [`${cwd}/a.js`, state, realHome, "/usr/bin/git"]) expect(read(path)).toMatch(/^allow/);
});

test("a command writes only to its own folders and to what mktemp makes, and a reviewer not to its workspace", async () => {
  const [builder, reviewer] = [await wrap(), await wrap({ readOnly: true })];
  const writes = ({ profile }, path) => ruleFor(profile, "file-write*", path).startsWith("allow");
  const darwinTemp = "/private/var/folders/ab/cd/T";

  const open = [`${builder.cwd}/.git/hooks/x`, `${builder.temp}/x`, `${darwinTemp}/tmp.Ab12Cd34/x`];
  const closed = [`${builder.realHome}/.zshrc`, `${darwinTemp}/xcrun_db`, "/usr/local/bin/x"];
  expect([...open, ...closed].filter((path) => writes(builder, path))).toEqual(open);
  expect(writes(reviewer, `${reviewer.cwd}/a.js`)).toBe(false);
});

test("tools get the services, the temporary folder and the proxy that they need, and no other network", async () => {
  const { profile, variables, temp } = await wrap();

  for (const service of ["trustd.agent", "cfprefsd.agent", "SystemConfiguration.configd"]) {
    expect(profile).toContain(`(allow mach-lookup (global-name "com.apple.${service}"))`);
  }
  expect(profile.match(/\(allow network(\*|-outbound \(remote ip).*/g)).toEqual([
    '(allow network-outbound (remote ip "localhost:*"))',
  ]);
  expect(variables).toMatchObject({
    TMPDIR: temp,
    CLAUDE_CODE_TMPDIR: temp,
    TMPPREFIX: `${temp}/zsh`,
    SSL_CERT_FILE: "/etc/ssl/cert.pem",
    JAVA_TOOL_OPTIONS: expect.stringMatching(/preferIPv4Stack.*https\.proxyPort=.*-javaagent:/),
  });
  // deputant may be installed in the home folder, which is hidden.
  const [, jar] = /-javaagent:"?(.*?\.jar)/.exec(variables.JAVA_TOOL_OPTIONS);
  expect(profile).toContain(`(subpath "${jar}")`);
});

test("the proxy takes the password in the command's variables", async () => {
  const { variables } = await wrap();
  const { port, username, password } = new URL(variables.HTTPS_PROXY);
  const statusWith = async (login) => {
    const headers = { "proxy-authorization": `Basic ${btoa(login)}` };
    const [response] = await once(get({ host: "127.0.0.1", port, path: "http://other.invalid/", headers }), "response");
    return response.resume().statusCode;
  };

  expect([await statusWith(`${username}:${password}`), await statusWith("srt:wrong")]).toEqual([403, 407]);
});
