// @module-tag slow
import { expect, test } from "vitest";
import { planOf, statuses } from "../support/project.ts";
import { inProcessAgent, projectWith } from "./in-process.ts";

const refusal = (cause, more) => ({ kind: "refused", cause, message: "Not now.", ...more });
const DAY = 86_400_000;

test("a usage limit pauses until its reset, and the same agent then goes on", { tags: "sample" }, async () => {
  let resetsAt = 0;
  let calledAgainAt = 0;
  const p = projectWith(({ role, n }) => {
    if (role === "builder" && n === 2) calledAgainAt = Date.now();
    if (role !== "builder" || n > 1) return;
    resetsAt = Date.now() + 3000;
    return refusal("usage-limit", { resetsAt });
  });

  expect((await p.run()).status).toBe("done");
  expect(calledAgainAt).toBeGreaterThanOrEqual(resetsAt);
  expect(p.calls("builder")[1].session).toBe(p.calls("builder")[0].session);
});

test("each refusal in a row doubles the wait", async () => {
  const p = projectWith(() => refusal("overloaded"));
  const run = await p.start();
  const waits = [];
  let refusedAt = 0;
  for await (const { step, outcome, at } of run.events()) {
    if (outcome?.result?.kind === "refusal") refusedAt = at;
    if (step?.kind === "wait" && waits.push(step.until - refusedAt) === 2) break;
  }

  expect(waits).toEqual([2000, 4000]);
  expect((await run.cancel()).status).toBe("cancelled");
});

test("a reset beyond the run's time leaves it waiting, and refusals count as no attempt", async () => {
  const p = projectWith(({ role, n }) =>
    role === "builder" && n <= 4 ? refusal("usage-limit", { resetsAt: Date.now() + DAY }) : undefined,
  );
  let result = await p.run();
  expect(result).toMatchObject({ status: "waiting", tasks: [{ waitingFor: "provider" }] });

  for (let resumes = 0; resumes < 4; resumes++) result = await p.resume(result.run);
  expect(result).toMatchObject({ status: "done", tasks: [{ round: 0 }] });
});

test("the fallback takes over from a paused provider, with the work so far", { tags: "sample" }, async () => {
  const spare = inProcessAgent();
  const script = ({ write }) => write({ "half.txt": "Half.\n" }) ?? refusal("usage-limit");
  const p = projectWith(script, { others: { spare } });

  expect((await p.run({ fallback: "spare" })).status).toBe("done");
  expect(spare.calls("builder")).toMatchObject([{ resume: undefined, prompt: expect.stringContaining("+Half.") }]);
});

test("an agent that only writes about rate limits causes no pause", async () => {
  const p = projectWith(({ role, write, block }) => {
    if (role !== "builder") return;
    write({ "1.txt": "429\n" });
    const prose = "Error 429: rate limit exceeded. Usage limit reached, resets at 5pm. Please run /login.";
    return { kind: "finished", text: `${prose}\n${block({ status: "done", summary: prose })}` };
  });

  expect((await p.run()).status).toBe("done");
  expect(p.calls("builder")).toHaveLength(1);
});

test("a bad login stops the run once and names the fix, and a resume goes on", async () => {
  let loggedIn = false;
  const script = () => (loggedIn ? undefined : refusal("login", { message: "Log in with: fake login" }));
  const p = projectWith(script, { plan: planOf("", "") });
  const stopped = await p.run({ jobs: 1 });

  expect(stopped).toMatchObject({ status: "waiting", error: { code: "login", message: "Log in with: fake login" } });
  expect(p.calls("builder")).toHaveLength(1);
  loggedIn = true;
  expect(statuses(await p.resume(stopped.run))).toEqual({ 1: "landed", 2: "landed" });
});

test("another model of the same agent takes over from a limit that belongs to one model", async () => {
  const small = inProcessAgent();
  const large = inProcessAgent(() => refusal("usage-limit"));
  const p = projectWith(() => {}, { others: { "claude:opus": large, "claude:sonnet": small } });

  expect((await p.run({ agent: "claude:opus", fallback: "claude:sonnet" })).status).toBe("done");
  expect(large.calls("builder")).toHaveLength(1);
});

test("an agent that cannot start stops the run with that cause, and no task is blocked", async () => {
  const result = await projectWith(() => {}).run({ agent: "command:no-such-agent" });

  expect(result).toMatchObject({
    status: "waiting",
    error: { code: "cannot-start", message: expect.stringContaining("no-such-agent") },
  });
  expect(Object.values(statuses(result))).not.toContain("blocked");
});
