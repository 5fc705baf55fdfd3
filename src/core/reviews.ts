// What counts as a review, and what it does to the findings so far.
import type { ReviewGate } from "./recipes.ts";
import type { Remark, Review, TurnResult } from "./results.ts";
import type { Finding } from "./state.ts";

/** What the engine found when it looked up a review's citations. */
export interface CitedFiles {
  /** The files of the change, deleted ones too. */
  changed: string[];
  /** The length of each cited file that exists. */
  lines: Map<string, number>;
}

/** Accepts a gate's review only where it can be acted on: a fail says why, and a pass cites the change. */
export function weighVerdict(review: Review, gate: ReviewGate, { changed, lines }: CitedFiles): TurnResult {
  const { verdict, findings, evidence } = review;
  if (findings.some((finding) => blocks(finding, gate, review))) return { kind: "review", review };
  if (verdict === "fail" && findings.length === 0) return noResult("It said fail, but gave no finding.");

  const invented = evidence.find(({ file }) => !lines.has(file) && !changed.includes(file));
  if (invented) return noResult(`It cited ${invented.file}, which does not exist.`);
  if (evidence.length === 0) return noResult("It gave no evidence.");
  if (changed.length > 0 && !evidence.some(({ file }) => changed.includes(file))) {
    return noResult("Its evidence cited no file of the change.");
  }
  return { kind: "review", review };
}

/** Keeps the remarks of a specialist that cite a real file and line, and sets the others apart as unproven. */
export function weighRemarks(review: Review, { changed, lines }: CitedFiles): TurnResult {
  const exists = ({ file = "", line = 1 }: { file?: string; line?: number }): boolean => {
    const length = lines.get(file);
    return length === undefined ? changed.includes(file) : line <= Math.max(length, 1);
  };
  const evidence = review.evidence.filter(exists);
  const findings = review.findings.filter(exists);
  if (evidence.length + findings.length === 0) {
    return noResult("It is incomplete: it cited no file and line that exist.");
  }
  const unproven = review.findings.filter((remark) => !exists(remark));
  return { kind: "review", review: { ...review, evidence, findings, unproven } };
}

export function noResult(reason: string): TurnResult {
  return { kind: "failure", reason, partial: "", canAsk: false };
}

/** Numbers a review's new findings, keeps open those that it repeats, and closes those that it leaves out. */
export function judgeReview(
  before: Finding[],
  gate: ReviewGate,
  review: Review,
): { findings: Finding[]; passed: boolean } {
  const left = new Set(before.filter((finding) => finding.gate === gate.name));
  let count = before.length;
  const stated = review.findings.map((remark): Finding => {
    const known = [...left].find(
      ({ id, file, message }) => id === remark.id || (file === remark.file && message === remark.message),
    );
    if (known) left.delete(known);
    const state = blocks(remark, gate, review) ? "open" : "noted";
    return { ...known, ...remark, id: known?.id ?? `F${++count}`, gate: gate.name, state };
  });
  const closed = [...left]
    .filter(({ state }) => state === "open")
    .map((finding): Finding => ({ ...finding, state: "closed" }));
  return { findings: [...closed, ...stated], passed: !stated.some(({ state }) => state === "open") };
}

export function describeFinding({ id, severity, file, line, message }: Remark): string {
  const place = file ? ` ${file}${line ? `:${line}` : ""}` : "";
  return `${id ? `${id} ` : ""}(${severity})${place}: ${message}`;
}

function blocks({ severity }: Remark, { exact }: ReviewGate, { verdict }: Review): boolean {
  return severity !== "minor" || (exact && verdict === "fail");
}
