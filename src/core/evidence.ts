import { blocks } from "./findings.ts";
import type { ReviewGate } from "./recipes.ts";
import type { Review, TurnResult } from "./results.ts";

/** What the engine found when it looked up a review's citations. */
export interface Ground {
  /** The files of the change, deleted ones too. */
  changed: string[];
  /** The length of each cited file that exists. */
  lines: Map<string, number>;
}

/** Accepts a gate's review only where it can be acted on: a fail says why, and a pass cites the change. */
export function weighVerdict(review: Review, gate: ReviewGate, { changed, lines }: Ground): TurnResult {
  const { verdict, findings, evidence } = review;
  if (findings.some((finding) => blocks(finding, gate, review))) return { kind: "review", review };
  if (verdict === "fail" && findings.length === 0) return unusable("It said fail, but gave no finding.");

  const invented = evidence.find(({ file }) => !lines.has(file) && !changed.includes(file));
  if (invented) return unusable(`It cited ${invented.file}, which does not exist.`);
  if (evidence.length === 0) return unusable("It gave no evidence.");
  if (changed.length > 0 && !evidence.some(({ file }) => changed.includes(file))) {
    return unusable("Its evidence cited no file of the change.");
  }
  return { kind: "review", review };
}

/** Keeps the claims of a specialist that cite a real file and line, and sets the others apart as unproven. */
export function weighClaims(review: Review, { changed, lines }: Ground): TurnResult {
  const exists = ({ file = "", line = 1 }: { file?: string; line?: number }): boolean => {
    const length = lines.get(file);
    return length === undefined ? changed.includes(file) : line <= Math.max(length, 1);
  };
  const evidence = review.evidence.filter(exists);
  const findings = review.findings.filter(exists);
  if (evidence.length + findings.length === 0) {
    return unusable("It is incomplete: it cited no file and line that exist.");
  }
  return {
    kind: "review",
    review: { ...review, evidence, findings, unproven: review.findings.filter((claim) => !exists(claim)) },
  };
}

export function unusable(reason: string, partial = ""): TurnResult {
  return { kind: "failure", reason, partial, canAsk: false };
}
