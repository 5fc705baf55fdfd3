import { statSync } from "node:fs";
import type { Input, Request, RunEvent } from "../core/events.ts";
import { objectionTo } from "../core/requests.ts";
import type { Ending } from "../core/state.ts";
import { runStatus } from "../core/status.ts";
import { findTask } from "../core/tasks.ts";
import { DeputantError, hasCode } from "../errors.ts";
import { Journal } from "../store/journal.ts";
import type { RunLayout } from "../store/layout.ts";
import { isHeld } from "../store/lease.ts";
import { type RunDetails, runDetails } from "../views/details.ts";
import { historyOf } from "../views/history.ts";
import { type Overview, overviewOf } from "../views/overview.ts";
import { currentAction } from "../views/standing.ts";
import { type TaskSheet, taskSheet } from "../views/task-sheet.ts";
import { type RunView, runView } from "../views/view.ts";
import type { TurnText } from "../vocabulary.ts";
import { maskSecrets } from "../worker/sandbox/mask.ts";
import { readTurn } from "../worker/turn-log.ts";
import { addWithoutResume, prepareAmendment, prepareSync, takesRequests } from "./amend.ts";
import { finish } from "./finish/finish.ts";
import { diffOf, sourceOf, workspacesOf } from "./finish/work.ts";
import { stopOrphans } from "./hold/operate.ts";
import { stopRemoteTurns } from "./hold/release.ts";
import { secretsOf } from "./hold/secrets.ts";
import type { ChannelOpener } from "./hold/services.ts";
import type { AmendOptions, FinishOptions, Place, PlanOptions, RunOptions, SyncOptions } from "./options.ts";
import { locate } from "./project.ts";
import { type Resumption, resume } from "./resume/resume.ts";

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
    // `result()` reports a failure. This only keeps it from being an unhandled rejection.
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
    // The lease is read first. The other way round, a run that ended in between would seem to have crashed.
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
    return runDetails(this.view(), this.journal.state, historyOf(this.journal.events), this.layout.root);
  }

  /** @internal What the dashboard shows first. */
  overview(): Overview {
    return overviewOf(this.view(), this.journal.state, historyOf(this.journal.events), (turn) =>
      currentAction(this.turn(turn, { tail: true }).transcript),
    );
  }

  /** @internal All that is known of one task or, without one, of the whole. */
  sheet(task?: string): TaskSheet | undefined {
    return taskSheet(this.details(), this.journal.state, historyOf(this.journal.events), task);
  }

  /** @internal A text that changes whenever the run does. It is made from the journal's files, without opening them. */
  stamp(): string {
    const files = [this.layout.journal, `${this.layout.journal}-wal`].map((path) =>
      statSync(path, { throwIfNoEntry: false }),
    );
    return files.map((stats) => (stats?.size ? `${stats.size} ${stats.mtimeMs}` : "")).join();
  }

  /** @internal Whether this process was the last to drive it. */
  get drivenHere(): boolean {
    return this.journal.state.pid === process.pid;
  }

  /** @internal */
  async belongsTo(place: Place): Promise<boolean> {
    return (
      this.journal.state.run.cwd === (place.cwd ?? process.cwd()) ||
      this.layout.project.root === (await locate(place)).layout.root
    );
  }

  /** @internal Waits until it is past the baseline, which could still refuse it, or has stopped. */
  async accepted(): Promise<void> {
    for await (const _ of this.events()) {
      const { baseline, run, halt } = this.journal.state;
      if (!halt && (baseline || run.recipe.baseline !== "refuse")) return;
    }
  }

  /** @internal Every event so far. */
  history(): readonly RunEvent[] {
    this.journal.catchUp();
    return this.journal.events;
  }

  /** A turn's prompt and transcript. With `tail`, only the transcript's last entries. */
  turn(id: number, options?: { tail?: boolean }): TurnText {
    return readTurn(this.layout, id, options);
  }

  /** Every event from the start, then new ones for as long as the run is live. */
  async *events({ signal, follow = true }: { signal?: AbortSignal; follow?: boolean } = {}): AsyncGenerator<RunEvent> {
    for (let next = 0, idle = true; !signal?.aborted; ) {
      // While events keep coming the run is clearly driven, so the lease is checked only after a quiet round.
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

  /**
   * Records a person's decision. A live run picks it up; `live: false` means that it takes a resume. With the
   * `questionId` of the task's view, it is refused if the task has been decided on or has asked anew since that view.
   */
  request(request: Request, { questionId }: { questionId?: number } = {}): { live: boolean } {
    let live = false;
    this.journal.transact((state) => {
      const objection = objectionTo(state, request);
      if (objection) throw new DeputantError("bad-request", objection);
      const task = "task" in request ? findTask(state, request.task)?.id : undefined;
      if (questionId !== undefined && questionId !== historyOf(this.journal.events).of(task).questionId) {
        throw new DeputantError(
          "bad-request",
          "That was meant for an earlier question, so it was not sent. Look again.",
        );
      }
      live = takesRequests(this.layout, state);
      return [
        "text" in request && request.text ? { ...request, text: maskSecrets(request.text, secretsOf(state)) } : request,
      ];
    });
    return { live };
  }

  /** Stops the run with all that it started, and waits for that. */
  async cancel(): Promise<RunView> {
    if (!this.journal.state.finished && this.view().status !== "done") this.request({ type: "cancel" });
    await this.result();
    await stopOrphans(this.layout);
    const { settings, running } = this.journal.state;
    if (settings.cluster && running.length > 0 && !isHeld(this.layout.lease)) await stopRemoteTurns(this.layout);
    return this.view();
  }

  /** Continues with the options that it had, and any that are given. Use the run that this returns. */
  resume(options: PlanOptions = {}): Promise<Run> {
    return this.#resume(options);
  }

  async #resume(options: Resumption): Promise<Run> {
    return new Run(this.layout, await resume(this.layout, options, this.openChannel), this.openChannel);
  }

  /**
   * Resumes only to carry out a request, so it passes no checkpoint. If another process has resumed it, that is enough.
   * @internal
   */
  async carryOn(options: PlanOptions): Promise<Run> {
    return this.#resume({ ...options, automatic: true }).catch((error: unknown) => {
      if (hasCode(error, "already-running")) return new Run(this.layout, undefined, this.openChannel);
      throw error;
    });
  }

  /**
   * Adds a task that makes this change, to a run that is live, stopped, kept or in a pull request. A live run picks it
   * up, and any other is resumed. Use the run that this returns.
   */
  async amend(text: string, { fromPr, ...options }: AmendOptions = {}): Promise<Run> {
    return this.#add(await prepareAmendment(this, text, { ...options, fromPr }), options);
  }

  /** Merges the run's target branch into its own, and goes on as `amend` does. A builder resolves any conflict. */
  async sync({ branch, ...options }: SyncOptions = {}): Promise<Run> {
    return this.#add(await prepareSync(this, { ...options, branch }), options);
  }

  async #add(adding: Input[], options: RunOptions): Promise<Run> {
    if (addWithoutResume(this, adding, options)) return this;
    return this.#resume({ ...options, automatic: true, adding }).catch((error: unknown) => {
      // Another process was quicker to resume it.
      if (hasCode(error, "already-running") && addWithoutResume(this, adding, options)) return this;
      throw error;
    });
  }

  async finish(how: Ending, options: FinishOptions = {}): Promise<RunView> {
    await finish(this, how, options);
    return this.view();
  }

  /** What has landed so far, or one task's change, landed or not. With `maxChars`, only that much of it is read. */
  async diff(task?: string, { maxChars = Infinity }: { maxChars?: number } = {}): Promise<string> {
    let text = "";
    for await (const piece of this.streamDiff(task)) {
      text += piece;
      if (text.length > maxChars) return text.slice(0, maxChars);
    }
    return text;
  }

  /** The same in pieces, for a change of any size. */
  async *streamDiff(task?: string): AsyncGenerator<string> {
    this.journal.catchUp();
    yield* diffOf(this.layout, this.journal.state, task);
  }

  /** @internal A file as a task's change left it or, without a change, as it has landed. */
  async source(path: string, task?: string): Promise<string | undefined> {
    this.journal.catchUp();
    return sourceOf(this.layout, this.journal.state, path, task);
  }

  /** The folder of each task that holds a workspace. */
  async workspaces(): Promise<Record<string, string>> {
    this.journal.catchUp();
    return workspacesOf(this.layout, this.journal.state);
  }

  /** Lets go of the journal: at once, or when this process stops driving the run. It opens again when next needed. */
  async close(): Promise<void> {
    if (this.#driving) await this.#driving.catch(() => undefined);
    this.#journal?.close();
    this.#journal = undefined;
  }
}
