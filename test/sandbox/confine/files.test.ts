import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { gitIn, scratch, scratchRepository, writeFiles } from "../../support/scratch.ts";
import { canConfine, rig } from "../rig.ts";

afterEach(() => vi.unstubAllEnvs());

describe.skipIf(!canConfine)("a confined command", () => {
  test("cannot read the home folder, the checkout or the state around its workspace", async () => {
    const checkout = scratchRepository({ ".env": "dummy-key" });
    const key = join(homedir(), ".ssh/id_test");
    const { run, state } = await rig({ hidden: [checkout], state: join(homedir(), "state") });
    writeFiles("/", { [key]: "dummy-key", [join(state, "journal")]: "dummy-key" });
    const exit = await run(`cat ${key} ${checkout}/.env ../journal; ln -s ${key} link; cat link`);

    expect(exit.stdout).toBe("");
    expect(exit.denials).toContain(
      `The sandbox hid ${key}. To allow it, add it to sandbox.readable in your user config file.`,
    );
    expect((await run(`cat ${key}`, { access: { readable: [key] } })).stdout).toBe("dummy-key");
  });

  test("writes only to its folder, its home, its temporary folder and what was granted", async () => {
    const [checkout, granted, readable] = [scratch(), scratch(), scratch()];
    const { run, cwd, home } = await rig({ hidden: [checkout], extra: { writable: [granted], readable: [readable] } });
    const folders = `. ~ $TMPDIR ${granted} .. ${homedir()} ${checkout} ${readable}`;
    const exit = await run(`for folder in ${folders}; do touch $folder/made && printf yes, || printf no,; done`);

    expect(exit.stdout).toBe("yes,yes,yes,yes,no,no,no,no,");
    for (const folder of [cwd, home, granted]) expect(existsSync(join(folder, "made"))).toBe(true);
    expect(exit.denials).toContain(
      `The sandbox blocked a write to ${checkout}/made. To allow it, add it to sandbox.writable in your user config file.`,
    );
  });

  test("keeps its folder writable inside a readable one, and read-only inside a writable one", async () => {
    const { run, state } = await rig();

    expect((await run("touch file", { access: { readable: [state] } })).code).toBe(0);
    const reviewer = await run("ls; rm file || touch ~/notes", { readOnly: true, access: { writable: [state] } });
    expect(reviewer).toMatchObject({ code: 0, stdout: "file\n", stderr: expect.stringContaining("file") });
  });

  test("uses git fully, and leaves no file but its own", async () => {
    const cwd = scratchRepository({ "a.txt": "a" }, "my [odd] project*");
    const { run } = await rig();
    const hook = "printf '#!/bin/sh\\necho hooked' > .git/hooks/pre-commit && chmod +x .git/hooks/pre-commit";
    const script = `git config user.name Agent && ${hook} && touch .gitmodules && git add -A && git commit -qm Work`;

    expect(await run(script, { cwd })).toMatchObject({ code: 0, stderr: "hooked\n" });
    expect(readdirSync(cwd)).toEqual([".git", ".gitmodules", "a.txt"]);
    expect(gitIn(cwd, "show", "--name-only", "--format=%an")).toBe("Agent\n\n.gitmodules");
  });

  test("edits the user's checkout when it works there, but not the settings that their git obeys", async () => {
    const cwd = scratchRepository({ "a.txt": "a" });
    const { run } = await rig({ hidden: [cwd] });
    const exit = await run("echo b > a.txt; git config core.pager evil; mv .git old; git status --short", { cwd });

    expect(exit.stdout).toBe(" M a.txt\n");
    expect(readFileSync(join(cwd, ".git/config"), "utf8")).not.toContain("evil");
  });

  test("is not started in the home folder", async () => {
    const { run } = await rig();
    expect(await run("true", { cwd: homedir() })).toMatchObject({
      code: 127,
      stderr: expect.stringContaining("your home folder"),
    });
  });

  test("gains nothing from a link planted where a granted file was", async () => {
    writeFiles(homedir(), { token: "dummy-key" });
    const { run, cwd } = await rig();
    await run(`ln -s ${homedir()}/token agent.sh`);

    expect((await run("cat agent.sh", { access: { readable: [join(cwd, "agent.sh")] } })).stdout).toBe("");
  });

  test("runs toolchains under the home folder, through links, without seeing the logins beside them", async () => {
    const home = homedir();
    writeFiles(home, {
      "tools/v1/bin/greet": '#!/bin/sh\ncat "$(dirname "$0")/../lib/greeting" "$VOLTA_HOME/version"',
      "tools/v1/lib/greeting": "hello ",
      "tools/v1/credentials.toml": "dummy-key",
      ".volta/version": "22",
      ".netrc": "dummy-key",
    });
    chmodSync(join(home, "tools/v1/bin/greet"), 0o755);
    mkdirSync(join(home, "links"));
    symlinkSync("../tools/v1", join(home, "links/current"));
    vi.stubEnv("PATH", `${home}/links/current/bin:${home}:${process.env.PATH}`);
    const { run } = await rig();

    expect((await run(`greet; cat ${home}/tools/v1/credentials.toml ${home}/.netrc`)).stdout).toBe("hello 22");
  });
});
