// The layout of the progress bar and the tasks.
import { Box, type BoxProps, renderToString, Text, type TextProps } from "ink";
import { createElement as h, type ReactNode } from "react";
import stringWidth from "string-width";
import type { TaskStatus } from "../../index.ts";
import type { Board, Row } from "../../report/board.ts";

/** The lines that a board takes besides its rows. */
export const HEADER_LINES = 3;
const WIDEST = 120;
/** Below this width, a row has no time, cost or aside. */
const NARROW = 60;
const STAGE_WIDTH = 15;
const DIM = { dimColor: true };

const LOOKS: Record<TaskStatus, { mark: string; style: TextProps }> = {
  pending: { mark: "·", style: DIM },
  building: { mark: "▸", style: { color: "cyan" } },
  checking: { mark: "▸", style: { color: "cyan" } },
  reviewing: { mark: "▸", style: { color: "magenta" } },
  landing: { mark: "▸", style: { color: "green" } },
  landed: { mark: "✓", style: { color: "green" } },
  waiting: { mark: "?", style: { color: "yellow", bold: true } },
  blocked: { mark: "✗", style: { color: "red", bold: true } },
  skipped: { mark: "-", style: DIM },
};

export function drawBoard({ title, spent, progress, standing, rows, hidden }: Board, columns: number): string[] {
  const width = Math.min(columns, WIDEST);
  const idWidth = Math.max(0, ...rows.map(({ id }) => stringWidth(id)));
  const costWidth = Math.max(0, ...rows.map(({ cost }) => (cost ? cost.length + 2 : 0)));
  const lines = [
    line({ gap: 2 }, rest(title, { bold: true }), fixed(spent)),
    line({ gap: 2, marginBottom: 1 }, bar(progress, Math.floor(width / 4)), rest(standing)),
    ...rows.flatMap((row) => task(row, { idWidth, costWidth, wide: width >= NARROW })),
    hidden && line({ marginLeft: 2 }, rest(hidden, DIM)),
  ];
  return linesOf(h(Box, { flexDirection: "column" }, ...lines), width);
}

/** Wraps text, or with `wrap: "truncate"` cuts it to one line. */
export function drawText(text: string, columns: number, style: TextProps = {}): string[] {
  return linesOf(h(Text, style, text), Math.min(columns, WIDEST));
}

function linesOf(node: ReactNode, columns: number): string[] {
  return renderToString(node, { columns }).split("\n");
}

function task(
  { id, status, stage, title, aside, doing, time, cost }: Row,
  { idWidth, costWidth, wide }: { idWidth: number; costWidth: number; wide: boolean },
): ReactNode[] {
  const { mark, style } = LOOKS[status];
  return [
    line(
      { gap: 1 },
      fixed(mark, style),
      fixed(id, {}, idWidth + 1),
      fixed(stage, style, STAGE_WIDTH),
      rest(title, { dimColor: style.dimColor }),
      wide && aside !== "" && fixed(` ${aside}`, DIM),
      wide && time !== "" && fixed(`${time.padStart(7)}${cost.padStart(costWidth)}`),
    ),
    doing && line({ marginLeft: idWidth + 4 }, rest(`└ ${doing}`, DIM)),
  ];
}

function bar({ landed, busy, held, total }: Board["progress"], width: number): ReactNode {
  const cells = (count: number): number => Math.ceil((width * count) / Math.max(total, 1));
  const [first, second, third] = [cells(landed), cells(landed + busy), cells(landed + busy + held)];
  return line(
    { flexShrink: 0 },
    fixed("━".repeat(first), { color: "green" }),
    fixed("╍".repeat(second - first), { color: "cyan" }),
    fixed("╍".repeat(third - second), { color: "yellow" }),
    fixed("─".repeat(width - third), DIM),
  );
}

function line(layout: BoxProps, ...cells: ReactNode[]): ReactNode {
  return h(Box, layout, ...cells);
}

function fixed(text: string, style: TextProps = {}, width?: number): ReactNode {
  return h(Box, { flexShrink: 0, width }, h(Text, { ...style, wrap: "truncate" }, text));
}

/** Takes the width that is left, and cuts its text to it. A cut through a wide character runs one column over. */
function rest(text: string, style: TextProps = {}): ReactNode {
  return h(
    Box,
    { flexGrow: 1, flexBasis: 0, minHeight: 1, paddingRight: 1 },
    h(Text, { ...style, wrap: "truncate" }, text),
  );
}
