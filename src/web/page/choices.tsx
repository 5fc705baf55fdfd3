import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Choice } from "../../views/overview.ts";
import { useDecision } from "./live.ts";

const LABELS: Record<Choice, string> = {
  answer: "Answer",
  tell: "Tell",
  approve: "Approve",
  retry: "Retry",
  skip: "Skip",
};

/** The decisions that a person can make about a task. */
export function Choices({ run, task, choices }: { run: string; task: string; choices: Choice[] }): VNode {
  const { send, busy } = useDecision(run);
  const [text, setText] = useState("");
  const message = choices.find((choice) => choice === "answer" || choice === "tell");
  const choose = async (type: Choice): Promise<void> => {
    if (type !== "answer" && type !== "tell") await send({ type, task });
    else if (!busy && text.trim() && (await send({ type, task, text }))) setText("");
  };

  return (
    <div class="choices">
      {message && (
        <textarea
          rows={1}
          aria-label={`${LABELS[message]} task ${task}`}
          placeholder={message === "answer" ? "Your answer" : "Tell its agent something"}
          title="Ctrl+Enter sends it"
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={({ key, ctrlKey, metaKey, isComposing }) => {
            if (key === "Enter" && (ctrlKey || metaKey) && !isComposing) void choose(message);
          }}
        />
      )}
      {choices.map((choice) => (
        <button
          key={choice}
          type="button"
          class={choice === "skip" || choice === "tell" ? "" : "primary"}
          disabled={busy || (choice === message && !text.trim())}
          onClick={() => choose(choice)}
        >
          {LABELS[choice]}
        </button>
      ))}
    </div>
  );
}
