// The layout of the progress bar, the tasks, a question, and the line in which it is answered.
import { type ChalkInstance, chalkStderr as chalk } from "chalk";
import truncate from "cli-truncate";
import stringWidth from "string-width";
import wrap from "wrap-ansi";
import type { TaskStatus } from "../../index.ts";
import { inert } from "../../text.ts";
import type { Ask } from "../../views/attention.ts";
import type { Board, Row } from "../../views/board.ts";
import type { Keyboard } from "./keyboard.ts";

/** The lines that a board takes besides its rows. */
export const HEADER_LINES = 3;
const WIDEST = 120;
/** Below this width, a row has no time, cost or aside. */
const NARROW = 60;
const STAGE_WIDTH = 15;
const PROMPT = "> ";

const LOOKS: Record<TaskStatus, { mark: string; paint: ChalkInstance }> = {
  pending: { mark: "·", paint: chalk.dim },
  building: { mark: "▸", paint: chalk.cyan },
  checking: { mark: "▸", paint: chalk.cyan },
  reviewing: { mark: "▸", paint: chalk.magenta },
  landing: { mark: "▸", paint: chalk.green },
  landed: { mark: "✓", paint: chalk.green },
  waiting: { mark: "?", paint: chalk.bold.yellow },
  blocked: { mark: "✗", paint: chalk.bold.red },
  skipped: { mark: "-", paint: chalk.dim },
};

export function drawBoard({ title, spent, progress, standing, rows, hidden }: Board, columns: number): string[] {
  const width = Math.min(columns, WIDEST);
  const idWidth = Math.max(0, ...rows.map(({ id }) => stringWidth(id)));
  const costWidth = Math.max(0, ...rows.map(({ cost }) => (cost ? cost.length + 2 : 0)));
  return [
    line(width, "", chalk.bold(title), `  ${spent}`),
    line(width, `${bar(progress, Math.floor(width / 4))}  `, standing),
    "",
    ...rows.flatMap((row) => task(row, { width, idWidth, costWidth })),
    ...(hidden ? [line(width, "  ", chalk.dim(hidden))] : []),
  ];
}

export function drawHint(text: string, columns: number): string {
  return truncate(chalk.dim(text), Math.min(columns, WIDEST));
}

/** `cut` says that the text did not fit in `room` lines, so the caller has to show it above. */
export function drawAsk(ask: Ask, columns: number, room: number): { lines: string[]; cut: boolean } {
  const width = Math.min(columns, WIDEST);
  const fitting = Math.max(1, room - 1);
  // More than this cannot fit, and wrapping takes time.
  const text = wrapped(ask.text.slice(0, fitting * columns * 2).replaceAll("\t", "  "), width);
  const cut = text.length > fitting;
  const body = cut
    ? [...text.slice(0, fitting - 1), ...wrapped(chalk.dim("… The whole question is above."), width)]
    : text;
  return { lines: [truncate(chalk.bold.yellow(ask.heading), width), ...body], cut };
}

/** One line that scrolls sideways to keep the cursor in view. */
export function drawInput({ before, after }: Keyboard["typed"], columns: number): { line: string; cursor: number } {
  const room = columns - PROMPT.length;
  const head = take(graphemes(before).reverse(), room - 1)
    .reverse()
    .join("");
  const tail = take(graphemes(after), room - stringWidth(head)).join("");
  return { line: `${PROMPT}${head}${tail}`, cursor: PROMPT.length + stringWidth(head) };
}

function task(
  { id, status, stage, title, aside, doing, time, cost }: Row,
  { width, idWidth, costWidth }: { width: number; idWidth: number; costWidth: number },
): string[] {
  const { mark, paint } = LOOKS[status];
  const left = `${paint(mark)} ${padded(id, idWidth + 1)} ${padded(truncate(paint(stage), STAGE_WIDTH), STAGE_WIDTH)} `;
  const right = [aside && `  ${chalk.dim(aside)}`, time && ` ${time.padStart(7)}${cost.padStart(costWidth)}`].join("");
  return [
    line(width, left, paint === chalk.dim ? paint(title) : title, width >= NARROW ? right : ""),
    ...(doing ? [line(width, " ".repeat(idWidth + 4), chalk.dim(`└ ${doing}`))] : []),
  ];
}

function bar({ landed, busy, held, total }: Board["progress"], width: number): string {
  const cells = (count: number): number => Math.ceil((width * count) / Math.max(total, 1));
  const [first, second, third] = [cells(landed), cells(landed + busy), cells(landed + busy + held)];
  return [
    chalk.green("━".repeat(first)),
    chalk.cyan("╍".repeat(second - first)),
    chalk.yellow("╍".repeat(third - second)),
    chalk.dim("─".repeat(width - third)),
  ].join("");
}

/**
 * `middle` gets the width that is left. It is cut one column short, since a cut through a wide character runs one over.
 */
function line(width: number, left: string, middle: string, right = ""): string {
  const room = width - stringWidth(left + right);
  return truncate(`${left}${padded(truncate(middle, room - 1), room)}${right}`.trimEnd(), width);
}

function padded(text: string, width: number): string {
  return text + " ".repeat(Math.max(0, width - stringWidth(text)));
}

function wrapped(text: string, width: number): string[] {
  return wrap(text, width, { trim: false, hard: true })
    .split("\n")
    .map((each) => each.trimEnd());
}

function graphemes(text: string): string[] {
  const shown = inert(text).replaceAll("\n", "↵").replaceAll("\t", " ");
  return Array.from(new Intl.Segmenter().segment(shown), ({ segment }) => segment);
}

function take(characters: string[], width: number): string[] {
  let used = 0;
  const over = characters.findIndex((character) => {
    used += stringWidth(character);
    return used > width;
  });
  return over < 0 ? characters : characters.slice(0, over);
}
