import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { formatPlace } from "../../views/format.ts";
import type { SheetFinding } from "../../views/task-sheet.ts";
import { gateName } from "../../views/words.ts";
import { Status } from "./parts.tsx";
import { sheet, to, WHOLE } from "./route.ts";
import { t, words } from "./words.ts";

const TONES = { open: "stuck", closed: "done", noted: "skipped" } as const;

/** `linked` leads to its line in the code, and `wanted` is where that link ends. */
export function FindingCard(props: { finding: SheetFinding; linked?: boolean; wanted?: boolean }): VNode {
  const { id, task, state, severity, gate, message, file } = props.finding;
  const card = useRef<HTMLElement | null>(null);
  useEffect(() => {
    if (props.wanted) card.current?.scrollIntoView({ block: "center" });
  }, [props.wanted]);
  const place = formatPlace(props.finding);
  const about = [words().severity[severity], gateName(gate, words()), props.linked && task && words().task(task)];
  return (
    <article class={`finding ${TONES[state]}`} ref={card} aria-label={t("Finding {1}", id)}>
      <p class="facts">
        <Status tone={TONES[state]}>
          {id} {words().state[state]}
        </Status>
        <span class="muted">{about.filter(Boolean).join(" · ")}</span>
        {file && props.linked && <a href={to(sheet(task ?? WHOLE, { pane: "diff", finding: id }))}>{place}</a>}
        {file && !props.linked && <span class="muted">{place}</span>}
      </p>
      <p class="prose">{message}</p>
    </article>
  );
}
