import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Overview } from "../../views/overview.ts";
import { refusal, useDecision } from "./live.ts";
import { Problem, Status } from "./parts.tsx";
import { t } from "./words.ts";

const ENDINGS = {
  merge: {
    name: "Merge",
    does: "Test the merged result, then move that branch.",
    doing: "Merging, and testing the result…",
  },
  pr: { name: "Open a pull request", does: "Push the branch, with a description of the run.", doing: "Pushing…" },
  keep: { name: "Keep", does: "Leave the work as it is, and end the run.", doing: "Ending the run…" },
  discard: { name: "Discard", does: "Delete the branch and all the run's work, for good.", doing: "Deleting…" },
} as const;

/** It exists only while it is open, so that nothing that was typed or picked lasts until the next time. */
export function FinishDialog({ run, onClose }: { run: Overview; onClose(): void }): VNode {
  const dialog = useRef<HTMLDialogElement | null>(null);
  const { send, paused } = useDecision(run.id);
  const [picked, pick] = useState<keyof typeof ENDINGS | undefined>(undefined);
  const [typed, setTyped] = useState("");
  const [unfinished, setUnfinished] = useState(false);
  const [working, setWorking] = useState(false);
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const how = picked ?? run.can.finish[0] ?? "keep";
  const early = run.status !== "done" && (how === "merge" || how === "pr");
  const confirm = typed.normalize("NFKC").trim();
  const ready = !paused && (!early || unfinished) && (how !== "discard" || confirm === "discard");
  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (!ready) return;
    setWorking(true);
    if (await send({ type: "finish", how, confirm, unfinished })) dialog.current?.close();
    setWorking(false);
  };
  const nameOf = (ending: typeof how): string =>
    run.target && (ending === "merge" || ending === "pr")
      ? t(`${ENDINGS[ending].name} into {1}`, run.target)
      : t(ENDINGS[ending].name);

  return (
    <dialog ref={dialog} aria-label={t("Finish the run")} onClose={onClose}>
      <form onSubmit={submit}>
        <h2>{t("Finish the run")}</h2>
        {run.can.finish.map((each) => (
          <label key={each} class="option">
            <input type="radio" name="how" checked={each === how} disabled={working} onChange={() => pick(each)} />
            <span>
              <b>{nameOf(each)}</b>
              <small class="muted">{t(ENDINGS[each].does)}</small>
            </span>
          </label>
        ))}
        {run.can.finish.includes("pr") && !run.target && (
          <p class="muted">{t("The run started on no branch. To merge it: deputant finish merge --into BRANCH")}</p>
        )}
        {early && (
          <label class="option">
            <input type="checkbox" checked={unfinished} onChange={() => setUnfinished(!unfinished)} />
            {t("The run has not passed all its gates. Take what has landed all the same.")}
          </label>
        )}
        {how === "discard" && (
          <label class="option">
            {t("Type “discard” to go ahead")}
            <input value={typed} autocomplete="off" onInput={(event) => setTyped(event.currentTarget.value)} />
          </label>
        )}
        <Problem text={refusal.use()} />
        <div class="toolbar">
          <span aria-live="polite">{working && <Status tone="busy">{t(ENDINGS[how].doing)}</Status>}</span>
          <div class="controls">
            <button type="button" onClick={() => dialog.current?.close()}>
              {t("Close")}
            </button>
            <button type="submit" class={how === "discard" ? "danger" : "primary"} aria-disabled={!ready}>
              {nameOf(how)}
            </button>
          </div>
        </div>
      </form>
    </dialog>
  );
}
