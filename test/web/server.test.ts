// @module-tag slow
import { once } from "node:events";
import { get } from "node:http";
import { expect, test } from "vitest";
import { planOf, project } from "../support/project.ts";
import { scratch } from "../support/scratch.ts";
import { dashboard } from "./dashboard.ts";

const asks = ({ role, task, n }) =>
  role === "builder" && task === "1" && n === 1 ? { status: "question", question: "Which colour?" } : undefined;

test("a request without the token, or from another site, gets nothing and changes nothing", {
  tags: "sample",
}, async () => {
  const { cwd, run } = project({ script: asks });
  const { id, run: stopped } = await run();
  const { url, origin, token, call } = await dashboard(cwd);
  const skip = { method: "POST", body: JSON.stringify({ type: "skip", task: "1" }) };

  for (const path of ["/", "/page.js", "/api/runs", `/api/runs/${id}`, `/api/runs/${id}/diff`, "/?token=wrong"]) {
    const response = await fetch(origin + path);
    expect([response.status, await response.text()]).toEqual([401, expect.stringMatching(/^Open the whole address/)]);
  }
  const decisions = `${origin}/api/runs/${id}/decisions`;
  expect((await fetch(decisions, skip)).status).toBe(401);
  for (const Origin of ["https://example.com", "http://127.0.0.1:1", "null"]) {
    expect((await fetch(`${decisions}?token=${token}`, { ...skip, headers: { Origin } })).status).toBe(403);
  }
  const [rebound] = await once(get(url, { headers: { Host: "example.com" } }), "response");
  expect(rebound.resume().statusCode).toBe(403);
  expect(stopped.view().tasks[0].status).toBe("waiting");

  const { headers } = await fetch(url);
  expect(headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(Object.fromEntries(headers)).toMatchObject({ "referrer-policy": "no-referrer", "cache-control": "no-store" });
  expect((await call(`runs/${id}`)).holds).toMatchObject([{ text: "Which colour?", choices: ["answer", "skip"] }]);
});

test("a blocked task is told from a waiting one, and decisions set the stopped run going", {
  tags: "sample",
}, async () => {
  const { cwd, run, agent } = project({
    plan: planOf("", ""),
    script: ({ role, task, n }) => {
      if (role !== "builder" || n > 1) return undefined;
      return task === "1"
        ? { status: "question", question: "Which colour?" }
        : { status: "blocked", summary: "No key." };
    },
  });
  const { id } = await run();
  const { call, decide } = await dashboard(cwd);
  expect((await call(`runs/${id}`)).holds).toMatchObject([
    { task: "1", tone: "waiting" },
    { task: "2", tone: "stuck", choices: ["tell", "retry", "skip"] },
  ]);
  expect((await decide(id, { type: "approve", task: "2" })).error.message).toMatch(
    /^Task 2 is not waiting for approval/,
  );
  expect((await decide(id, { type: "explode" })).error.code).toBe("bad-request");
  expect((await call("runs/run-none")).error.code).toBe("no-run");
  expect((await call("runs")).runs).toMatchObject([{ id, status: "waiting", held: 2 }]);

  const both = [decide(id, { type: "answer", task: "1", text: "青" }), decide(id, { type: "retry", task: "2" })];
  expect(await Promise.all(both)).toEqual([{}, {}]);
  await expect.poll(async () => (await call("runs")).runs, { timeout: 60_000 }).toMatchObject([{ id, status: "done" }]);
  expect(agent.calls("builder", "1")[1].prompt).toContain("青");

  expect((await decide(id, { type: "finish", how: "discard" })).error.code).toBe("not-confirmed");
  expect((await call(`runs/${id}/diff?task=2`)).text).toContain("+Task 2, turn 2");
});

test("cancel stops a run that another process drives, and offers to resume it", async () => {
  const { cwd, start, agent } = project({ script: ({ mark, hang }) => mark("working") ?? hang() });
  const run = await start();
  const { call, decide } = await dashboard(cwd);
  await agent.until("working");
  expect(await call(`runs/${run.id}`)).toMatchObject({ tasks: [{ tone: "busy" }], can: { cancel: true, finish: [] } });

  await decide(run.id, { type: "cancel" });
  await run.result();
  expect(await call(`runs/${run.id}`)).toMatchObject({ tasks: [{ stage: "stopped" }], can: { resume: true } });
});

test("a folder with no runs shows those of every project, unless asked for its own", async () => {
  const { id } = await project({ script: asks }).run();
  const { call } = await dashboard(scratch());
  const { scope, runs } = await call("runs");
  expect([scope, runs[0].id]).toEqual(["all", id]);
  expect((await call("runs?scope=project")).runs).toEqual([]);
});

test("ui --json prints its address on one line, serves until interrupted, and refuses a port in use", async () => {
  const { cli } = project();
  const server = cli(["ui", "--json"]);
  const [line] = await once(server.stdout, "data");
  expect(String(line)).toMatch(/^\{"url":"http:\/\/127\.0\.0\.1:\d+\/\?token=[\w-]{32}"\}\n$/);
  const { url } = JSON.parse(line);
  expect((await fetch(url)).status).toBe(200);
  expect(await cli(["ui", "--port", new URL(url).port])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("Name another with --port"),
  });

  server.kill("SIGINT");
  expect(await server).toMatchObject({ exitCode: 0, stderr: "" });
});
