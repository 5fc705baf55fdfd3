import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { stopSurvivors } from "../../src/worker/sandbox/open.ts";
import { readSpool } from "../../src/worker/sandbox/spool.ts";
import { layout, modes, rig, sleeper } from "./rig.ts";

const soon = (check) => vi.waitFor(check, { timeout: 20_000 });

/** The arguments of a real engine process that launches one shell command and waits. */
function engineArguments({ options, cwd, home, spool }, script) {
  const source = `
    import { openSandbox } from ${JSON.stringify(new URL("../../dist/worker/sandbox/open.js", import.meta.url))};
    const sandbox = await openSandbox(${JSON.stringify(options)});
    await sandbox.launch(${JSON.stringify({ argv: ["sh", "-c", script], cwd, home, spool })});`;
  return ["--input-type=module", "-e", source];
}

function startEngine(folders, script) {
  const engine = spawn(process.execPath, engineArguments(folders, script), { stdio: "inherit" });
  onTestFinished(() => engine.kill("SIGKILL") && stopSurvivors(folders.options.owner));
  return engine;
}

describe.each(modes)("confined: %s", (confined) => {
  test("the commands of a killed engine end by themselves, and count as unfinished", async () => {
    const folders = layout({ confined });
    const { command, count } = sleeper();
    const engine = startEngine(folders, `trap 'exit 0' TERM; echo begun; ${command} & wait`);
    await soon(() => expect(count()).toBe(1));

    engine.kill("SIGKILL");
    await soon(() => expect(count()).toBe(0));
    await stopSurvivors(folders.options.owner);
    expect(await readSpool(folders.spool)).toEqual({ stdout: "begun\n", stderr: "", denials: [] });
  });

  test("a command that finished is recovered, though the engine never heard of it", async () => {
    const folders = layout({ confined });
    const script = "touch begun; until [ -e go ]; do sleep 0.02; done; echo result; touch over; exit 7";
    const engine = startEngine(folders, script);
    await soon(() => expect(existsSync(join(folders.cwd, "begun"))).toBe(true));

    engine.kill("SIGSTOP");
    writeFileSync(join(folders.cwd, "go"), "");
    await soon(() => expect(existsSync(join(folders.cwd, "over"))).toBe(true));
    engine.kill("SIGKILL");
    await stopSurvivors(folders.options.owner);
    expect(await readSpool(folders.spool)).toMatchObject({ code: 7, stdout: "result\n" });
  });
});

test("when the keeper died too, survivors are found by their owner, and no other's are touched", async () => {
  const [mine, theirs] = [sleeper(), sleeper()];
  await (await rig({ confined: false })).start(theirs.command);
  const folders = layout({ confined: false });
  const engine = startEngine(folders, `echo $PPID > keeper; ${mine.command}`);
  await soon(() => expect([mine.count(), theirs.count()]).toEqual([1, 1]));

  engine.kill("SIGSTOP");
  process.kill(Number(readFileSync(join(folders.cwd, "keeper"), "utf8")), "SIGKILL");
  engine.kill("SIGKILL");
  await once(engine, "exit");
  expect(mine.count()).toBe(1);

  await stopSurvivors(folders.options.owner);
  expect([mine.count(), theirs.count()]).toEqual([0, 1]);
});

test("the commands of a nested engine belong to the outer one as well", async () => {
  const { start } = await rig({ confined: false });
  const { command, count } = sleeper();
  const inner = engineArguments(layout({ confined: false }), `kill -STOP $PPID; ${command}`);
  const outer = await start("", { argv: [process.execPath, ...inner] });
  await soon(() => expect(count()).toBe(1));

  await outer.stop();
  expect(count()).toBe(0);
});
