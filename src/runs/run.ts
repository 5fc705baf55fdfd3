import type { Request, RunEvent } from "../core/events.ts";
import { objectionTo } from "../core/requests.ts";
import type { Ending } from "../core/state.ts";
import { runStatus } from "../core/status.ts";
import { findTask } from "../core/tasks.ts";
import type { ChannelOpener } from "../engine/context.ts";
import { DeputantError, hasCode } from "../errors.ts";
import { Journal } from "../journal/journal.ts";
import type { RunLayout } from "../journal/layout.ts";
import { isHeld } from "../journal/lease.ts";
import { type RunDetails, runDetails } from "../report/details.ts";
import { type RunView, runView } from "../report/view.ts";
import { maskSecrets } from "../sandbox/mask.ts";
import type { FinishOptions, PlanOptions } from "./options.ts";
import { secretsOf } from "./secrets.ts";
import { readTurn, type TurnText } from "./turn-text.ts";

const POLL_MS = 100;

/** A run, whether this process drives it, another does, or none. */
export class Run {
  #journal?: Journal;
  #driving?: Promise<void>;

  /** @internal */
  constructor(
    /** @internal */ readonly layout: RunLayout,
    driven?: { journal: Journal; done: Promise<void> },
    private readonly openChannel?: ChannelOpener,
  ) {
    this.#journal = driven?.journal;
    this.#driving = driven?.done;
    // Its failure belongs to whoever asks for the result.
    this.#driving?.catch(() => undefined);
  }

  get id(): string {
    return this.layout.id;
  }

  /** @internal */
  get journal(): Journal {
    this.#journal ??= new Journal(this.layout.journal);
    return this.#journal;
  }

  /** Whether some process is driving it now. */
  get live(): boolean {
    // In this order, a run that ends between the two looks is never taken for one that crashed.
    const held = isHeld(this.layout.lease);
    this.journal.catchUp();
    return held && this.journal.state.active;
  }

  view(): RunView {
    const { live, journal } = this;
    return runView(journal.state, journal.events, runStatus(journal.state, live));
  }

  /** The view, with each task's evidence and reports, and every turn. */
  details(): RunDetails {
    return runDetails(this.view(), this.journal.state, this.journal.events);
  }

  /** A turn's prompt and transcript. With `tail`, only the transcript's last entries. */
  turn(id: number, options?: { tail?: boolean }): TurnText {
    return readTurn(this.layout, id, options);
  }

  /** Every event from the start, then new ones for as long as the run is live. */
  async *events({ signal, follow = true }: { signal?: AbortSignal; follow?: boolean } = {}): AsyncGenerator<RunEvent> {
    for (let next = 0, idle = true; !signal?.aborted; ) {
      // The lease needs a look only when nothing has happened.
      const live = idle ? this.live : this.journal.state.active;
      const { events } = this.journal;
      const from = next;
      for (let event = events[next]; event; event = events[++next]) yield event;
      if (!live || !follow || !this.journal.state.active) return;
      idle = next === from;
      await this.journal.changed(POLL_MS);
    }
  }

  /** Waits until the run stops, or the signal ends the wait. Throws if it was refused before any agent started. */
  async result({ signal }: { signal?: AbortSignal } = {}): Promise<RunView> {
    if (signal || !this.#driving) for await (const _ of this.events({ signal }));
    if (!signal?.aborted) await this.#driving;
    return this.view();
  }

  /** Records a person's decision. A live run picks it up; `live: false` means that it takes a resume. */
  request(request: Request): { live: boolean } {
    let live = false;
    this.journal.decide((state) => {
      const objection = objectionTo(state, request);
      if (objection) throw new DeputantError("bad-request", objection);
      live = state.active && !state.halt && isHeld(this.layout.lease);
      // The person may have typed another case, or another task of the same change.
      const named =
        "task" in request ? { ...request, task: findTask(state, request.task)?.id ?? request.task } : request;
      return ["text" in named ? { ...named, text: maskSecrets(named.text, secretsOf(state)) } : named];
    });
    return { live };
  }

  /** Stops the run with all that it started, and waits for that. */
  async cancel(): Promise<RunView> {
    if (!this.journal.state.finished && this.view().status !== "done") this.request({ type: "cancel" });
    await this.result();
    const { stopOrphans } = await import("./operate.ts");
    await stopOrphans(this.layout);
    return this.view();
  }

  /** Continues with the options that it had, and any that are given. Use the run that this returns. */
  async resume(options: PlanOptions = {}): Promise<Run> {
    const { resume } = await import("./resume.ts");
    return new Run(this.layout, await resume(this.layout, options, this.openChannel), this.openChannel);
  }

  /**
   * Resumes only to carry out a request, so it passes no checkpoint. Where another process was quicker, that one does.
   * @internal
   */
  async carryOn(options: PlanOptions): Promise<Run> {
    const automatic = { ...options, automatic: true };
    return this.resume(automatic).catch((error: unknown) => {
      if (hasCode(error, "already-running")) return new Run(this.layout, undefined, this.openChannel);
      throw error;
    });
  }

  async finish(how: Ending, options: FinishOptions = {}): Promise<RunView> {
    const { finish } = await import("./finish.ts");
    await finish({ layout: this.layout, details: () => this.details() }, how, options);
    return this.view();
  }

  /** What has landed so far, or one task's change, landed or not. */
  async diff(task?: string): Promise<string> {
    const { diffOf } = await import("./diff.ts");
    this.journal.catchUp();
    return diffOf(this.layout, this.journal.state, task);
  }

  /** The folder of each task that holds a workspace. */
  async workspaces(): Promise<Record<string, string>> {
    const { workspacesOf } = await import("./diff.ts");
    return workspacesOf(this.layout, this.journal.state);
  }

  /** Lets go of the journal: at once, or when this process stops driving the run. It opens again when next needed. */
  async close(): Promise<void> {
    if (this.#driving) await this.#driving.catch(() => undefined);
    this.#journal?.close();
    this.#journal = undefined;
  }
}
