// Shortens an assignment until its prompt fits a model.
import type { Assignment } from "./assignment.ts";

/** About 60,000 tokens, which leaves the smallest context of a supported agent room to work. */
export const PROMPT_BYTES = 240_000;

/** The longest texts lose their middles first. A diff and what the person said are never cut. */
export function abridge(assignment: Assignment, bytesOf: (assignment: Assignment) => number): Assignment {
  // A binary search for the largest share of bytes that each text can keep.
  let [fits, tooLong] = [0, bytesOf(assignment)];
  while (tooLong - fits > 1000) {
    const share = Math.floor((fits + tooLong) / 2);
    if (bytesOf(cutTo(assignment, share)) <= PROMPT_BYTES) fits = share;
    else tooLong = share;
  }
  return cutTo(assignment, fits);
}

/** Each text gets `share` bytes. The items of a list divide one share among them. */
function cutTo(assignment: Assignment, share: number): Assignment {
  const { context, documents, goal, rules, decisions, sections } = assignment;
  const cut = (text: string, among = 1): string => withoutMiddle(text, Math.floor(share / among));
  return {
    ...assignment,
    context: cut(context),
    documents: documents.slice(0, share / 100),
    goal: goal.map(({ heading, setting, text }) => ({
      heading: withoutMiddle(heading, 200),
      setting: cut(setting, 2 * goal.length),
      text: cut(text, goal.length),
    })),
    rules: rules.map((rule) => cut(rule)),
    decisions: decisions.map(({ question, answer, ...rest }) => ({
      ...rest,
      question: question && cut(question, decisions.length),
      answer: rest.by === "person" ? answer : cut(answer, decisions.length),
    })),
    sections: sections.map((section) => (section.uncut ? section : { ...section, text: cut(section.text) })),
  };
}

function withoutMiddle(text: string, most: number): string {
  if (Buffer.byteLength(text) <= most) return text;
  const bytes = Buffer.from(text);
  const tail = Math.floor(most / 4);
  return `${bytes.toString("utf8", 0, most - tail)}[… cut …]${bytes.toString("utf8", bytes.length - tail)}`;
}
