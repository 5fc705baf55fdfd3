import { stripVTControlCharacters } from "node:util";
import stringWidth from "string-width";
import { inert, oneLine } from "../../text.ts";

const CSI = "\x1b[";

/** A frame at the foot of the terminal, redrawn in place below lines that stay, also after the window is resized. */
export class Screen {
  #lines: string[] = [];
  #cursor = 0;

  constructor(readonly stream: NodeJS.WriteStream) {}

  /** One column is left free, since terminals differ on where a full line leaves the cursor. */
  get size(): { columns: number; rows: number } {
    return { columns: (this.stream.columns || 80) - 1, rows: this.stream.rows || 24 };
  }

  /** Writes `above` for good, then the frame, with the cursor in that column of its last line. */
  draw(frame: string[], cursor = 0, above: string[] = []): void {
    const lines = this.stream.hasColors() ? frame : frame.map((line) => stripVTControlCharacters(line));
    if (above.length === 0 && cursor === this.#cursor && lines.join("\n") === this.#lines.join("\n")) return;
    const width = this.size.columns + 1;
    // A window that has narrowed has wrapped the last frame's lines.
    const up = this.#lines
      .slice(0, -1)
      .reduce((sum, line) => sum + Math.max(1, Math.ceil(stringWidth(line) / width)), Math.floor(this.#cursor / width));
    const text = [...above.map(inert), ...lines].join("\n");
    // Erasing down from the top left corner makes some terminals copy the screen into the scrollback.
    const erase = `\r${up > 0 ? `${CSI}${up}A` : ""}${CSI}K${CSI}C${CSI}J\r`;
    this.stream.write(`${CSI}?2026h${erase}${text}${CSI}${cursor + 1}G${CSI}?2026l`);
    this.#lines = lines;
    this.#cursor = cursor;
  }

  /** For when something else has written below the frame. */
  forget(): void {
    this.#lines = [];
    this.#cursor = 0;
  }

  /** A desktop notification where the terminal has them (OSC 9), and its bell everywhere. */
  notify(message: string): void {
    this.stream.write(`\x1b]9;deputant: ${oneLine(message, 200)}\x07\x07`);
  }
}
