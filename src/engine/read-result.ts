// Reads an agent's last message into the result of its turn.
import { z } from "zod";
import { reviewOf } from "../core/recipes.ts";
import type { Review, TurnResult } from "../core/results.ts";
import { noResult, validateRemarks, validateVerdict } from "../core/reviews.ts";
import type { RunningTurn, RunState } from "../core/state.ts";
import { isOwnTurn, type TurnStep } from "../core/steps.ts";
import { taskOfStep } from "../core/tasks.ts";
import { DeputantError } from "../errors.ts";
import { acceptDraft } from "../plan/drafted.ts";
import { resequence } from "../plan/sequence.ts";
import { lineCounts } from "../store/git/objects.ts";
import { oneLine } from "../text.ts";
import { findResult } from "../worker/agents/find-result.ts";
import {
  answerSchema,
  holdsResult,
  inRepository,
  orderSchema,
  reportSchema,
  reviewSchema,
} from "../worker/agents/result-block.ts";
import type { TurnLeft } from "../worker/jobs.ts";
import { changeUnderReview, diffsFor } from "./diffs.ts";
import { type Engine, storeOf } from "./engine.ts";

/** How much of an unfinished message is kept. */
const PARTIAL_CHARS = 8000;

export async function readResult(
  engine: Engine,
  state: RunState,
  running: RunningTurn,
  left: TurnLeft,
): Promise<TurnResult> {
  const { step, token } = running;
  const { end, stall, resumable, work } = left;
  if (work === "lost") return noResult("Its workspace was lost, and has been put back as it was before that turn.");
  if (end.kind === "refused") {
    return { kind: "refusal", cause: end.cause, message: end.message, resetsAt: end.resetsAt };
  }

  const partial = end.text.slice(-PARTIAL_CHARS).trim();
  const failure = (reason: string, unreadable = false): TurnResult => ({
    kind: "failure",
    reason,
    partial,
    unreadable,
    canAsk: isWorthAsking(step, { resumable, unreadable, partial }),
  });
  if (end.kind === "failed") return failure(end.message);
  if (end.kind === "stopped" && !holdsResult({ role: step.role, token }, end.text)) {
    return stall ? failure(stall) : { kind: "interruption", partial };
  }
  const result = await readMessage(engine, state, running, { text: end.text, cwd: left.cwd });
  return result.kind === "failure" ? failure(result.reason.slice(0, PARTIAL_CHARS), true) : result;
}

/** Whether to ask the same agent for its result. It is asked once, and only where its work may be sound. */
function isWorthAsking(step: TurnStep, turn: { resumable: boolean; unreadable: boolean; partial: string }): boolean {
  if (step.purpose === "account" || step.restates) return false;
  if (step.role === "builder") return turn.resumable;
  if (!turn.unreadable) return false;
  // A reviewer that keeps no memory is shown its reply.
  return step.gate ? turn.resumable || turn.partial !== "" : turn.resumable && isOwnTurn(step);
}

/** Only the block that carries this turn's token counts. */
async function readMessage(
  engine: Engine,
  state: RunState,
  { step, token }: RunningTurn,
  { text, cwd }: { text: string; cwd: string },
): Promise<TurnResult> {
  const { role } = step;
  const block = findResult(text, token);
  const value = block?.value;
  const asks =
    value?.status === "question" && (role === "reviewer" || role === "planner" || (role === "delegate" && block?.last));
  try {
    if (role === "delegate" && !asks) return { kind: "reply", text: text.replace(/\r?\n$/, "") };
    if (role === "planner" && !asks) {
      return readDraft(typeof value?.plan === "string" ? value.plan : (block?.before ?? text), state.source.context);
    }
    if (!value) {
      return noResult(
        text.includes(token)
          ? "Its JSON result was cut off or malformed."
          : "Its message had no JSON result with this turn's token.",
      );
    }

    if (role === "builder" || asks) {
      const report = reportSchema.parse(value);
      const changedFiles = report.changedFiles.map((file) => ({ ...file, path: inRepository(file.path, cwd) }));
      const changedTests = report.changedTests.map((each) => ({ ...each, file: inRepository(each.file, cwd) }));
      return { kind: "report", report: { ...report, changedFiles, changedTests } };
    }
    if (role === "coordinator") return readAnswer(answerSchema.parse(value));
    if (role === "sequencer") return readOrder(state, orderSchema.parse(value));
    return await readReview(engine, state, step, reviewSchema.parse(value), cwd);
  } catch (error) {
    if (!(error instanceof z.ZodError)) throw error;
    const [issue] = error.issues;
    return noResult(`Its JSON result was not in the form asked for (${issue?.path.join(".")}: ${issue?.message}).`);
  }
}

function readAnswer({ answer, escalate }: z.infer<typeof answerSchema>): TurnResult {
  if (escalate) return { kind: "escalation", reason: escalate };
  return answer ? { kind: "reply", text: answer } : noResult("It neither answered nor escalated.");
}

function readOrder(state: RunState, said: z.infer<typeof orderSchema>): TurnResult {
  const units = state.tasks.map((task) => task.unit);
  const order = resequence(units, said.tasks);
  const contradictions = said.contradictions
    .filter(({ question }) => question)
    .map(({ question, tasks }) => ({ text: oneLine(question, 600), tasks }));
  return order ? { kind: "order", order, contradictions } : noResult("Its order had a cycle or an unknown task.");
}

/** `source` is the document that was to be split, if there is one. */
function readDraft(message: string, source: string): TurnResult {
  try {
    return { kind: "reply", text: acceptDraft(message, source) };
  } catch (error) {
    if (!(error instanceof DeputantError)) throw error;
    return noResult(`Its plan was not valid: ${error.message}`);
  }
}

async function readReview(
  engine: Engine,
  state: RunState,
  step: TurnStep,
  raw: Review,
  cwd: string,
): Promise<TurnResult> {
  const review = {
    ...raw,
    findings: raw.findings.map((finding) => ({ ...finding, file: finding.file && inRepository(finding.file, cwd) })),
    // A remark that names no file is no citation, true or false.
    evidence: raw.evidence.filter(({ file }) => file).map((each) => ({ ...each, file: inRepository(each.file, cwd) })),
  };
  const cited = [...review.findings, ...review.evidence].flatMap(({ file }) => file ?? []);
  const lines = await lineCounts(storeOf(engine), step.base, cited);
  const files = { changed: changeUnderReview(state, step)?.files ?? [], lines };
  const gate = reviewOf(state.run.recipe, step);
  if (!gate) return validateRemarks(review, files);

  const task = taskOfStep(state, step);
  const result = validateVerdict((task ?? state.final).findings, gate, review, files);
  if (task || result.kind !== "review") return result;
  const { part } = (await diffsFor(storeOf(engine), state, step, "")) ?? {};
  return { ...result, morePartsFollow: part && part.number < part.of };
}
