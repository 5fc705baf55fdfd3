// What the terminal prints when a run stops, and for `status`.
import { oneLine, shellWord } from "../text.ts";
import { counted, formatSpend, formatTime } from "./format.ts";
import { describeAnswers, describeProof, proofsOf } from "./proof.ts";
import { branchOf, progressOf } from "./standing.ts";
import type { RunView, TaskView } from "./view.ts";
import { WORDS } from "./words.ts";

const MOST_PROOFS = 8;
const MOST_FACTS = 12;
const MOST_UNMET = 5;

/** A run's tasks, a line each. */
export function taskTable({ tasks }: RunView): string {
  const width = tasks.reduce((widest, { id }) => Math.max(widest, id.length), 0);
  const standingWidth = tasks.reduce((widest, { standing }) => Math.max(widest, standing.length), "reviewing".length);
  const note = (task: TaskView): string => {
    const text = noteOn(task);
    return text ? `  (${text})` : "";
  };
  return tasks
    .map(
      (task) =>
        `  ${task.id.padEnd(width)}  ${task.standing.padEnd(standingWidth)}  ${oneLine(task.title, 60)}${note(task)}`,
    )
    .join("\n");
}

/** What a person needs to fix a blocked task by hand. */
export interface Blockage {
  workspace?: string;
  unmet: string[];
}

/** What landed, what it cost, what is in the way, and what to type next. `flag` picks this run in those commands. */
export function summary(view: RunView, flag: string, blockages: Record<string, Blockage> = {}): string {
  const { tasks, standing, branch, final, error, finished, rejections } = view;
  const skipped = tasks.filter((task) => task.status === "skipped" && !task.leftOut).map(({ id }) => id);
  const { landed, total } = progressOf(view);
  const untested = tasks.filter((task) => task.tested === false).length;
  const progress = `${landed} of ${counted(total, "task")} ${branch ? `landed${branchOf(view) ? ` on ${branch}` : ""}` : "done"}`;
  const review = final?.status === "passed" ? ", and the final review passed" : "";
  const lines = [
    `${standing[0]?.toUpperCase()}${standing.slice(1)}: ${progress}${review}.`,
    ...(untested > 0
      ? [`${counted(untested, "task")} landed untested: the project has no test command. Name one with --test.`]
      : []),
    ...(skipped.length > 0 ? [`Skipped by you: ${oneLine(skipped.join(", "), 200)}`] : []),
    ...proofLines(view),
    ...factLines(view),
    ...(rejections > 0 ? [WORDS.en.rejections(rejections)] : []),
    `${formatTime(view.elapsed)}, ${formatSpend(view.usage)}.`,
    ...view.warnings.map((text) => `Warning: ${WORDS[view.lang].stored(text)}`),
  ];
  const inTheWay = [
    ...(error ? ["", error.message] : []),
    ...tasks.filter((task) => !task.with).flatMap((task) => obstacle(task, flag, blockages[task.id])),
    ...(final?.reason
      ? ["", final.reason, ...(final.status === "failed" ? [`  deputant retry final${flag}`] : [])]
      : []),
  ];
  return [...lines, ...(finished ? [] : inTheWay), "", ...next(view, flag, landed)].join("\n");
}

/** A line for each proof, or a count where there are many. Doubts and answers are never left out. */
function proofLines(view: RunView): string[] {
  const { lang } = view;
  const proofs = proofsOf(view);
  const isLong = proofs.length > MOST_PROOFS;
  const proven = proofs.filter(({ proof }) => proof.verdict === "proven").length;
  return [
    ...(isLong ? [`${proven} of ${proofs.length} changes are proven by their tests.`] : []),
    ...proofs.flatMap(({ task, proof }) => {
      const of = task === undefined ? "The whole" : `Task ${task}`;
      const answers = describeAnswers(proof, lang).map((answer) => `  ${oneLine(answer, 600)}`);
      const isPlain = answers.length === 0 && proof.verdict !== "doubtful";
      return isLong && isPlain ? [] : [`${of}. ${describeProof(proof, lang)}.`, ...answers];
    }),
  ];
}

/** What the engine noted about landed work. The reviewers saw it and passed the work, but the person may disagree. */
function factLines({ tasks }: RunView): string[] {
  const landed = tasks.filter(({ status }) => status === "landed");
  const lines = landed.flatMap(({ id, facts }) => facts.map((fact) => `Noted in task ${id}: ${oneLine(fact, 600)}`));
  const more = lines.length > MOST_FACTS ? [`The report has ${lines.length - MOST_FACTS} more such notes.`] : [];
  return [...lines.slice(0, MOST_FACTS), ...more];
}

function noteOn({ status, detail, with: leader, tested, worker }: TaskView): string | undefined {
  if (leader) return `with ${leader}`;
  if (worker) return [detail, `on ${worker}`].filter(Boolean).join(", ");
  if (tested === false) return "untested";
  return status === "blocked" || status === "waiting" ? undefined : detail;
}

function obstacle({ id, status, question, detail, waitingFor }: TaskView, flag: string, blockage?: Blockage): string[] {
  const task = shellWord(id);
  if (status === "blocked") {
    const { workspace, unmet = [] } = blockage ?? {};
    const byHand = workspace ? [`  Or fix it in ${workspace}, then: deputant retry ${task} --as-is${flag}`] : [];
    return [
      "",
      `Task ${id} is blocked. ${detail}`,
      ...unmet.slice(0, MOST_UNMET).map((reason) => `  Still to fix: ${oneLine(reason, 300)}`),
      ...(unmet.length > MOST_UNMET ? [`  The report has ${unmet.length - MOST_UNMET} more.`] : []),
      `  deputant retry ${task}${flag}, or deputant skip ${task}${flag}`,
      ...byHand,
    ];
  }
  if (waitingFor === "provider") return ["", `Task ${id}: ${detail}`];
  if (waitingFor === "answer") {
    return [
      "",
      `Task ${id} asks: ${question}`,
      ...(detail ? [`  (${detail})`] : []),
      `  deputant answer ${task} "…"${flag}`,
    ];
  }
  return waitingFor
    ? ["", `Task ${id}: ${question}`, `  deputant approve ${task}${flag}, or deputant skip ${task}${flag}`]
    : [];
}

function next({ status, finished, branch, pullRequest }: RunView, flag: string, landed: number): string[] {
  if (finished) {
    const { how, detail } = finished;
    const endings = {
      merge: `Merged into ${detail}.`,
      pr: `Pull request: ${detail}`,
      keep: "Kept as it is.",
      discard: `Discarded. ${detail ?? ""}`,
    };
    return [endings[how].trim()];
  }
  if (status === "running") return [`Follow it: deputant status --watch${flag}`];
  if (status !== "done") return [`${status === "cancelled" ? "To go on" : "Then"}: deputant resume${flag}`];
  const how = pullRequest ? `pr${flag}, which updates ${pullRequest}` : `merge${flag} (or pr, keep, discard)`;
  const ending =
    branch && landed > 0 ? [`To change it: deputant amend "…"${flag}`, `Next: deputant finish ${how}`] : [];
  return [`To read it: deputant report${flag}${branch ? `, deputant diff${flag}` : ""}`, ...ending];
}
