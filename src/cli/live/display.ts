import { messageOf } from "../../errors.ts";
import type { Request, Run, RunEvent, RunView } from "../../index.ts";
import { type Ask, asksOf, attentionWatcher, replyTo } from "../../views/attention.ts";
import { boardOf } from "../../views/board.ts";
import { type Action, currentAction } from "../../views/standing.ts";
import { drawAsk, drawBoard, drawHint, drawInput, HEADER_LINES } from "./frame.ts";
import { Keyboard } from "./keyboard.ts";
import { Screen } from "./screen.ts";

export interface Controls {
  decide(request: Request): void;
  leave(): void;
  /** What the keys do now, apart from answering. */
  hint(view: RunView): string;
  /** The lines that stay in the scrollback for an event. It is given every event, in order. */
  keep(event: RunEvent): string[];
}

const DRAW_EVERY_MS = 250;
const READ_ACTIONS_EVERY_MS = 1000;
const HOW_TO = {
  answer: "Enter answers",
  approval: "Type y to approve, or skip",
  point: "Type an answer, or only Enter to go on",
};

/** Keeps a run on the screen, and takes what the person types, until it is closed. */
export class Display {
  readonly #screen = new Screen(process.stderr);
  readonly #attention = attentionWatcher();
  readonly #actions = new Map<number, Action | undefined>();
  readonly #timers: NodeJS.Timeout[];
  readonly keyboard: Keyboard;
  /** Lines to print above the frame at the next draw. */
  #above: string[] = [];
  #eventsSeen = 0;
  #soon?: NodeJS.Immediate;
  /** What the typed line will be taken as a reply to. */
  #ask?: Ask & { printed?: boolean };

  constructor(
    readonly run: Run,
    readonly controls: Controls,
  ) {
    this.keyboard = new Keyboard({
      change: () => this.#drawSoon(),
      submit: (text) => this.#submit(text),
      tab: () => this.#nextAsk(),
      leave: controls.leave,
      wake: () => this.#screen.forget(),
    });
    this.#timers = [
      setInterval(this.#draw, DRAW_EVERY_MS),
      setInterval(() => this.#actions.clear(), READ_ACTIONS_EVERY_MS),
    ];
    process.stderr.on("resize", this.#draw);
  }

  /** With `keepBoard`, the last state of the tasks stays in the scrollback. */
  close(keepBoard: boolean): void {
    for (const timer of this.#timers) clearInterval(timer);
    clearImmediate(this.#soon);
    process.stderr.off("resize", this.#draw);
    this.keyboard.close();
    const view = this.#readRun();
    this.#screen.draw([...(keepBoard ? [...this.#board(view, 2), ""] : []), ""], 0, this.#above);
    // No notification where a question is still open: the person has just chosen to leave it, so they are here.
    const ending = attentionWatcher()(view).find(({ event }) => event === "ended");
    if (ending && asksOf(view).length === 0) this.#screen.notify(ending.message);
  }

  /** Draws once for all the keys that arrive together, as in a paste. */
  #drawSoon(): void {
    clearImmediate(this.#soon);
    this.#soon = setImmediate(this.#draw);
  }

  #draw = (): void => {
    const view = this.#readRun();
    const asks = asksOf(view);
    const ask = this.#focus(asks);
    const { columns, rows } = this.#screen.size;
    const hints = [ask && HOW_TO[ask.kind], asks.length > 1 && `Tab: next of ${asks.length}`, this.controls.hint(view)];
    const hint = drawHint(hints.filter(Boolean).join(" · "), columns);
    const question = ask && drawAsk(ask, columns, Math.floor(rows / 2) - 1);
    const input = ask && drawInput(this.keyboard.typed, columns);
    if (question?.cut && !ask?.printed) {
      this.#above.push(`${ask?.heading}\n${ask?.text}`);
      this.#ask = ask && { ...ask, printed: true };
    }
    const foot = ["", ...(question?.lines ?? []), hint, input?.line ?? ""];
    const frame = [...this.#board(view, foot.length), ...foot].slice(-rows);
    this.#screen.draw(frame, input?.cursor, this.#above.splice(0));
  };

  /** Reads the run, and passes on what is new in it. */
  #readRun(): RunView {
    const view = this.run.view();
    const events = this.run.history();
    this.#above.push(...events.slice(this.#eventsSeen).flatMap(this.controls.keep));
    this.#eventsSeen = events.length;
    const moment = this.#attention(view).find(({ event }) => event === "needs-person");
    if (moment) this.#screen.notify(moment.message);
    return view;
  }

  #board(view: RunView, reserved: number): string[] {
    const { columns, rows } = this.#screen.size;
    const actionOf = (turn: number): Action | undefined => {
      if (!this.#actions.has(turn)) {
        this.#actions.set(turn, currentAction(this.run.turn(turn, { tail: true }).transcript));
      }
      return this.#actions.get(turn);
    };
    const board = boardOf(view, actionOf, rows - 1 - HEADER_LINES - reserved);
    return ["", ...drawBoard(board, columns)];
  }

  /**
   * The question to show. It stays the same while that is open. When it changes, what was typed is cleared, so that it
   * cannot be sent as the answer to another.
   */
  #focus(asks: Ask[]): (Ask & { printed?: boolean }) | undefined {
    if (asks.some(({ task, text }) => task === this.#ask?.task && text === this.#ask.text)) return this.#ask;
    this.keyboard.clear();
    this.#ask = asks[0];
    return this.#ask;
  }

  #nextAsk(): void {
    const asks = asksOf(this.run.view());
    // Going on would throw away what has been typed.
    if (asks.length < 2 || Object.values(this.keyboard.typed).some(Boolean)) return;
    this.#ask = asks[(asks.findIndex(({ task }) => task === this.#ask?.task) + 1) % asks.length];
  }

  #submit(text: string): void {
    const request = this.#ask && replyTo(this.#ask, text);
    if (!request) return;
    this.#ask = undefined;
    try {
      this.controls.decide(request);
    } catch (error) {
      this.#above.push(`${messageOf(error)} You typed: ${text}`);
    }
  }
}
