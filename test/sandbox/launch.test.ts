import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { readSpool } from "../../src/worker/sandbox/spool.ts";
import { modes, rig, sleeper } from "./rig.ts";

const soon = (check) => vi.waitFor(check, { timeout: 20_000 });
const leaveGroup = (command) =>
  `node -e 'child_process.spawn("sh", ["-c", "exec ${command}"], { detached: true, stdio: "inherit" }).unref()'`;

describe.each(modes)("confined: %s", (confined) => {
  test("a command gets its input, and its output and exit code reach the caller and the spool", async () => {
    const { run, spool, cwd } = await rig({ confined });
    const exit = await run("cat /dev/stdin > /dev/stdout; pwd > /dev/stderr; exit 3", { input: "こんにちは", spool });

    expect(exit).toEqual({ code: 3, stdout: "こんにちは", stderr: `${cwd}\n`, denials: [] });
    expect(await readSpool(spool)).toEqual(exit);
  });

  test("arguments stay text, and a missing program is named", async () => {
    const { run } = await rig({ confined });

    expect((await run("", { argv: ["printf", "%s|", "$(id) 'a'", "", "--"] })).stdout).toBe("$(id) 'a'||--|");
    expect(await run("", { argv: ["no-such-program"] })).toMatchObject({
      code: 127,
      stderr: expect.stringContaining("no-such-program"),
    });
  });

  test("an interactive command answers while it runs", async () => {
    const { start } = await rig({ confined });
    const cat = await start("cat", { interactive: true });
    const output = cat.stdout()[Symbol.asyncIterator]();

    cat.stdin.write("ping");
    expect(Buffer.from((await output.next()).value).toString()).toBe("ping");
    cat.stdin.end();
    expect((await output.next()).done).toBe(true);
    expect((await cat.exited).code).toBe(0);
  });

  test("descendants end with the command, though they hold its pipe, leave its group or clear their variables", async () => {
    const { run } = await rig({ confined });
    const { command, count } = sleeper();
    const exit = await run(`${command} & env -i ${command} & ${leaveGroup(command)}; echo done`);

    expect(exit).toMatchObject({ code: 0, stdout: "done\n" });
    expect(count()).toBe(0);
  });

  test("stopping asks first, insists later, and gives no exit code", async () => {
    const { start } = await rig({ confined });
    const { command, count } = sleeper();
    const abort = new AbortController();
    const polite = await start(`trap 'echo bye; exit 0' TERM; ${command} & wait`, { signal: abort.signal });
    const stubborn = await start(`trap '' TERM; ${command}`);
    await soon(() => expect(count()).toBe(2));

    abort.abort();
    expect(await polite.exited).toEqual({ stdout: "bye\n", stderr: "", denials: [] });
    expect(count()).toBe(1);
    expect(await stubborn.stop()).not.toHaveProperty("code");
    expect(count()).toBe(0);
  });

  test("a command that is stopped as it starts, or whose sandbox closes, leaves nothing running", async () => {
    const { start, run, sandbox } = await rig({ confined });
    const { command, count } = sleeper();

    expect(await run(command, { signal: AbortSignal.abort() })).not.toHaveProperty("code");
    for (const delay of [0, 2, 4, 8]) {
      const launched = await start(command);
      await new Promise((resolve) => setTimeout(resolve, delay));
      expect(await launched.stop()).not.toHaveProperty("code");
    }
    const last = await start(command);
    await soon(() => expect(count()).toBe(1));
    await sandbox.close();
    expect(await last.exited).not.toHaveProperty("code");
    expect(count()).toBe(0);
  });
});

test("a slow reader gets every byte, and the exit keeps the end", async () => {
  const { start } = await rig({ confined: false });
  const launched = await start("seq 1 900000");
  const chunks = [];
  for await (const chunk of launched.stdout()) {
    chunks.push(chunk);
    await new Promise((resolve) => setTimeout(resolve, 5));
  }

  const expected = `${Array.from({ length: 900_000 }, (_, index) => index + 1).join("\n")}\n`;
  expect(Buffer.concat(chunks).toString() === expected).toBe(true);
  expect((await launched.exited).stdout === expected.slice(-1_000_000)).toBe(true);
});

test("a flood that nobody reads, or whose reader leaves, is capped on disk", async () => {
  const { start, run, spool } = await rig({ confined: false });
  const flood = "head -c 50000000 /dev/zero | tr '\\0' x; printf end";
  const abandoned = await start(flood);
  for await (const _ of abandoned.stdout()) break;

  expect((await abandoned.exited).code).toBe(0);
  expect((await run(flood, { spool })).stdout.slice(-5)).toBe("xxend");
  expect(readFileSync(join(spool, "stdout.log")).length).toBe(1_000_000);
});

test("a spool shows a running command's output, never an earlier exit code", async () => {
  const { start, run, spool } = await rig({ confined: false });
  expect(await readSpool(spool)).toBeUndefined();
  await run("echo first", { spool });
  await start(`echo second; ${sleeper().command}`, { spool });

  await soon(async () => expect(await readSpool(spool)).toEqual({ stdout: "second\n", stderr: "", denials: [] }));
});

test("secrets stay out of the exit and the spool, even where the cap cuts through one", async () => {
  const { run, spool } = await rig({ confined: false, secrets: ["swordfish-1234"] });
  const script = "printf swordfish-1234; head -c 999995 /dev/zero | tr '\\0' x; echo swordfish-1234 $API_KEY >&2";
  const exit = await run(script, { spool, access: { env: { API_KEY: "dummy-key-1234" } } });

  expect(exit.stderr).toBe("[masked] [masked]\n");
  expect(exit.stdout.slice(0, 5)).toBe("xxxxx");
  for (const file of readdirSync(spool)) expect(readFileSync(join(spool, file), "utf8").includes("1234")).toBe(false);
});

test("a write that fails costs the spool, not the result", async () => {
  const { run, spool } = await rig({ confined: false });
  const exit = await run(`mkdir '${spool}/exit.json'; echo hello`, { spool });

  expect(exit).toMatchObject({ code: 0, stdout: "hello\n" });
  expect(await readSpool(spool)).not.toHaveProperty("code");
});

test("when its keeper is killed a command is stopped, and the sandbox goes on", async () => {
  const { run } = await rig({ confined: false });
  const { command, count } = sleeper();

  expect(await run(`kill -KILL $PPID; ${command}`)).not.toHaveProperty("code");
  expect(count()).toBe(0);
  expect((await run("echo again")).stdout).toBe("again\n");
});
