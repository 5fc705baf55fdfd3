// @module-tag slow
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { canConfine } from "../sandbox/rig.ts";
import { project } from "../support/project.ts";
import { writeFiles } from "../support/scratch.ts";
import { connect, isAlive } from "./client.ts";

test("a question from depth 2 reaches the caller, and a later server's answer continues the same grandchild", async () => {
  const here = project({
    script: ({ prompt, sh }) => {
      const answer = /Decided by the person: (.*)/.exec(prompt)?.[1];
      if (!prompt.includes("Outer job.")) {
        return answer ? `Painted ${answer}` : { status: "question", question: "Which colour?" };
      }
      if (answer) return `My child says: ${sh(`deputant delegate --run ${/^id: (\S+)/m.exec(prompt)[1]} ${answer}`)}`;
      return {
        status: "question",
        question: sh('deputant delegate "Inner job." || echo "exit $?"').trim().split("\n").slice(2).join(" "),
      };
    },
  });
  const first = await connect(here, { args: ["--jobs", "1"] });
  const { id, text } = await first.delegate("Outer job.");
  expect(text).toBe(`[delegate needs input]\nid: ${id}\nWhich colour? exit 3`);
  await first.client.close();

  const { call } = await connect(here);
  expect((await call("SendMessage", { id, message: "blue" })).text).toBe("My child says: Painted blue");
  const [outer, inner, outerAgain, innerAgain] = here.agent.calls().map(({ session }) => session);
  expect([outerAgain, innerAgain]).toEqual([outer, inner]);
});

test("a third level, its own prompt, flags, other runs and other commands are refused with reasons", async () => {
  const here = project({
    script: ({ prompt, sh }) => {
      const attempt = (args) => sh(`deputant ${args} 2>&1 || true`);
      if (prompt.includes("Inner job.")) return attempt('delegate "Go deeper."');
      const tries = [
        'delegate "Inner job."',
        'delegate " Outer  job. "',
        "delegate --max-tokens 9 x",
        "delegate --run run-1 x",
        "run plan.md",
      ];
      return tries.map(attempt).join("");
    },
  });
  const { delegate } = await connect(here);

  expect((await delegate("Outer job.")).text.split("\n")).toEqual([
    expect.stringMatching(/depth 2, the deepest.*Do this work yourself/),
    expect.stringMatching(/your own prompt, unchanged.*one smaller part/),
    expect.stringContaining("Leave the flags out"),
    expect.stringContaining("You did not start run-1"),
    expect.stringContaining("An agent cannot start or steer a run"),
  ]);
  expect(here.agent.calls()).toHaveLength(2);
});

test.each(["a cancelled call", "TaskStop", "a client that goes away"])("%s stops the grandchild", async (how) => {
  const here = project({
    script: async ({ prompt, sh, mark, hang }) => {
      if (!prompt.includes("Inner job.")) return sh('deputant delegate "Inner job."');
      mark("inner");
      await hang();
    },
  });
  const { client, call, delegate } = await connect(here, { args: how === "TaskStop" ? ["--call-timeout", "1ms"] : [] });
  const cancel = new AbortController();
  const calling = delegate("Outer job.", { signal: cancel.signal }).catch(() => undefined);
  await here.agent.until("inner");

  if (how === "TaskStop") await call("TaskStop", { id: (await calling).id });
  else if (how === "a cancelled call") cancel.abort();
  else await client.close();

  await vi.waitUntil(() => !here.agent.calls().some(({ pid }) => isAlive(pid)), { timeout: 20_000 });
  expect(here.agent.calls()).toHaveLength(2);
});

test.skipIf(!canConfine)(
  "in the sandbox, a child delegates over MCP with five tools, and cannot change what the user's tools run",
  { tags: "sample" },
  async () => {
    const here = project({
      files: { ".vscode/tasks.json": "{}", ".mcp.json": "{}", "sub/a.txt": "a" },
      script: async ({ prompt, sh }) => {
        if (prompt.includes("Inner job.")) {
          const paths = [".git/hooks/pre-commit", ".git/config", ".vscode/tasks.json", ".mcp.json", "made.txt"];
          return sh(`for path in ${paths.join(" ")}; do (echo x >> $path) 2>/dev/null && echo $path; done`);
        }
        if (prompt.includes("Look up.")) {
          return sh("head -1 ../README.md; git log --oneline | wc -l; touch ../b 2>/dev/null || echo no");
        }
        const { spawn } = process.getBuiltinModule("node:child_process");
        const { createInterface } = process.getBuiltinModule("node:readline");
        const server = spawn("deputant", ["mcp"]);
        const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
        const ask = async (method, params) => {
          server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: method, method, params })}\n`);
          return JSON.parse((await lines.next()).value).result;
        };
        await ask("initialize", {
          protocolVersion: "2025-06-18",
          capabilities: {},
          clientInfo: { name: "a", version: "1" },
        });
        const { tools } = await ask("tools/list", {});
        const { content } = await ask("tools/call", {
          name: "Delegate",
          arguments: { description: "", prompt: "Inner job." },
        });
        server.stdin.end();
        return `${tools.map(({ name }) => name)}\n${content[0].text}`;
      },
    });
    const settings = join(process.env.HOME, ".config/deputant");
    writeFiles(settings, { "deputant.json": JSON.stringify({ sandbox: { writable: [here.agent.folder] } }) });
    const flags = ["--agent", here.agent.spec];

    const { delegate } = await connect({ cwd: here.cwd, flags });
    expect((await delegate("Outer job.")).text).toBe("Delegate,TaskOutput,SendMessage,TaskStop,ReadToolDoc\nmade.txt");
    const below = await here.cli(["delegate", "Look up.", ...flags], { cwd: join(here.cwd, "sub") });
    expect(below.stdout.split(/\n\s*/)).toEqual(["A project.", "1", "no"]);
  },
);
