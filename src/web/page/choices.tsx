import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Choice } from "../../views/overview.ts";
import { type Gesture, useDecision } from "./live.ts";
import { sendsForm } from "./parts.tsx";
import { t } from "./words.ts";

const LABELS = { answer: "Answer", tell: "Tell", approve: "Approve", retry: "Retry", skip: "Skip" } as const;

interface Props {
  run: string;
  task: string;
  questionId?: number;
  choices: Choice[];
}

/** The decisions that a person can make about a task. Each names the question that they saw. */
export function Choices({ run, task, questionId, choices }: Props): VNode {
  const { send, paused } = useDecision(run);
  const [drafts, setDrafts] = useState<Record<string, string>>({});
  const message = choices.find((choice) => choice === "answer" || choice === "tell");
  // A draft is offered only under the question that it was written for.
  const subject = message === "answer" ? `answer ${questionId}` : "tell";
  const text = drafts[subject] ?? "";
  const write = (draft: string): void => setDrafts((all) => ({ ...all, [subject]: draft }));
  const choose = async (type: Choice, by?: Gesture): Promise<void> => {
    if (type !== "answer" && type !== "tell") await send({ type, task, questionId });
    else if (text.trim() && (await send({ type, task, questionId, text }, by))) write("");
  };

  return (
    <div class="choices">
      {message && (
        <textarea
          key={subject}
          rows={1}
          aria-label={t(`${LABELS[message]} task {1}`, task)}
          placeholder={t(message === "answer" ? "Your answer" : "Tell its agent something")}
          title={t("Ctrl+Enter sends it")}
          value={text}
          onInput={(event) => write(event.currentTarget.value)}
          onKeyDown={(event) => sendsForm(event) && choose(message, "key")}
        />
      )}
      {choices.map((choice) => (
        <button
          key={choice}
          type="button"
          class={choice === "skip" || choice === "tell" ? "" : "primary"}
          aria-disabled={paused || (choice === message && !text.trim())}
          onClick={() => choose(choice)}
        >
          {t(LABELS[choice])}
        </button>
      ))}
    </div>
  );
}
