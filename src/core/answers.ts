// What a change's author says to the proof's doubts, and how that is kept in a commit.
import { oneLine } from "../text.ts";
import type { Answers, Doubt, Proof } from "../vocabulary.ts";
import type { Report } from "./results.ts";
import type { TaskState, Verdicts } from "./state.ts";

const CHANGED_TEST = "Changed-Test";
const WHY_UNPROVEN = "Why-Unproven";

export function proofIn(verdicts: Verdicts = {}): Proof | undefined {
  return Object.values(verdicts).find(({ proof }) => proof)?.proof;
}

/** The answers that the builders of these tasks have given, over all their rounds. */
export function answersOf(tasks: TaskState[]): Answers {
  return answersIn(tasks.flatMap(({ reports }) => reports.flat()));
}

/** An answer stands until a later report gives another for the same thing. */
export function answersIn(reports: Pick<Report, "changedTests" | "whyUnproven">[]): Answers {
  const byFile = new Map(reports.flatMap(({ changedTests = [] }) => changedTests).map((each) => [each.file, each]));
  return {
    changedTests: [...byFile.values()],
    whyUnproven: reports.findLast(({ whyUnproven }) => whyUnproven)?.whyUnproven,
  };
}

/** The answers as commit trailers. Their text is defused, so that it cannot add a trailer, close an issue or turn off CI. */
export function trailersOf({ changedTests, whyUnproven }: Answers): string[] {
  const plain = (text: string) =>
    oneLine(text, 500)
      .replace(/(#|\bGH-|\/(?:issues|pull)\/)(?=\d)/gi, "$1 ")
      .replace(/\[([^\]]*(?:skip|no ci)[^\]]*)\]/gi, "($1)");
  return [
    ...changedTests.map(({ file, why }) => `${CHANGED_TEST}: ${plain(file)}: ${plain(why)}`),
    ...(whyUnproven ? [`${WHY_UNPROVEN}: ${plain(whyUnproven)}`] : []),
  ];
}

/** Reads the lines that `trailersOf` writes, wherever they stand: a squashed commit has them in its body. */
export function answersInMessages(text: string): Answers {
  const valuesOf = (key: string) =>
    [...text.matchAll(new RegExp(String.raw`^[ \t]*${key}:[ \t]*(\S.*)`, "gim"))].map(([, value = ""]) => value.trim());
  const changedTests = valuesOf(CHANGED_TEST).flatMap((value) => {
    const [, file, why] = /^(?:\.\/)?(.+?): +(\S.*)$/.exec(value) ?? /^(?:\.\/)?(\S+) +(\S.*)$/.exec(value) ?? [];
    return file && why ? { file, why } : [];
  });
  return answersIn([{ changedTests, whyUnproven: valuesOf(WHY_UNPROVEN).at(-1) }]);
}

/** Each open doubt, with how to answer it: in a builder's result, or in a person's commit. */
export function describeDoubts({ doubts }: Proof, answerIn: "result" | "commit"): string {
  const open = doubts.filter(({ answered }) => !answered);
  return open.map((doubt) => `${doubt.text}\n${adviceOn(doubt, answerIn)}`).join("\n\n");
}

function adviceOn({ kind, files }: Doubt, answerIn: "result" | "commit"): string {
  if (kind === "skipped" || kind === "passes-without" || kind === "mutants-survive") {
    const answer = answerIn === "result" ? " `whyUnproven`." : ` a commit's message:\n  ${WHY_UNPROVEN}: REASON`;
    return `Make a test fail without the change, and on wrong code. If none can, say why in${answer}`;
  }
  const some = files.slice(0, 5);
  const answer =
    answerIn === "result"
      ? ` \`"changedTests": [{"file": "…", "why": "…"}]\`, for the file that causes it: ${some.join(", ")}`
      : ` a commit's message:\n${some.map((file) => `  ${CHANGED_TEST}: ${file}: REASON`).join("\n")}`;
  return `Put that right. If it is meant, say why in${answer}`;
}
