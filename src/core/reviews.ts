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
export function validateVerdict(
  before: Finding[],
  gate: ReviewGate,
  review: Review,
  { changed, lines }: CitedFiles,
): TurnResult {
  const { verdict, findings, evidence } = review;
  if (!judgeReview(before, gate, review).passed) return { kind: "review", review };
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
export function validateRemarks(review: Review, { changed, lines }: CitedFiles): TurnResult {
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

/** A turn that gave nothing usable, and whose agent is not asked again. */
export function noResult(reason: string): TurnResult {
  return { kind: "failure", reason, partial: "", canAsk: false };
}

/** Numbers a review's new findings, and closes old ones: all of them in a pass, else only those that it names. */
export function judgeReview(
  before: Finding[],
  gate: ReviewGate,
  review: Review,
): { findings: Finding[]; passed: boolean } {
  // This gate's earlier findings that the review has not repeated so far.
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
  const closesAll = review.verdict === "pass" && !stated.some(isOpen);
  const unstated = [...left]
    .filter(isOpen)
    .map((each): Finding => (closesAll || review.closed?.includes(each.id) ? { ...each, state: "closed" } : each));
  const findings = [...unstated, ...stated];
  return { findings, passed: !findings.some(isOpen) };
}

/** Joins the reviews of a large change's parts into one, which passes only if each of them does. */
export function joinReviews(parts: Review[]): Review {
  const remarks = parts.flatMap(({ findings }) => findings);
  // Where several parts make the same remark, the map below keeps the last, and so the gravest.
  const gravestLast = ["minor", "important", "critical"].flatMap((severity) =>
    remarks.filter((remark) => remark.severity === severity),
  );
  return {
    verdict: parts.every(({ verdict }) => verdict === "pass") ? "pass" : "fail",
    summary: parts.flatMap(({ summary }) => summary ?? []).join("\n\n"),
    findings: [
      ...new Map(gravestLast.map((remark) => [`${remark.id} ${remark.file} ${remark.message}`, remark])).values(),
    ],
    closed: parts.flatMap(({ closed = [] }) => closed),
    evidence: parts.flatMap(({ evidence }) => evidence),
  };
}

export function isOpen({ state }: Finding): boolean {
  return state === "open";
}

export function describeFinding({ id, severity, file, line, message }: Remark): string {
  const place = file ? ` ${file}${line ? `:${line}` : ""}` : "";
  return `${id ? `${id} ` : ""}(${severity})${place}: ${message}`;
}

function blocks({ severity }: Remark, { exact }: ReviewGate, { verdict }: Review): boolean {
  return severity !== "minor" || (exact && verdict === "fail");
}
