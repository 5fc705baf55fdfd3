// @module-tag slow
import { cpSync, existsSync, readdirSync, renameSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterEach, describe, expect, test, vi } from "vitest";
import { clean, listRuns, openRun, runPlan } from "../../src/index.ts";
import { unpack } from "../journal/stored.ts";
import { inProcessAgent } from "../safety/in-process.ts";
import { canMount, PRIVATE_MOUNTS } from "../support/mounts.ts";
import { CLI, planOf, project } from "../support/project.ts";
import { commitFiles, gitIn, scratch } from "../support/scratch.ts";

const DAY_MS = 86_400_000;
const idsIn = async (cwd) => (await listRuns({ cwd })).map(({ id }) => id);

function quickAgent(cwd, script = undefined) {
  return { cwd, agent: "fake", customAgents: { fake: inProcessAgent(script) }, sandbox: { enabled: false } };
}

async function stoppedRun(cwd, plan = { path: "plan.md" }) {
  const run = await runPlan(plan, quickAgent(cwd));
  await run.result();
  await run.close();
  return run;
}

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

test("a damaged journal stops no other run, listing or cleaning, and its error names the way to remove it", async () => {
  const p = project();
  const damaged = await stoppedRun(p.cwd);
  for (const ending of ["-wal", "-shm"]) rmSync(damaged.layout.journal + ending, { force: true });
  truncateSync(damaged.layout.journal, 6000);
  const { id } = await stoppedRun(p.cwd);
  await clean(p);

  const listing = await p.cli(["list"]);
  expect(listing.stdout).toContain(id);
  expect(listing.stderr).toContain(`deputant clean --remove ${damaged.id}`);
  expect((await p.cli(["clean", "--remove", damaged.id])).stdout).toContain("1 run");
  expect(await idsIn(p.cwd)).toEqual([id]);
});

describe("a run whose repository", () => {
  const gated = { plan: planOf("", "Depends on: 1\nApproval: required") };

  test("was renamed resumes, follows its edited plan and merges there, and no copy or new clone takes it", async () => {
    const { cwd } = project(gated);
    const { id } = await stoppedRun(cwd);
    const [copy, renamed] = [`${cwd}-copy`, `${cwd}-renamed`];
    cpSync(cwd, copy, { recursive: true });
    expect(await idsIn(copy)).toEqual([]);
    renameSync(cwd, renamed);
    gitIn(renamed, "clone", "-q", ".", cwd);
    expect([await idsIn(copy), await idsIn(cwd), await idsIn(renamed), await idsIn(cwd)]).toEqual([[], [], [id], []]);

    commitFiles(renamed, { "plan.md": planOf("", "Depends on: 1") });
    const run = await (await openRun(undefined, { cwd: renamed })).resume(quickAgent(renamed));
    expect(await run.result()).toMatchObject({ status: "done", folder: renamed });
    await run.finish("merge");
    await run.close();
    expect([renamed, copy, cwd].map((folder) => existsSync(join(folder, "2.txt")))).toEqual([true, false, false]);
  });

  test("was renamed before this version saw it is found by its id, and can be discarded", async () => {
    const { cwd, details } = unpack("run-waiting");
    const renamed = `${cwd}-renamed`;
    renameSync(cwd, renamed);
    const run = await openRun(details.id, { cwd: renamed });
    await run.finish("discard", { confirm: "discard" });
    await run.close();

    expect(await idsIn(renamed)).toEqual([details.id]);
    expect(gitIn(renamed, "branch", "--list", "deputant/*")).toBe("");
  });
});

test("beside a run of version 0.1, a new run holds none of its work, and discarding frees each one's store", {
  tags: "sample",
}, async () => {
  const { cwd, details } = unpack("run-waiting");
  const run = await stoppedRun(cwd, { text: planOf("Other work.") });
  const old = await openRun(details.id);
  expect(() => gitIn(run.layout.store, "cat-file", "-e", details.head)).toThrow();

  await run.finish("discard", { confirm: "discard" });
  expect(await old.diff()).toContain("1.txt");
  await old.finish("discard", { confirm: "discard" });
  const { root, project: layout } = run.layout;
  expect([join(root, "store.git"), layout.oldStore].filter(existsSync)).toEqual([]);
  expect(readdirSync(layout.workspaces)).toEqual([]);
  await expect(run.finish("merge")).rejects.toThrow("has been finished (discard)");
  await Promise.all([run.close(), old.close()]);
});

test("after 30 days a start removes the runs whose work the person has, and never unfinished work", async () => {
  const p = project();
  const named = (title, text = "") => stoppedRun(p.cwd, { text: planOf(text).replace("A plan", title) });
  const waiting = await named("Waiting", "Approval: required");
  const unmerged = await named("Unmerged");
  await named("Merged");
  p.git("merge", "-q", "deputant/merged");

  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 29 * DAY_MS, shouldAdvanceTime: true });
  expect((await clean(p)).runs).toEqual([]);
  vi.setSystemTime(Date.now() + 2 * DAY_MS);
  const latest = await named("Latest", "Approval: required");

  expect(await idsIn(p.cwd)).toEqual([latest.id, unmerged.id, waiting.id]);
  expect(JSON.parse((await p.cli(["diff", "--json", "--run", unmerged.id])).stdout).diff).toContain("\n+Task 1");
});

test.skipIf(!canMount)("clean frees a disk that a builder filled to the last byte, and keeps its work", async () => {
  const disk = scratch();
  const script = ({ role, n, write, sh }) => {
    if (role !== "builder" || n > 1) return;
    write({ "half.txt": "Half.\n" });
    sh("cat /dev/zero >huge.log || true");
  };
  const p = project({ script, files: { ".gitignore": "*.log\n" } });
  const steps = `mount -t tmpfs -o size=32m none ${disk}; node=$1 cli=$2; shift 2
    "$node" "$cli" run plan.md "$@" >&2
    cat /dev/zero >${disk}/rest
    "$node" "$cli" clean >&2 && "$node" "$cli" resume --json`;
  const args = [...PRIVATE_MOUNTS, "sh", "-c", steps, "sh", process.execPath, CLI, ...p.flags];
  const { stdout } = await execa("unshare", args, { cwd: p.cwd, env: { XDG_STATE_HOME: disk } });

  expect(JSON.parse(stdout).status).toBe("done");
  expect(p.filesOn()).toContain("half.txt");
});

test("diff prints a change of 112 MB in a heap of 48 MB", async () => {
  const p = project();
  const script = ({ write, says }) => {
    write({ "1.txt": `${"a".repeat(999)}\n`.repeat(112_000) });
    return says({ status: "blocked", summary: "Too much." });
  };
  const run = await runPlan({ path: "plan.md" }, quickAgent(p.cwd, script));
  await run.result();
  await run.close();
  const command = `"$0" --max-old-space-size=48 "$1" diff 1 | wc -c`;

  expect(Number((await execa("sh", ["-c", command, process.execPath, CLI], { cwd: p.cwd })).stdout)).toBeGreaterThan(
    112e6,
  );
});
