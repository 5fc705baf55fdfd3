// The person's comments on lines of a diff, which are sent together as one amendment.
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { formatPlace } from "../../views/format.ts";
import { type Gesture, useDecision } from "./live.ts";
import { sendsForm } from "./parts.tsx";
import { shared } from "./shared.ts";
import { t } from "./words.ts";

export interface Spot {
  run: string;
  /** Whose diff it is. Line numbers differ between a task's and that of the whole. */
  task?: string;
  file: string;
  line: number;
  code: string;
}

export type Comment = Spot & { text: string };

const STORED = "comments";

/** They outlast a reload, but not the tab. */
export const comments = shared<Comment[]>(JSON.parse(sessionStorage.getItem(STORED) ?? "[]"));
let newest: Spot | undefined;

export function isAt(spot: Spot): (comment: Spot) => boolean {
  return ({ run, task, file, line }) =>
    run === spot.run && task === spot.task && file === spot.file && line === spot.line;
}

export function startComment(spot: Spot): void {
  newest = spot;
  if (!comments.get().some(isAt(spot))) store([...comments.get(), { ...spot, text: "" }]);
}

export function CommentBox({ comment }: { comment: Comment }): VNode {
  const field = useRef<HTMLTextAreaElement | null>(null);
  const { send } = useAmendment(comment.run);
  const own = isAt(comment);
  useLayoutEffect(() => {
    if (newest && own(newest)) field.current?.focus();
    newest = undefined;
  }, []);
  const write = (text: string): void => store(comments.get().map((each) => (own(each) ? { ...each, text } : each)));
  return (
    <div class="choices comment">
      <textarea
        ref={field}
        rows={1}
        aria-label={t("Comment on {1}", formatPlace(comment))}
        placeholder={t("What should change here?")}
        value={comment.text}
        onInput={(event) => write(event.currentTarget.value)}
        onKeyDown={(event) => sendsForm(event) && send("key")}
      />
      <button type="button" onClick={() => store(comments.get().filter((each) => !own(each)))}>
        {t("Remove")}
      </button>
    </div>
  );
}

export function SendComments({ run }: { run: string }): VNode | null {
  const { written, paused, send } = useAmendment(run);
  if (written.length === 0) return null;
  return (
    <div class="amendment">
      <span class="clip muted grow">{written.map(formatPlace).join(", ")}</span>
      <button type="button" class="primary" aria-disabled={paused} onClick={() => send("click")}>
        {t(
          written.length === 1 ? "Send {1} comment as an amendment" : "Send {1} comments as one amendment",
          written.length,
        )}
      </button>
    </div>
  );
}

function useAmendment(run: string): { written: Comment[]; paused: boolean; send(by: Gesture): Promise<void> } {
  const { send, paused } = useDecision(run);
  const written = comments.use().filter((comment) => comment.run === run && comment.text.trim());
  return {
    written,
    paused,
    async send(by) {
      if (written.length === 0 || !(await send({ type: "amend", text: amendmentOf(written) }, by))) return;
      store(comments.get().filter((comment) => !written.includes(comment)));
    },
  };
}

/** Its first line is the task's title. Each comment quotes its line, since later tasks may have moved that. */
function amendmentOf(written: Comment[]): string {
  const files = [...new Set(written.map(({ file }) => file))].join(", ");
  const items = written.map(
    (comment) => `${formatPlace(comment)}\n> ${comment.code.trim().slice(0, 300)}\n\n${comment.text.trim()}`,
  );
  return [t("Address the comments on {1}", files), ...items].join("\n\n");
}

function store(all: Comment[]): void {
  comments.set(all);
  sessionStorage.setItem(STORED, JSON.stringify(all));
}
