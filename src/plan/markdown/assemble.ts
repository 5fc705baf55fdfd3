import { type Draft, type Outline, type Parent, refuseTooMany } from "../outline.ts";
import { ancestry, boxesIn, type Document, type Range, type Section, sectionOf } from "./document.ts";
import { isProse, type Line, textOf, titleOf } from "./lines.ts";
import { saysDone, statusOf } from "./status.ts";
import { type Mark, ticksOf } from "./syntax.ts";

/** What a Markdown dialect's reader finds: where the tasks are. */
export interface Reading extends Pick<Outline, "dialect" | "companions" | "noun" | "doubt"> {
  spans: Span[];
  /** The form is also used for things other than tasks. */
  ambiguous?: boolean;
}

export interface Span extends Range, Pick<Draft, "title" | "manual" | "files">, Partial<Pick<Draft, "optional">> {
  form: "section" | "item";
  /** The position is used without one. */
  id: string | undefined;
  /** The list item that it sits under. */
  under?: Span | undefined;
  /** It only holds other spans, and is no task. */
  holder?: boolean;
  /** What says whether it is done, where its boxes do not. */
  marks?: Mark[];
  /** What it says, where its own lines do not read as Markdown. */
  lines?: Line[];
}

/** A phase that says more than this says it once, in the context, and not again in each of its tasks. */
const LONGEST_SETTING = 4000;
const TICKED_HEADING = /^(#.*?)[✅✓✔☑](?!\P{L}*\p{L}+\W*$)/u;
const PARALLEL = /\[P\]|\(P\)|\[parallel\]/i;
const MARKS = /^(?:\s*(?:\[(?:P|US\d[\w, +/-]*|Final)\]|\(P\)):?)+\s*/i;
const PARALLEL_GROUP = /^\W*(?:parallel (?:group|batch|tasks)|並列グループ|并行组)|\((?:in )?parallel\)/i;

/** Gives every line of the document to a task, to the setting of some tasks, or to the context. */
export function assemble(document: Document, { spans, ...reading }: Reading, name: string): Outline {
  const tasks = spans.filter((span) => !span.holder);
  refuseTooMany(tasks.length, name);
  const taken = new Uint8Array(document.lines.length);
  for (const { start, end } of spans) taken.fill(1, start, end);

  const phaseOf = (span: Span) => phaseAround(document, span);
  const settings = takePhases(document, tasks, taken);
  const holders = new Map<Span | undefined, Parent[]>();
  const above = new Set(spans.map((span) => span.under));
  for (const span of spans.filter((each) => above.has(each))) {
    const text = textOf(document.lines.slice(span.start, span.end));
    const ticks = span.holder ? ticksOf(boxesIn(document, span)) : [];
    const parent = { id: span.holder ? span.id : undefined, title: span.title, text, ticks };
    holders.set(span, [...(holders.get(span.under) ?? []), parent]);
  }

  const ids = idsOf(tasks, phaseOf);
  let begun = true;
  const drafts = tasks.map((span, index): Draft => {
    const lines = span.lines ?? document.lines.slice(span.start, span.end);
    const phase = phaseOf(span);
    const phases = settings.get(phase) ?? [];
    const prose = lines.filter(isProse);
    const marks = span.marks ?? marksIn(document, span, prose);
    const headings = ancestry(phase).filter(({ level }) => level > 1);
    const titles = [lines[0]?.text ?? "", ...headings.map(({ line }) => line.text)];
    const marked = PARALLEL.test(lines[0]?.text ?? "") || PARALLEL_GROUP.test(phase?.text ?? "");
    const { id = "", scope } = ids[index] ?? {};
    // A tick in a heading may be decoration. It is believed on a task or a phase, until the first open task.
    const said = titles.some((title, at) =>
      saysDone(begun && (!at || phase?.numbered) ? title : title.replace(TICKED_HEADING, "$1")),
    );
    const done = marks.length ? marks.every((mark) => mark.done) : said;
    begun &&= done;
    return {
      form: span.form,
      id,
      scope,
      title: span.title.replace(MARKS, "") || `Task ${id}`,
      text: textOf(lines),
      line: span.start + 1,
      prose,
      parents: span.under ? phases.concat(holders.get(span.under) ?? []) : phases,
      done,
      ticks: ticksOf(marks),
      optional: Boolean(span.optional) || marks.some((mark) => mark.dropped),
      manual: span.manual,
      parallel: marked ? `${phase?.start} ${span.under?.start}` : undefined,
      files: span.files,
    };
  });
  const rest = document.lines.filter((_, at) => !taken[at]);
  const context = textOf(rest.filter((line, at) => line.literal || line.text || rest[at - 1]?.text));
  return { ...reading, title: document.title, context, drafts, remarks: rest.filter(isProse) };
}

/** A task's boxes, else its status. A status under a sub-heading is about something else. */
function marksIn(document: Document, span: Span, prose: Line[]): Mark[] {
  const boxes = boxesIn(document, span);
  if (boxes.length) return boxes;
  const own = prose.filter((line) => sectionOf(document, line) === document.sectionAt[span.start]);
  return own.flatMap((line) => statusOf(line) ?? []);
}

/** The innermost section that holds the span. */
function phaseAround({ sectionAt }: Document, { start }: Span): Section | undefined {
  const section = sectionAt[start];
  return section?.start === start ? section.parent : section;
}

/**
 * For each section that holds tasks, it and those around it, with their own text. One that holds all of the tasks
 * is only context.
 */
function takePhases(document: Document, tasks: Span[], taken: Uint8Array): Map<Section | undefined, Parent[]> {
  const phases = new Map<Section | undefined, Parent[]>();
  const first = tasks[0]?.start ?? 0;
  const last = tasks.at(-1)?.start ?? 0;
  const innermost = new Set(tasks.map((span) => phaseAround(document, span)));
  for (const section of new Set([...innermost].flatMap(ancestry))) {
    const { line, start, end, parent, children, numbered } = section;
    const outer = phases.get(parent) ?? [];
    phases.set(section, outer);
    if (start < first && end > last && numbered?.noun !== "phase") continue;
    const ownEnd = children[0]?.start ?? end;
    const text = textOf(document.lines.slice(start, ownEnd).filter((each) => !taken[each.number - 1]));
    const short = text.length <= LONGEST_SETTING;
    if (short) taken.fill(1, start, ownEnd);
    phases.set(section, [...outer, { title: titleOf(line, section.text), text: short ? text : line.text, ticks: [] }]);
  }
  return phases;
}

/** The plan's own ids, else positions. Where the numbers start again in each phase, they become 1.1, 1.2, 2.1. */
function idsOf(tasks: Span[], phaseOf: (span: Span) => Section | undefined): Pick<Draft, "id" | "scope">[] {
  const own = new Set(tasks.map((span) => span.id));
  const starts = tasks.filter((span) => span.id === "1");
  const restarts = starts.length > 1 && new Set(starts.map(phaseOf)).size === starts.length;
  let round = 0;
  return tasks.map((span, index) => {
    if (span.id === "1") round++;
    if (span.id) return restarts ? { id: `${round}.${span.id}`, scope: `${round}.` } : { id: span.id };
    const position = String(index + 1);
    return { id: own.has(position) ? `item-${position}` : position };
  });
}
