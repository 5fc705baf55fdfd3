import type { Reading, Span } from "../markdown/assemble.ts";
import { type Document, is, sectionOf } from "../markdown/document.ts";
import { isProse, type Line, splitLines } from "../markdown/lines.ts";
import { stateOf, statusMark } from "../markdown/status.ts";
import type { Mark } from "../markdown/syntax.ts";

/** As written, without the spaces around it, and its offset in the plan. */
type Cell = Pick<Line, "text" | "start">;

interface Table {
  /** In lower case. */
  headers: string[];
  rows: { line: Line; cells: Cell[] }[];
}

const DIVIDER = /^(?=.*\|)(?=.*-)[\s|:-]+$/;
const ID = /^(?:✅\s?)?[*`]*((?:[a-z]{1,8}[-_]?){0,2}\d[\w.-]{0,12}?)\.?[*`]*$/iu;
const ID_COLUMN = /^(?:(?:task )?(?:id|#|no\.?)|task|ticket|step|番号|编号)$/;
const TASK_COLUMN = /^(?:task(?: name| title| description)?|work item|タスク名?|任务(?:名称)?)$/;
const TITLE_COLUMN = /^(?:title|name|description|summary|action|what|内容|描述)$/;
const STATUS_COLUMN = /^(?:status|state|done\??|completed?|[✓✅]|状態|ステータス|状态)$/u;

/** Tables with a task in each row. */
export function readTables(document: Document): Reading {
  const spans = taskRows(document);
  const unread = spans.find((span) => !span.marks?.length);
  const doubt = unread && { line: unread.start + 1, reason: "this task's status says neither done nor open" };
  return { dialect: "table", spans, doubt };
}

/** The rows of tables that say that they hold tasks: by a "Task" column, by ids such as `T001`, or by their heading. */
export function taskRows(document: Document): Span[] {
  return tablesIn(document).flatMap(({ headers, rows }) => {
    const column = (name: RegExp, not = -1) => headers.findIndex((header, at) => name.test(header) && at !== not);
    const idOf = (cells: Cell[], at: number) => ID.exec(cells[at]?.text ?? "")?.[1];
    const [first] = rows;
    const id = headers.findIndex((header, at) => ID_COLUMN.test(header) && first && idOf(first.cells, at));
    const title = [column(TASK_COLUMN, id), column(TITLE_COLUMN)].find((at) => at >= 0);
    const status = column(STATUS_COLUMN);
    if (!first || title === undefined || (id < 0 && status < 0)) return [];
    const section = sectionOf(document, first.line);
    const vouched = column(TASK_COLUMN) >= 0 || /^t(?:ask)?-?\d/i.test(idOf(first.cells, id) ?? "");
    if (is(section, "background") || !(vouched || is(section, "tasks", "later"))) return [];

    const doneWord = rows
      .map(({ cells }) => cells[status]?.text ?? "")
      .find((text) => /^[^\d(,]{1,12}$/.test(text) && stateOf(text) === "done");
    const filled = rows.filter(({ cells }) => cells[title]?.text);
    return filled.map(({ line, cells }): Span => {
      const name = cells[title]?.text.replaceAll("**", "") ?? "";
      const marked = cells[status < 0 ? id : status];
      // As `Header: value` lines, a row's cells are fields like any other task's.
      const fields = cells.flatMap(({ text }, at) =>
        text && ![id, title, status].includes(at) ? `${headers[at] ?? "note"}: ${text}` : [],
      );
      return {
        form: "item",
        start: line.number - 1,
        end: line.number,
        id: idOf(cells, id),
        title: name,
        lines: splitLines([name, ...fields].join("\n")).map((each) => ({ ...each, number: line.number })),
        marks: marked ? markOf(marked, status < 0, doneWord) : [],
      };
    });
  });
}

/** A status is ticked as the table's finished rows are. Without one, a row is ticked by a ✅ before its id. */
function markOf({ text, start }: Cell, isId: boolean, doneWord = /\p{L}/u.test(text) ? "Done" : "✅"): Mark[] {
  const tick = { start, end: start, text: "✅ " };
  const mark = isId ? { done: text.startsWith("✅"), tick } : statusMark(text, start, doneWord.replace(/[*`]/g, ""));
  return mark ? [mark] : [];
}

function tablesIn({ lines }: Document): Table[] {
  const tables: Table[] = [];
  let table: Table | undefined;
  for (const [at, line] of lines.entries()) {
    const isRow = isProse(line) && line.text.includes("|");
    if (isRow && DIVIDER.test(line.text)) continue;
    if (isRow && DIVIDER.test(lines[at + 1]?.text ?? "") && !table) {
      table = { headers: cellsOf(line).map(({ text }) => text.replace(/[*`]/g, "").toLowerCase()), rows: [] };
      tables.push(table);
    } else if (isRow) table?.rows.push({ line, cells: cellsOf(line) });
    else table = undefined;
  }
  return tables;
}

function cellsOf({ raw, start }: Line): Cell[] {
  let next = start;
  const cells = raw.split(/(?<!\\)\|/).map((written) => {
    const text = written.trim();
    const cell = { text, start: next + (text ? written.indexOf(text) : Math.min(written.length, 1)) };
    next += written.length + 1;
    return cell;
  });
  return cells.slice(cells[0]?.text ? 0 : 1, cells.at(-1)?.text ? undefined : -1);
}
