// What several agents found, as one account. No model takes part.
import type { Evidence, Remark } from "../../core/results.ts";
import type { TaskStatus } from "../../core/status.ts";
import type { RunDetails } from "../details.ts";
import { clears, compareRemarks } from "./compare-remarks.ts";

export interface Synthesis {
  contributions: Contribution[];
  /** The gravest first. */
  findings: MergedFinding[];
  contradictions: Contradiction[];
  /** Remarks that cite no file and line that exist. */
  incomplete: Said[];
}

export interface Contribution {
  task: string;
  agent: string;
  status: TaskStatus;
  summary?: string;
  files: string[];
  commit?: string;
  evidence: Evidence[];
}

export interface MergedFinding extends Remark {
  by: string[];
  /** How the others put it, where that differs. */
  also: string[];
  /** Whether it bears on security or compatibility. */
  security: boolean;
}

interface Contradiction {
  file?: string;
  line?: number;
  sides: { by: string; says: string; severity?: Remark["severity"] }[];
}

type Said = Remark & { by: string; specialist?: string };

const SEVERITIES = ["critical", "important", "minor"];
/** Two agents often cite neighbouring lines for one fault. */
const NEARBY_LINES = 3;
const SECURITY =
  /secur|vulnerab|inject|\b(?:xss|csrf|ssrf|authn?|authz)\b|authenticat|authori[sz]|credential|password|secret|traversal|compatib|breaking|deprecat|migration|セキュリティ|脆弱|互換/i;

export function synthesise({ tasks, whole }: RunDetails): Synthesis {
  const named = tasks.map((task) => ({ ...task, by: task.id === task.title ? task.id : `${task.id}: ${task.title}` }));
  const said = (key: "findings" | "unproven"): Said[] =>
    named.flatMap(({ review, by, specialist }) =>
      (review?.[key] ?? []).map((remark) => ({ ...remark, by, specialist })),
    );
  const standing = whole.findings
    .filter(({ state }) => state !== "closed")
    .map((remark) => ({ ...remark, by: remark.gate }));
  const { findings, contradictions } = merge([...said("findings"), ...standing]);

  for (const { by, review } of named.filter((task) => task.review?.verdict === "pass")) {
    for (const finding of findings.filter((each) => each.severity !== "minor" && !each.by.includes(by))) {
      const { file, line, message, severity } = finding;
      const against = review?.evidence.find(
        (each) => each.file === file && each.line === line && clears(each.note, message),
      );
      const fault = { by: finding.by.join(", "), says: message, severity };
      if (against) contradictions.push({ file, line, sides: [fault, { by, says: against.note }] });
    }
  }
  const contributions = named.map(({ id, by, specialist, status, review, reports, files, commit }) => ({
    task: id,
    agent: specialist && specialist !== by ? `${by} (${specialist})` : by,
    status,
    summary: review?.summary ?? reports.at(-1)?.summary,
    files,
    commit: files.length > 0 ? commit : undefined,
    evidence: review?.evidence ?? [],
  }));
  return { contributions, findings, contradictions, incomplete: said("unproven") };
}

function merge(remarks: Said[]): Pick<Synthesis, "findings" | "contradictions"> {
  const findings: MergedFinding[] = [];
  const contradictions: Contradiction[] = [];
  const byFile = new Map<string | undefined, MergedFinding[]>();
  const gravest = remarks.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  for (const { by, specialist, severity, file, line, message } of gravest) {
    const inFile = byFile.get(file) ?? [];
    // One agent's findings on two lines are two faults, however alike they sound.
    const near = inFile.filter(
      (other) => Math.abs((other.line ?? 0) - (line ?? 0)) <= (other.by.includes(by) ? 0 : NEARBY_LINES),
    );
    const twin = near.find((other) => compareRemarks(other.message, message) === "same");
    const rival =
      twin?.severity === "critical" && severity === "minor"
        ? twin
        : near.find((other) => compareRemarks(other.message, message) === "opposed");
    if (rival && !rival.by.includes(by)) {
      const first = { by: rival.by.join(", "), says: rival.message, severity: rival.severity };
      contradictions.push({ file, line: rival.line, sides: [first, { by, says: message, severity }] });
    }

    const finding = twin ?? { severity, file, line, message, by: [], also: [], security: false };
    if (!finding.by.includes(by)) finding.by.push(by);
    if (![finding.message, ...finding.also].includes(message)) finding.also.push(message);
    finding.security ||= specialist === "security" || SECURITY.test(message);
    if (twin) continue;
    findings.push(finding);
    byFile.set(file, [...inFile, finding]);
  }
  return { findings, contradictions };
}
