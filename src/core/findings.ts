import type { ReviewGate } from "./recipes.ts";
import type { Claim, Review } from "./results.ts";
import type { Finding } from "./state.ts";

/** Whether a finding keeps a change from passing. A spec review knows no "close enough". */
export function blocks(claim: Claim, gate: ReviewGate, review: Review): boolean {
  const exact = gate === "spec" || gate === "compliance";
  return claim.severity !== "minor" || (exact && review.verdict === "fail");
}

/** Numbers a review's new findings, keeps open those that it repeats, and closes those that it leaves out. */
export function withReview(
  before: Finding[],
  gate: ReviewGate,
  review: Review,
): { findings: Finding[]; passed: boolean } {
  const findings = before.map(
    (finding): Finding =>
      finding.gate === gate && finding.state === "open" ? { ...finding, state: "closed" } : finding,
  );
  const repeated = new Set<number>();
  for (const claim of review.findings) {
    const state = blocks(claim, gate, review) ? "open" : "noted";
    const index = before.findIndex((known, at) => known.gate === gate && !repeated.has(at) && isSame(known, claim));
    const known = findings[index];
    repeated.add(index);
    if (known) findings[index] = { ...known, ...claim, id: known.id, state };
    else findings.push({ ...claim, id: `F${findings.length + 1}`, gate, state });
  }
  return { findings, passed: !findings.some((finding) => finding.gate === gate && finding.state === "open") };
}

export function describeFinding({ id, severity, file, line, message }: Claim): string {
  const place = file ? ` ${file}${line ? `:${line}` : ""}` : "";
  return `${id ? `${id} ` : ""}(${severity})${place}: ${message}`;
}

function isSame(known: Finding, claim: Claim): boolean {
  return known.id === claim.id || (known.file === claim.file && known.message === claim.message);
}
