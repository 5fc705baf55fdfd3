import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { SheetFinding } from "../../views/task-sheet.ts";
import { Status } from "./parts.tsx";
import { to } from "./route.ts";

const TONES = { open: "stuck", closed: "done", noted: "skipped" } as const;

/** `linked` leads to its line in the diff, and `wanted` is where that link ends. */
export function FindingCard(props: { finding: SheetFinding; linked?: boolean; wanted?: boolean }): VNode {
  const { id, state, severity, gate, message, file } = props.finding;
  const card = useRef<HTMLElement | null>(null);
  useEffect(() => {
    if (props.wanted) card.current?.scrollIntoView({ block: "center" });
  }, [props.wanted]);
  return (
    <article class={`finding ${TONES[state]}`} ref={card} aria-label={`Finding ${id}`}>
      <p class="facts">
        <Status tone={TONES[state]}>
          {id} {state}
        </Status>
        <span class="muted">
          {severity} · {gate}
        </span>
        {file && props.linked && <a href={to({ pane: "diff", finding: id })}>{placeOf(props.finding)}</a>}
        {file && !props.linked && <span class="muted">{placeOf(props.finding)}</span>}
      </p>
      <p class="prose">{message}</p>
    </article>
  );
}

export function placeOf({ file, line }: { file?: string; line?: number }): string {
  return `${file}${line ? `:${line}` : ""}`;
}
