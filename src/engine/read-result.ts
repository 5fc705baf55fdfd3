import { posix } from "node:path";
import { z } from "zod";
import { unusable, weighClaims, weighVerdict } from "../core/evidence.ts";
import type { ReviewGate } from "../core/recipes.ts";
import type { Review, TurnResult } from "../core/results.ts";
import type { TurnStep } from "../core/steps.ts";
import { DeputantError } from "../errors.ts";
import { lineCounts } from "../git/objects.ts";
import { acceptDraft } from "../plan/drafted.ts";
import { resequence } from "../plan/sequence.ts";
import { type Context, workshopOf } from "./context.ts";
import { answerSchema, findBlock, orderSchema, reportSchema, reviewSchema } from "./result-block.ts";
import { changeUnderReview } from "./steps/material.ts";

/** What a final message comes to. Only the block that carries this turn's token counts. */
export async function readResult(
  context: Context,
  step: TurnStep,
  message: { text: string; token: string; cwd: string },
): Promise<TurnResult> {
  const { text, token, cwd } = message;
  const { role } = step;
  const block = findBlock(text, token);
  const value = block?.value;
  const asks =
    value?.status === "question" && (role === "reviewer" || role === "planner" || (role === "delegate" && block?.last));
  try {
    if (role === "delegate" && !asks) return { kind: "reply", text: text.replace(/\r?\n$/, "") };
    if (role === "planner" && !asks) {
      return readDraft(
        typeof value?.plan === "string" ? value.plan : (block?.before ?? text),
        context.journal.state.source.context,
      );
    }
    if (!value) return unusable("Its message had no valid json block with this turn's token.");

    if (role === "builder" || asks) {
      const report = reportSchema.parse(value);
      const changedFiles = report.changedFiles.map((file) => ({ ...file, path: inRepository(file.path, cwd) }));
      return { kind: "report", report: { ...report, changedFiles } };
    }
    if (role === "coordinator") return readAnswer(answerSchema.parse(value));
    if (role === "sequencer") {
      const order = resequence(
        context.journal.state.tasks.map((task) => task.unit),
        orderSchema.parse(value).tasks,
      );
      return order ? { kind: "order", order } : unusable("Its order had a cycle or an unknown task.");
    }
    return await weigh(context, step, reviewSchema.parse(value), cwd);
  } catch (error) {
    if (!(error instanceof z.ZodError)) throw error;
    const [issue] = error.issues;
    return unusable(`Its json block was not in the form asked for (${issue?.path.join(".")}: ${issue?.message}).`);
  }
}

/** Whether a message that is still arriving already holds its result. Free text has no such sign. */
export function holdsResult({ role }: TurnStep, text: string, token: string): boolean {
  const block = findBlock(text, token);
  return block !== undefined && (role !== "delegate" || block.value.status === "question");
}

function readAnswer({ answer, escalate }: z.infer<typeof answerSchema>): TurnResult {
  if (escalate) return { kind: "escalation", reason: escalate };
  return answer ? { kind: "reply", text: answer } : unusable("It neither answered nor escalated.");
}

/** `source` is the document that was to be split, if there is one. */
function readDraft(message: string, source: string): TurnResult {
  try {
    return { kind: "reply", text: acceptDraft(message, source) };
  } catch (error) {
    if (!(error instanceof DeputantError)) throw error;
    return unusable(`Its plan was not valid: ${error.message}`);
  }
}

async function weigh(context: Context, step: TurnStep, raw: Review, cwd: string): Promise<TurnResult> {
  const review = {
    ...raw,
    findings: raw.findings.map((finding) => ({ ...finding, file: finding.file && inRepository(finding.file, cwd) })),
    // A remark that names no file is no citation, true or false.
    evidence: raw.evidence.filter(({ file }) => file).map((each) => ({ ...each, file: inRepository(each.file, cwd) })),
  };
  const cited = [...review.findings, ...review.evidence].flatMap(({ file }) => file ?? []);
  const lines = await lineCounts(workshopOf(context).store, step.base, cited);
  const ground = { changed: changeUnderReview(context.journal.state, step)?.files ?? [], lines };
  return step.role === "reviewer" ? weighClaims(review, ground) : weighVerdict(review, step.role as ReviewGate, ground);
}

function inRepository(path: string, cwd: string): string {
  const relative = path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path;
  // Models often add the line to the file's name.
  return posix.normalize(relative.replace(/:\d+(?:[-:]\d+)?$/, ""));
}
