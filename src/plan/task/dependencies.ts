// What the words of a plan say about which task needs which.
import type { Line } from "../markdown/lines.ts";
import { boxOf, headingOf, indentOf, isSubTask, NOUNS, taskStartOf } from "../markdown/syntax.ts";
import type { Dependency, Draft, Reference } from "../outline.ts";
import { type Labelled, valuesOf } from "./labels.ts";

/** Finds the tasks that a text names. `only` says that it holds nothing else. */
type Find = (text: string) => { references: Reference[]; only: boolean };

export interface Stated {
  dependencies: Dependency[];
  /** They are all that the task needs. */
  complete: boolean;
}

/** A line outside the tasks which says that some of them need others. */
export interface Remark {
  tasks: Reference[];
  needs: Dependency[];
}

const FIELD = /^(?:depends(?:[ -]on)?|blocked[ -]by|依存(?:関係|タスク|先)?|依赖(?:任务|于)?|前置任务)$/;
/** These may list packages or conditions instead. */
const VAGUE_FIELD = /^(?:dependenc(?:y|ies)|deps|requires|prerequisites?|after|前提(?:条件)?|前置条件)$/;
const NONE = /^[\s*_`(]*(?:(?:none|nothing|no dependenc\w+|n\/a)\b|なし|無し|无|[-–—]$|\[\]$)/i;
const INLINE = /(?:\b(?:depends on|blocked by)|\((?:after|requires|needs|depends:)|依存:|依赖):?\s?([^();。]+)/i;
const FOLLOWS = /\b(?:depends? on|requires?|needs?|after|blocked by|waits? (?:for|on))\b|依赖|←/i;
const PRECEDES = /\b(?:before|(?:un)?blocks?|precedes?|enables?)\b|-+>|→|=>|⇒/i;
const NEGATED = /\b(?:not|no|never|independent\w*)\b|n't/i;

const ID = String.raw`(?:[a-z]{1,5}-?)?\d+(?:\.\d+)*[a-z]?`;
const JOINER = /^(?:[\s,;/&+、。.*_`]|\b(?:and|only|both|completed?|done)\b|と|和|及び?|完了|完成)*$/i;

/** The dependencies that a task states itself: in a field, or in passing in its title. */
export function ownDependencies(draft: Draft, labels: Labelled[], find: Find): Stated {
  const { dependsOn, subtasksNeed = [] } = draft;
  if (dependsOn) return { dependencies: [...dependsOn, ...subtasksNeed], complete: true };
  const fields = labels.filter(({ label }) => FIELD.test(label) || VAGUE_FIELD.test(label));
  const ofParts = new Set(linesOfParts(draft));
  const dependencies = [...subtasksNeed];
  let complete: boolean | undefined;
  for (const field of fields) {
    const ofPart = ofParts.has(field.line);
    for (const words of valuesOf(field)) {
      const statement = readStatement(words, field.line, FIELD.test(field.label), find);
      dependencies.push(...statement.dependencies.map((each) => ({ ...each, ofPart })));
      // What a part needs may not be all that its task needs.
      if (!ofPart || !statement.complete) complete = (complete ?? true) && statement.complete;
    }
  }
  const heading = draft.prose[0];
  const inline = heading && INLINE.exec(heading.text)?.[1];
  if (inline) {
    // Within a phase, a remark names the task's nearest needs, and takes the earlier phases for granted.
    const remark = readStatement(inline, heading.number, false, find);
    dependencies.push(...remark.dependencies);
    complete = remark.complete && (complete ?? !draft.parents.length);
  }
  return { dependencies, complete: complete ?? false };
}

/** What lines such as "T002 blocks T005-T008" and "1 → 2 → 3" say. It adds to the order, and never loosens it. */
export function remarkedDependencies(remarks: Line[], find: Find): Remark[] {
  return remarks.flatMap(({ text, number: line }) => {
    const words = text.replace(/^\s*(?:[-*+]|\d+\.)\s/, "").trim();
    return words.split(/;|\.\s|。/).flatMap((sentence) => {
      const forwards = PRECEDES.test(sentence);
      if (NEGATED.test(sentence) || forwards === FOLLOWS.test(sentence)) return [];
      const parts = sentence.split(forwards ? PRECEDES : FOLLOWS).map(find);
      if (!forwards) parts.reverse();
      return parts.slice(1).map((later, index) => {
        const earlier = parts[index];
        const loose = !later.only || !earlier?.only || !/[a-z\p{Lo}]/iu.test(sentence);
        return {
          tasks: later.references,
          needs: (earlier?.references ?? []).map((each) => ({ ...each, line, words, loose })),
        };
      });
    });
  });
}

function readStatement(words: string, line: number, strict: boolean, find: Find): Stated {
  const core = words.replace(/\([^()]*\)/g, "").replace(/(?:\s[—–-]\s(?!\W*(?:task )?\w?\d)|:\s).*/i, "");
  const { references, only } = find(core);
  const none = NONE.test(words);
  const firm = only || (strict && !none) ? references.filter(({ on }) => only || /^\d/.test(on)) : [];
  const dependencies = firm.map(({ on, through }): Dependency => ({ on, through, line, words }));
  if (!(only && core === words) && !(none && /parallel|independent/i.test(words))) {
    for (const { on, through } of find(words).references) dependencies.push({ on, through, line, words, loose: true });
  }
  return { dependencies, complete: only || (none && strict) || (none && words.length < 12) };
}

/**
 * Makes a function that finds the tasks that a text names. A bare number counts only where it cannot be anything
 * else: after the word for a task, in a list that began with one, or in a text with no other words.
 */
export function mentionFinder(noun: string | undefined): Find {
  const words = noun === "step" || noun === "phase" ? `${NOUNS.task}|${NOUNS[noun]}` : NOUNS.task;
  const name = String.raw`(?:(?:${words})s?\s?#?|(?<!\b(?:pr|issue|request) ?)#)`;
  const range = String.raw`\s?(?:[-–—~〜]|\.{2,3}|to|through|から|至|到)\s?`;
  const pattern = new RegExp(String.raw`(?<![\w.-])(${name})?(${ID})(?:${range}${name}?(${ID}))?(?!\w)`, "gi");
  return (text) => {
    const matches = [...text.matchAll(pattern)];
    const only = matches.length > 0 && JOINER.test(text.replace(pattern, ""));
    const references: Reference[] = [];
    let listEnd: number | undefined;
    for (const { 0: whole, 1: named, 2: on = "", 3: through, index } of matches) {
      const listed = listEnd !== undefined && JOINER.test(text.slice(listEnd, index));
      const counts = only || named || listed || /^[a-z]/i.test(on);
      if (counts) references.push({ on, through });
      listEnd = counts ? index + whole.length : undefined;
    }
    return { references, only };
  };
}

/** The ids of a section's steps and sub-tasks, such as `1.2`. A plain number is none, since every task has a step 1. */
export function partIds({ id, scope = "", form, prose }: Draft): string[] {
  return (form === "section" ? prose.slice(1) : []).flatMap((line) => {
    const part = taskStartOf(line)?.id ?? "";
    return isSubTask(part, id.slice(scope.length)) || (boxOf(line) && /\D/.test(part)) ? [part] : [];
  });
}

/** The numbers of the lines that are indented under a checkbox or follow a sub-task's heading. */
function linesOfParts({ id, scope = "", form, prose }: Draft): number[] {
  const numbers: number[] = [];
  let box: Line | undefined;
  let headed = false;
  for (const line of form === "section" ? prose.slice(1) : []) {
    if (headingOf(line)) headed ||= isSubTask(taskStartOf(line)?.id ?? "", id.slice(scope.length));
    const under = box !== undefined && indentOf(line) > indentOf(box);
    if (!under) box = boxOf(line)?.line;
    if (under || headed) numbers.push(line.number);
  }
  return numbers;
}
