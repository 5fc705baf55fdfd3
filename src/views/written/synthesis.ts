// What several agents found, as one account. No model takes part.
import type { Evidence, Remark } from "../../core/results.ts";
import type { TaskStatus } from "../../core/status.ts";
import type { RunDetails } from "../details.ts";

export interface Synthesis {
  contributions: Contribution[];
  /** The gravest first. */
  findings: MergedFinding[];
  contradictions: Contradiction[];
  /** Remarks that cite no file and line that exist. */
  incomplete: SignedRemark[];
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

type SignedRemark = Remark & { by: string; specialist?: string };

const SEVERITIES = ["critical", "important", "minor"];
/** Two agents often cite neighbouring lines for one fault. */
const NEARBY_LINES = 3;
const SECURITY =
  /secur|vulnerab|inject|\b(?:xss|csrf|ssrf|authn?|authz)\b|authenticat|authori[sz]|credential|password|secret|traversal|compatib|breaking|deprecat|migration|セキュリティ|脆弱|互換/i;

export function synthesise({ tasks, whole }: RunDetails): Synthesis {
  const named = tasks.map((task) => ({ ...task, by: task.id === task.title ? task.id : `${task.id}: ${task.title}` }));
  const said = (key: "findings" | "unproven"): SignedRemark[] =>
    named.flatMap(({ review, by, specialist }) =>
      (review?.[key] ?? []).map((remark) => ({ ...remark, by, specialist })),
    );
  const ofWhole = whole.findings
    .filter(({ state }) => state !== "closed")
    .map((remark) => ({ ...remark, by: remark.gate }));
  const { findings, contradictions } = merge([...said("findings"), ...ofWhole]);

  // An agent that passed the change also contradicts a finding, if it cited that very line as sound.
  for (const { by, review } of named.filter((task) => task.review?.verdict === "pass")) {
    for (const finding of findings.filter((each) => each.severity !== "minor" && !each.by.includes(by))) {
      const { file, line, message, severity } = finding;
      const against = review?.evidence.find(
        (each) => each.file === file && each.line === line && contradicts(each.note, message),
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

/** Joins the remarks that are about one fault, and notes those that contradict each other. */
function merge(remarks: SignedRemark[]): Pick<Synthesis, "findings" | "contradictions"> {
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

// The rest tells from their words whether two remarks about one place agree. In doubt, both are kept.

type Relation = "same" | "opposed" | "related" | "unrelated";

const FILLER = new Set(
  "a an the is are was be been it its this that these to of in on at for from by with and or so as into here there should must can could does do has have".split(
    " ",
  ),
);
const NEGATION = /\b(?:not|no|never|without|missing|lacks?|cannot)\b|n['’]t\b|ない|ません|不要/g;
const OPPOSITES: [RegExp, RegExp][] = [
  [/^(?:add|keep|introduce)\b|追加|残す/, /^(?:remove|delete|drop)\b|削除/],
  [/\benable\b/, /\bdisable\b/],
  [/\b(?:increase|raise|too (?:low|small|short))\b/, /\b(?:decrease|reduce|lower|too (?:high|large|long))\b/],
  [/\b(?:safe|secure)\b/, /\b(?:unsafe|insecure|vulnerable)\b/],
];
const ALL_CLEAR =
  /\b(?:safe(?:ly)?|secure|fine|ok|okay|sound|correct(?:ly)?|no (?:issue|problem|concern)s?)\b|問題(?:は)?(?:な|あり)|安全/i;

function compareRemarks(first: string, second: string): Relation {
  const [a, b] = [first.toLowerCase(), second.toLowerCase()];
  const [ours, theirs] = [termsOf(a), termsOf(b)];
  const shared = [...ours].filter((term) => theirs.has(term)).length;
  if (shared === 0) return a === b ? "same" : "unrelated";

  const likeness = shared / (ours.size + theirs.size - shared);
  const takesSide = (one: RegExp, other: RegExp): boolean =>
    one.test(a) && !other.test(a) && other.test(b) && !one.test(b);
  if (OPPOSITES.some(([yes, no]) => takesSide(yes, no) || takesSide(no, yes))) return "opposed";
  const denies = (text: string): boolean => text.search(NEGATION) >= 0;
  if (denies(a) !== denies(b)) return likeness >= 0.75 ? "opposed" : "related";
  return likeness >= 0.5 ? "same" : "related";
}

/** Whether one agent's passing note on a line contradicts the fault that another agent found there. */
function contradicts(note: string, fault: string): boolean {
  return ALL_CLEAR.test(note) || compareRemarks(note, fault) !== "unrelated";
}

/** Word stems, and pairs of characters for scripts that have no spaces. */
function termsOf(text: string): Set<string> {
  const words = text.replace(NEGATION, " ").match(/[a-z\d]+|[^\P{L}a-z]+/gu) ?? [];
  return new Set(
    words.flatMap((word) => {
      if (/^[a-z\d]/.test(word)) return FILLER.has(word) ? [] : word.replace(/(?<=...)(?:ing|ion|e[sd]?|s)$/, "");
      return [...word].slice(1).map((_, index) => word.slice(index, index + 2));
    }),
  );
}
