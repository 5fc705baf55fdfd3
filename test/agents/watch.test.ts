// What the worker does around any agent's turn: it holds the turn to its limits, and keeps a record of it.
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, test } from "vitest";
import { ALL_CAPABILITIES } from "../../src/worker/agents/agent.ts";
import { noteOutcome } from "../../src/worker/agents/outcome.ts";
import { TRIAL_LIMITS, tryAgent } from "../../src/worker/agents/trial.ts";
import { TurnLog } from "../../src/worker/turn-log.ts";
import { watchTurn } from "../../src/worker/watch.ts";
import { scratch } from "../support/scratch.ts";

test("a write outside the allowed paths stops the turn, also beside one that undoes an earlier change", () => {
  const cwd = scratch();
  const limits = { ms: 60_000, silenceMs: 60_000, toolCalls: 9, allowedPaths: ["src"], changed: ["old.txt"] };
  const reasons = [];
  const watch = watchTurn({ layout: { root: cwd }, secrets: [] }, { ...limits, cwd }, ({ reason }) =>
    reasons.push(reason),
  );
  onTestFinished(watch.end);

  watch.see({ type: "tool-start", id: "1", name: "patch", kind: "edit", input: "", writes: ["old.txt", "src/a.ts"] });
  watch.see({ type: "tool-start", id: "2", name: "patch", kind: "edit", input: "", writes: ["old.txt", "new.txt"] });

  expect(reasons).toEqual(["It wrote to new.txt, outside the allowed paths."]);
});

test("a finished turn's folder holds no secret that its agent's last message had", async () => {
  const secret = "key-0123456789";
  const text = `The key is ${secret}.`;
  const log = new TurnLog(scratch(), { session: { id: "1", agent: "acp:x", cwd: "/" } }, [secret]);
  log.begin("Build it.");

  await noteOutcome(log.folder, { text });
  log.finish({ kind: "finished", text });

  const stored = readdirSync(log.folder).map((name) => readFileSync(join(log.folder, name), "utf8"));
  expect(stored.join()).toContain("The key is [masked].");
  expect(stored.join()).not.toContain(secret);
});

test("a live check stops an agent that hangs, also once garbage has been collected", { timeout: 20_000 }, async () => {
  const { minutes } = TRIAL_LIMITS;
  onTestFinished(() => void Object.assign(TRIAL_LIMITS, { minutes }));
  TRIAL_LIMITS.minutes = 0.005;
  setFlagsFromString("--expose-gc");
  const agent = {
    capabilities: ALL_CAPABILITIES,
    async run({ signal }) {
      runInNewContext("gc")();
      if (!signal.aborted) await once(signal, "abort");
      return { kind: "stopped", text: "" };
    },
  };

  expect((await tryAgent(agent, { confined: false }, scratch())).problem).toContain("It was stopped");
});
