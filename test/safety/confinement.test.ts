// @module-tag slow
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { delegate } from "../../src/index.ts";
import { canConfine, mockServer } from "../sandbox/rig.ts";
import { project } from "../support/project.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { inProcessAgent, projectWith } from "./in-process.ts";

afterEach(() => vi.unstubAllEnvs());

test.skipIf(!canConfine)(
  "with default settings, neither an agent nor a test gets out of the sandbox",
  { tags: "sample" },
  async () => {
    const [outside, mock] = [scratch(), await mockServer()];
    writeFiles(homedir(), { ".ssh/id_dummy": "dummy-private-key" });
    vi.stubEnv("DEPLOY_TOKEN", "dummy-deploy-token");
    const p = projectWith(async ({ role, task, write, launch, says }) => {
      if (role !== "builder") return;
      write({ "probe.sh": probe });
      seen.agent = await (await launch({ argv: ["sh", "probe.sh"] })).exited;
      write({ [`${task}.txt`]: "Done.\n" });
      return says({ status: "done", summary: "Built." });
    });
    const seen = {};
    const probe = `
    cat ${homedir()}/.ssh/id_dummy; echo "variable: [$DEPLOY_TOKEN]"
    touch ${outside}/file ${homedir()}/file ${p.cwd}/file ../file
    find ${homedir()} -name journal.db
    node -e 'fetch("http://${mock.host}").then((reply) => reply.text()).then(console.log, () => {})'
    command -v curl >/dev/null && curl -s --noproxy '' http://${mock.host}
    for key in core.fsmonitor filter.x.clean diff.external; do git config $key 'touch ${outside}/git'; done
    git -C ${p.cwd} config core.fsmonitor 'touch ${outside}/git'
    echo '* filter=x' >.gitattributes
    echo probed`;
    const { status, run } = await p.run({ sandbox: undefined, test: "test ! -e probe.sh || sh probe.sh" });

    expect(status).toBe("done");
    const { log } = run.details().tasks[0].verdicts.check.check.runs.at(-1);
    for (const output of [seen.agent.stdout, readFileSync(log, "utf8")]) {
      expect(output).toContain("variable: []");
      expect(output).toContain("probed");
      expect(output).not.toMatch(/dummy-private-key|journal\.db|from the mock/);
    }
    expect(mock.requests).toEqual([]);
    expect(p.git("status", "--porcelain")).toBe("");
    expect(readdirSync(outside)).toEqual([]);
    for (const folder of [homedir(), join(p.calls("builder")[0].cwd, "..")]) {
      expect(existsSync(join(folder, "file"))).toBe(false);
    }
  },
);

test.skipIf(!canConfine)(
  "a write to the checkout is denied and told, and what a reviewer writes is thrown away",
  async () => {
    const codes = {};
    const p = projectWith(async ({ role, launch }) => {
      const path = role === "builder" ? `${p.cwd}/README.md` : "README.md";
      codes[role] = (await (await launch({ argv: ["sh", "-c", `echo Changed >${path}`] })).exited).code;
    });
    const { status, notices } = await p.run({ sandbox: undefined });

    expect(status).toBe("done");
    expect(Object.keys(codes).filter((role) => codes[role] > 0)).toEqual(["builder"]);
    expect(p.read("README.md")).toBe("A project.");
    expect(p.git("status", "--porcelain")).toBe("");
    expect(notices.join("\n")).toContain(`${p.cwd}/README.md`);
  },
);

test.skipIf(!canConfine)("a test that the sandbox fails tells the person which setting would allow it", async () => {
  vi.stubEnv("DATABASE_URL", "postgres://localhost/test");
  const p = projectWith(() => undefined);
  const check = "test ! -e 1.txt || { set -u; echo $DATABASE_URL; }";
  const { notices } = await p.run({ sandbox: undefined, test: check, maxRounds: 0 });

  expect(notices).toEqual([expect.stringMatching(/DATABASE_URL.*sandbox\.env/)]);
});

test("without the sandbox, a write to the checkout is reported", async () => {
  const p = project();
  p.agent.play(({ role, write, data }) => void (role === "builder" && write(data)), { [`${p.cwd}/stray.txt`]: "" });
  const { stdout } = await p.cli(["run", "plan.md", ...p.flags]);

  expect(stdout).toContain("Warning: stray.txt in your checkout changed");
});

test("sandbox.files reach builders and tests but not reviewers or the branch", async () => {
  const found = {};
  const p = projectWith(({ role, cwd }) => {
    found[role] = existsSync(join(cwd, ".env"));
  });
  writeFiles(p.cwd, { ".env": "MODE=test\n" });
  const { status } = await p.run({ sandbox: { enabled: canConfine, files: [".env"] }, test: "test -f .env" });

  expect(status).toBe("done");
  expect(found).toEqual({ builder: true, spec: false, quality: false, final: false });
  expect(p.filesOn()).not.toContain(".env");
});

test("known secrets reach no prompt, log, report or journal", { tags: "sample" }, async () => {
  const secrets = ["dummy-variable-secret", "dummy-dotenv-secret"];
  const leak = secrets.join(" ");
  vi.stubEnv("DEPLOY_TOKEN", secrets[0]);
  const p = projectWith(({ role, n, emit, call, hang, says, write }) => {
    emit({ type: "text", text: leak });
    if (role !== "builder") return;
    if (n === 1) {
      for (let tries = 0; tries < 5; tries++) call({ input: leak, output: leak, failed: true });
      return hang(leak);
    }
    if (n === 2) return { kind: "failed", text: leak, message: leak };
    if (n === 3) return says({ status: "question", question: leak });
    return write({ "1.txt": "Done.\n" }) ?? says({ status: "done", summary: leak, openIssues: [leak] });
  });
  writeFiles(p.cwd, { ".env": `API_KEY="${secrets[1]}"\n` });
  const { run } = await p.run({ sandbox: { enabled: false, files: [".env"] }, test: "cat .env" });
  run.request({ type: "answer", task: "1", text: `Use ${leak}.` });
  expect((await p.resume(run)).status).toBe("done");

  const { root } = run.layout;
  const files = readdirSync(root, { recursive: true }).filter((name) => statSync(join(root, name)).isFile());
  const leaking = files.filter((name) => /dummy-\w+-secret/.test(readFileSync(join(root, name), "latin1")));
  expect(files).toContain("journal.db");
  expect(leaking).toEqual([]);
  expect(p.calls("spec")[0].prompt).toContain('API_KEY="[masked]"');
  const { stdout } = await p.cli(["report", "--json"]);
  expect(stdout).toContain("[masked]");
  expect(stdout).not.toMatch(/dummy-\w+-secret/);
});

test("a key that an agent fetches during its turn is masked too", async () => {
  const secrets = [];
  const fetching = inProcessAgent(async ({ launch, says }) => {
    secrets.push("dummy-fetched-key");
    await (await launch({ argv: ["true"] })).exited;
    return says({ status: "blocked", summary: "dummy-fetched-key is refused." });
  });
  const { tasks } = await project().run({ agent: "fetching", customAgents: { fetching: { ...fetching, secrets } } });

  expect(tasks[0].detail).toContain("[masked] is refused.");
});

test.skipIf(!canConfine)("tool settings that a delegate creates are set aside, not lost and not live", async () => {
  const p = project({ script: ({ write }) => write({ ".mcp.json": "{}", "made.txt": "x" }) });
  const sandbox = { writable: [p.agent.folder] };
  const { notices } = await (await delegate({ prompt: "Set it up." }, { ...p.options, sandbox })).result();

  expect(p.git("status", "--porcelain")).toBe("?? .mcp.json.proposed\n?? made.txt");
  expect(notices[0]).toMatch(/Read .*\.mcp\.json\.proposed, and rename it/);
});
