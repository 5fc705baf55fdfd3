import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Overview } from "../../views/overview.ts";
import { useDecision } from "./live.ts";
import { Problem } from "./parts.tsx";

const ENDINGS = {
  merge: ["Merge", "Test the merged result, then move the branch that the run started on."],
  pr: ["Open a pull request", "Push the branch, with the report as the description."],
  keep: ["Keep", "Leave the work as it is, and end the run."],
  discard: ["Discard", "Delete the branch and all the run's work, for good."],
} as const;

export function FinishButton({ run }: { run: Overview }): VNode {
  const dialog = useRef<HTMLDialogElement | null>(null);
  const { send, busy, error } = useDecision(run.id);
  const [picked, pick] = useState<keyof typeof ENDINGS | undefined>(undefined);
  const [typed, setTyped] = useState("");
  const [unfinished, setUnfinished] = useState(false);
  const done = run.status === "done";
  const how = picked ?? run.can.finish[0] ?? "keep";
  const early = !done && (how === "merge" || how === "pr");
  const confirm = typed.normalize("NFKC").trim();
  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (await send({ type: "finish", how, confirm, unfinished })) dialog.current?.close();
  };

  return (
    <>
      <button type="button" class={done && !run.finished ? "primary" : ""} onClick={() => dialog.current?.showModal()}>
        Finish…
      </button>
      <dialog ref={dialog} aria-label="Finish the run">
        <form onSubmit={submit}>
          <h2>Finish the run</h2>
          {run.can.finish.map((each) => (
            <label key={each} class="option">
              <input type="radio" name="how" checked={each === how} onChange={() => pick(each)} />
              <span>
                <b>
                  {ENDINGS[each][0]}
                  {run.target && (each === "merge" || each === "pr") ? ` into ${run.target}` : ""}
                </b>
                <small class="muted">{ENDINGS[each][1]}</small>
              </span>
            </label>
          ))}
          {early && (
            <label class="option">
              <input type="checkbox" checked={unfinished} onChange={() => setUnfinished(!unfinished)} />
              The run has not passed all its gates. Take what has landed all the same.
            </label>
          )}
          {how === "discard" && (
            <label class="option">
              Type “discard” to go ahead
              <input value={typed} autocomplete="off" onInput={(event) => setTyped(event.currentTarget.value)} />
            </label>
          )}
          <Problem text={error} />
          <div class="controls">
            <button type="button" onClick={() => dialog.current?.close()}>
              Close
            </button>
            <button
              type="submit"
              class={how === "discard" ? "danger" : "primary"}
              disabled={busy || (early && !unfinished) || (how === "discard" && confirm !== "discard")}
            >
              {busy ? "Working…" : ENDINGS[how][0]}
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}
