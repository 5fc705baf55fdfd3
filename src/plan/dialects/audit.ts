// A reading must account for the whole document. Work that it did not take, and progress that its tasks do not show,
// are named by their lines. Where the document outweighs or contradicts the reading, the plan is refused.
import type { Reading, Span } from "../markdown/assemble.ts";
import { ancestry, boxesIn, type Document, fillDocument, is, type Section } from "../markdown/document.ts";
import { excerptOf, isProse, type Line } from "../markdown/lines.ts";
import { signOf } from "../markdown/status.ts";
import { entryOf, numberedOf, taskStartOf } from "../markdown/syntax.ts";
import type { Draft, Outline } from "../outline.ts";
import { stepLists } from "./plan-mode.ts";
import { taskRows } from "./tables.ts";

const AGENT_FOLDER = /(?:^|\/)\.[\w-]+\/(?:commands|skills|prompts|workflows|rules)\//;
const NO_PLAN =
  /(?:^|: )\W?\$ARGUMENTS\W*$|^#+ constitution check|^# .*(?:(?:validation|quality|review|acceptance|QA) checklist|验收清单)/i;

/** What a line can speak of: a task, the tasks under an item or a heading, or (undefined) the whole plan. */
type Scope = Span | Section | undefined;
type Findings = Pick<Outline, "doubt"> & { lines: Line[] };

/** A document, and what a reader made of it. */
interface Survey extends Document, Reading {
  spanAt: (Span | undefined)[];
  tasksOf: Map<Scope, Draft[]>;
  /** The scopes by name, such as "task 3" or "phase 2". */
  named: Map<string | undefined, Scope>;
  /** No tool writes the dialect, so work and progress may be kept anywhere. */
  freeForm: boolean;
}

export function audit(document: Document, reading: Reading, outline: Outline, name: string): Outline {
  const spanAt: Survey["spanAt"] = document.lines.map(() => undefined);
  for (const span of reading.spans) spanAt.fill(span, span.start, span.end);
  const tasksOf: Survey["tasksOf"] = new Map();
  const named: Survey["named"] = new Map();
  for (const draft of outline.drafts) {
    const scopes: Scope[] = [undefined, ...ancestry(document.sectionAt[draft.line - 1])];
    for (let span = spanAt[draft.line - 1]; span; span = span.under) scopes.push(span);
    for (const scope of scopes) if (!tasksOf.get(scope)?.push(draft)) tasksOf.set(scope, [draft]);
    if (draft.form === "section") named.set(`task ${draft.id}`, spanAt[draft.line - 1]);
  }
  for (const scope of tasksOf.keys()) if (scope) named.set(nameOf(document.lines[scope.start]), scope);
  named.delete(undefined);
  const freeForm = ["plan-mode", "checklist", "table"].includes(reading.dialect);
  const survey = { ...document, ...reading, spanAt, tasksOf, named, freeForm };
  const [work, progress] = [workNotTaken(survey), progressNotShown(survey)];
  const kind = freeForm || reading.ambiguous ? otherKind(document, name) : undefined;
  const doubt = kind ?? reading.doubt ?? work.doubt ?? progress.doubt;
  const notices = { passedOver: work.lines.map(excerptOf), mayBeDone: progress.lines.map(excerptOf) };
  return { ...outline, doubt, notices };
}

/** Other documents have steps or boxes too: an agent's command or skill, a review's checklist, and spec-kit's design. */
function otherKind({ lines, frontMatter }: Document, name: string): Outline["doubt"] {
  const key = (name: RegExp) => frontMatter.flat().find(({ text }) => name.test(text));
  const described = key(/^(?:title|status):/i) ? undefined : key(/^(?:description|allowed-tools|globs):/i);
  const sign = AGENT_FOLDER.test(name) ? lines[0] : (described ?? lines.find(({ text }) => NO_PLAN.test(text)));
  return sign && { line: sign.number, reason: "this reads as a procedure or a design, not as a list of work" };
}

/** What looks like work, but is neither a task nor part of one, nor a second mention of one. */
function workNotTaken(survey: Survey): Findings {
  const { lines, boxAt, sections, sectionAt, spans, spanAt, tasksOf, named, freeForm, ambiguous } = survey;
  const [first, last] = [spans[0]?.start ?? 0, spans.at(-1)?.start ?? 0];
  const lists = [taskRows(survey), ...stepLists(survey).map((list) => list.spans)];
  const listed = new Set(lists.flat().map(({ start }) => start));
  const holdsTask = (section: Section) => tasksOf.has(section) || spanAt[section.start] !== undefined;
  const explains = (section: Section) => is(section, "background", "description") && !is(section, "tasks", "later");
  const unexplained = sections.filter((each) => tasksOf.has(each.parent) && !holdsTask(each) && !explains(each));
  const outweighed = !fillDocument(survey, spans, [...spans, ...unexplained]);
  const isMostlyItems = survey.dialect === "checklist" && (!outweighed || survey.workBoxes.every(({ done }) => done));
  const besideTasks = new Set(spans.map(({ start, form }) => form === "section" && sectionAt[start]?.parent));
  const prefix = /^\D*/.exec(spans[0]?.id ?? "")?.[0];
  const isEntry = (line: Line) => isProse(line) && (entryOf(line) !== undefined || line.text[0] === "|");

  const isLostHeading = (section: Section): boolean => {
    const { numbered, parent, start, end, line } = section;
    const mentioned = named.get(nameOf(line));
    if ((section.level === 1 && start < first) || holdsTask(section)) return false;
    if (mentioned && (explains(section) || sectionAt[mentioned.start]?.start !== mentioned.start)) return false;
    if (listed.has(start) || (numbered && (numbered.noun !== "number" || besideTasks.has(parent)))) return true;
    // Its open boxes are named themselves.
    if (boxesIn(survey, section).some(({ done }) => !done)) return false;
    // A tool's plan ends with the chapters of its template. Those before the tasks introduce them, except in a checklist.
    const mayGoOn = freeForm || start < last || (outweighed && survey.dialect === "task-sections");
    const isSuspect = (start > first || isMostlyItems) && mayGoOn && tasksOf.has(parent) && !explains(section);
    if (is(section, "later")) return !signOf(line, false);
    return isSuspect && ((outweighed && ambiguous) || lines.slice(start, end).some(isEntry));
  };
  const isLostItem = (line: Line, at: number): boolean => {
    const [box, span, item] = [boxAt[at], spanAt[at], numberedOf(entryOf(line) ?? "")];
    if (box?.done || (item?.noun !== "number" && named.has(nameOf(line)))) return false;
    if (box || listed.has(at)) return !span && box?.text !== "";
    // An item with no box is part of the open task above it, unless it has a task's id.
    const hasTaskId = item?.noun === "task" || (item?.noun === "code" && prefix && item.id.startsWith(prefix));
    const isAmongBoxes = span ? boxAt[span.start]?.done : boxAt[at + 1]?.indent === 0;
    return Boolean(hasTaskId || (freeForm && isAmongBoxes && isEntry(line)));
  };
  const lost = lines.filter((line, at) => {
    if (!isProse(line) || spanAt[at]?.start === at || spanAt[at]?.form === "section") return false;
    return sectionAt[at]?.line === line ? isLostHeading(sectionAt[at]) : isLostItem(line, at);
  });

  // Items are no better evidence than another list of items. Nor are a few steps than the chapters that outweigh them.
  const untaken = lists.filter((list) => !list.some(({ start, end }) => spanAt.slice(start, end).some(Boolean)));
  const vouches = (each: Section) => is(each, "tasks") || (is(each, "changes") && spans[0]?.form === "section");
  const unvouched = ambiguous && outweighed && !ancestry(sectionAt[first]).some(vouches);
  const [rival] = [
    ...(freeForm && spans[0]?.form === "item" ? untaken.flat() : []),
    ...(unvouched ? unexplained.toSorted((a, b) => b.end - b.start - (a.end - a.start)) : []),
  ];
  const reason = "the work could be here, or in another part of the plan";
  return { lines: lost, doubt: rival && { line: rival.start + 1, reason } };
}

/**
 * The signs of finished work that speak of open tasks. A task with no box or status looks open for ever, so there every
 * sign counts, and so does a later task that is done. Ticking never makes a doubt, so that a run can always resume.
 */
function progressNotShown(survey: Survey): Findings {
  const { lines, frontMatter, sectionAt, boxAt, spanAt, tasksOf, named, freeForm } = survey;
  const tasks = tasksOf.get(undefined) ?? [];
  const isOpen = ({ done, optional }: Draft) => !done && !optional;
  const isUnmarked = (task: Draft) => isOpen(task) && !task.ticks.length;
  const hasTick = ({ done, line }: Draft) => done || boxesIn(survey, spanAt[line - 1]).some((box) => box.done);
  const begun = new Set(tasks.filter(hasTick));
  const where = (test: (task: Draft) => boolean) =>
    new Set([...tasksOf].filter(([, each]) => each.some(test)).map(([scope]) => scope));
  const [open, unmarked, ticked] = [where(isOpen), where(isUnmarked), where((task) => begun.has(task))];
  const lastBegun = [...begun].at(-1)?.line ?? 0;

  let doubt: Findings["doubt"];
  const signs = [...frontMatter.flat(), ...lines.filter(isProse)].filter((line) => {
    const at = line.number - 1;
    const [span, section, box] = [spanAt[at], sectionAt[at], boxAt[at]];
    const scope = span ?? named.get(nameOf(line)) ?? (tasksOf.has(section) ? section : undefined);
    const isOwnMark = span && box && (box.done || span.start !== at);
    const sign = open.has(scope) && !isOwnMark && signOf(line, is(section, "criteria"));
    if (!sign) return span?.start === at && unmarked.has(span) && line.number < lastBegun;
    // Under a heading of its own, a claim may be about something else.
    const direct = span ? section === sectionAt[span.start] : scope !== undefined || (section?.level ?? 1) === 1;
    const claims = sign === "claim" && direct;
    const binds = unmarked.has(scope) && (freeForm || (!span && named.has(nameOf(line))));
    if (binds ? claims || sign === "record" : claims && !ticked.has(scope)) {
      doubt ??= { line: line.number, reason: "this line says that work is done, but its tasks are not ticked" };
    }
    if (unmarked.has(scope) || claims || (sign === "remark" && direct && !scope)) return true;
    // An open box outweighs a stray tick, and any loose words once ticking has begun.
    return !ticked.has(scope) && (sign === "claim" || sign === "remark" || (!span && named.has(nameOf(line))));
  });
  return { lines: signs, doubt };
}

/** Such as "task 3" or "phase 2". */
function nameOf(line: Line | undefined): string | undefined {
  const numbered = line && (taskStartOf(line) ?? numberedOf((entryOf(line) ?? line.text).replace(/^\([^()]*\)/, "")));
  return numbered && `${numbered.noun} ${numbered.id}`;
}
