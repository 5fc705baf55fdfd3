// The dashboard's API: the views that the page reads, and the decisions that it sends.
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { z } from "zod";
import { DeputantError, messageOf } from "../errors.ts";
import type { Run } from "../index.ts";
import { inert } from "../text.ts";
import { costsByRole } from "../views/details.ts";
import { historyOf } from "../views/history.ts";
import { runOutcome } from "../views/task-sheet.ts";
import { timelineOf } from "../views/timeline.ts";
import { excerptOf, patchOf } from "./code.ts";
import { type OpenRuns, runLister } from "./runs.ts";
import { type Decision, decisionSchema } from "./wire.ts";

const DECISION_BYTES = 1_000_000;

export function api(runs: OpenRuns, cwd?: string): Hono {
  const app = new Hono();
  const list = runLister(runs, cwd);
  const getView = (path: string, model: (run: Run, c: Context) => unknown): void => {
    app.get(`/runs/:id${path}`, async (c) => plain(c, model(await runs.get(c.req.param("id") ?? ""), c)));
  };

  app.get("/runs", async (c) => {
    const scope = c.req.query("scope");
    return plain(c, await list(scope === "all" || scope === "project" ? scope : undefined));
  });
  getView("", (run) => run.overview());
  getView("/timeline", (run) => timelineOf(run.view(), historyOf(run.history())));
  getView("/outcome", (run) => runOutcome(run.details()));
  getView("/costs", (run) => costsByRole(run.details()));
  getView("/turns/:turn{[0-9]+}", (run, c) => run.turn(Number(c.req.param("turn"))));
  getView("/sheet", (run, c) => {
    const task = c.req.query("task");
    const sheet = run.sheet(task);
    if (!sheet) throw new DeputantError("bad-request", `The run has no task ${task}.`);
    return sheet;
  });
  // Code is sent unchanged, unlike other text. A reviewer has to see its hidden characters, so the page spells them
  // out.
  app.get("/runs/:id/diff", async (c) => {
    const run = await runs.get(c.req.param("id"));
    return c.json(await patchOf(run.streamDiff(c.req.query("task"))));
  });
  app.get("/runs/:id/excerpt", async (c) => {
    const { task, file = "", line } = c.req.query();
    const run = await runs.get(c.req.param("id"));
    return c.json(excerptOf(await run.source(file, task), Number(line) || 1));
  });

  const onError = (): never => {
    throw new DeputantError("bad-request", "That message is over 1 MB. Send a shorter one.");
  };
  app.post("/runs/:id/decisions", bodyLimit({ maxSize: DECISION_BYTES, onError }), async (c) => {
    const { data: decision, error } = decisionSchema.safeParse(await c.req.json().catch(() => undefined));
    if (!decision) throw new DeputantError("bad-request", `That is no decision:\n${z.prettifyError(error)}`);
    const resumes = decision.type !== "cancel" && decision.type !== "finish";
    await runs.decide(c.req.param("id"), resumes, (run, signal) => decide(run, decision, signal));
    return c.json({});
  });
  return app;
}

/** JSON whose text has no escape sequences or direction overrides. */
function plain(c: Context, model: unknown): Response {
  const json = JSON.stringify(model, (_, value) => (typeof value === "string" ? inert(value) : value));
  return c.body(json, 200, { "Content-Type": "application/json" });
}

/** Carries out what the person chose. A decision about a task sets a stopped run going again. */
async function decide(run: Run, decision: Decision, signal: AbortSignal): Promise<void> {
  if (decision.type === "cancel") await run.cancel();
  else if (decision.type === "resume") await run.resume({ detach: true });
  else if (decision.type === "amend") await run.amend(decision.text, { detach: true });
  else if (decision.type === "finish") await run.finish(decision.how, { ...decision, signal });
  else {
    const { questionId, ...request } = decision;
    if (!run.request(request, { questionId }).live) await carryOn(run);
  }
}

async function carryOn(run: Run): Promise<void> {
  await run.carryOn({ detach: true }).catch((cause) => {
    throw new DeputantError("not-resumed", `Your decision is recorded, but the run cannot go on.\n${messageOf(cause)}`);
  });
}
