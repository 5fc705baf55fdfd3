import { createInterface, emitKeypressEvents, type Key } from "node:readline";
import { PassThrough } from "node:stream";

export interface KeyHandlers {
  /** Any key, after it has had its effect. */
  change(): void;
  /** Enter. */
  submit(text: string): void;
  tab(): void;
  /** Ctrl-D with nothing typed. */
  leave(): void;
  /** The process is back in the foreground after Ctrl-Z. */
  wake(): void;
}

/** Node's line editor, with its text drawn by the caller. A line break in pasted text submits nothing. */
export class Keyboard {
  // The editor does not read stdin itself. `#onKey` passes it keys, and holds back those that would close it.
  readonly #editor = createInterface({ input: new PassThrough(), terminal: true, historySize: 0 });
  #pasting = false;
  /** The pasted lines before the one that is being edited. */
  #earlier: string[] = [];

  constructor(readonly on: KeyHandlers) {
    this.#editor.on("line", (line) => {
      this.#earlier.push(line);
      if (!this.#pasting) on.submit(this.#earlier.splice(0).join("\n"));
    });
    emitKeypressEvents(process.stdin);
    // A terminal that has gone away is reported by SIGHUP.
    process.stdin.on("error", () => undefined);
    process.stdin.on("keypress", this.#onKey).resume();
    holdTerminal(true);
  }

  get typed(): { before: string; after: string } {
    const { line, cursor } = this.#editor;
    return { before: [...this.#earlier, line.slice(0, cursor)].join("\n"), after: line.slice(cursor) };
  }

  clear(): void {
    this.#earlier = [];
    for (const name of ["e", "u"]) this.#editor.write(null, { ctrl: true, name });
  }

  /** Gives the terminal back, so that the next Ctrl-C is a signal again. */
  close(): void {
    process.stdin.off("keypress", this.#onKey).pause();
    holdTerminal(false);
  }

  #onKey = (text: string | undefined, key: Key): void => {
    const name = key.ctrl ? `ctrl-${key.name}` : key.name;
    if (name === "paste-start" || name === "paste-end") this.#pasting = name === "paste-start";
    else if (name === "ctrl-c") process.kill(process.pid, "SIGINT");
    else if (name === "ctrl-z") this.#suspend();
    else if (name === "ctrl-u") this.clear();
    else if (name === "tab" && !this.#pasting) this.on.tab();
    else if (name !== "ctrl-d" || this.#editor.line) this.#editor.write(text, key);
    else if (this.#earlier.length === 0) this.on.leave();
    this.on.change();
  };

  /** Stops the whole job, as the terminal would. */
  #suspend(): void {
    holdTerminal(false);
    process.kill(0, "SIGTSTP");
    holdTerminal(true);
    this.on.wake();
  }
}

/** While it is held, keys arrive one by one and pasted text is marked. */
function holdTerminal(hold: boolean): void {
  process.stdin.setRawMode(hold);
  process.stderr.write(hold ? "\x1b[?2004h" : "\x1b[?2004l");
}
