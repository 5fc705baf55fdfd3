// The small pieces that several views share.
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Tone } from "../../views/overview.ts";
import { spansOf } from "../../views/written/document.ts";
import { type Route, to } from "./route.ts";
import { type Phrase, t } from "./words.ts";

/** Each tone has a shape of its own, so that none is told by colour alone. */
const SHAPES: Record<Tone, string> = {
  idle: "",
  busy: "M8 4.5V8l2.2 1.6",
  paused: "M6.5 5.5v5m3-5v5",
  waiting: "M6.2 6.3a1.8 1.8 0 1 1 2.7 1.5c-.6.4-.9.6-.9 1.1M8 11.2v.1",
  stuck: "m5.7 5.7 4.6 4.6m0-4.6-4.6 4.6",
  done: "m5.2 8.2 2 2 3.6-4.2",
  skipped: "M5.3 8h5.4",
};

export function Mark({ tone }: { tone: Tone }): VNode {
  return (
    <svg class={`mark ${tone}`} viewBox="0 0 16 16" aria-hidden="true">
      <circle cx="8" cy="8" r="6.8" />
      <path d={SHAPES[tone]} />
    </svg>
  );
}

export function Status({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return (
    <span class={`status ${tone}`}>
      <Mark tone={tone} />
      {children}
    </span>
  );
}

export function Tabs(props: { name: keyof Route; current: string; labels: Record<string, Phrase> }): VNode {
  return (
    <nav class="tabs" aria-label={t(props.name === "tab" ? "Views of the run" : "Views of the task")}>
      {Object.entries(props.labels).map(([key, label]) => (
        <a key={key} href={to({ [props.name]: key })} aria-current={key === props.current ? "page" : undefined}>
          {t(label)}
        </a>
      ))}
    </nav>
  );
}

export function Problem({ text }: { text?: string }): VNode | null {
  return text ? (
    <p class="problem" role="alert">
      {text}
    </p>
  ) : null;
}

/** A paragraph for each line, with what stands in backticks as code. */
export function Lines({ lines }: { lines: string[] }): VNode {
  return (
    <>
      {[...new Set(lines)].map((line) => (
        <p key={line}>
          {spansOf(line).map((span) =>
            typeof span === "object" && "code" in span ? <code key={span.code}>{span.code}</code> : span,
          )}
        </p>
      ))}
    </>
  );
}

/** Whether it is Ctrl+Enter or ⌘+Enter, outside an input method's own use of that. */
export function sendsForm({ key, ctrlKey, metaKey, isComposing }: KeyboardEvent): boolean {
  return key === "Enter" && (ctrlKey || metaKey) && !isComposing;
}

export const PAGE_SIZE = 100;

/** A page of a long list, at first the one that holds the item at `start`, and the control that turns it. */
export function usePage<Item>(items: Item[], start = 0, size = PAGE_SIZE): [Item[], VNode | null] {
  const [wanted, turn] = useState(Math.floor(start / size));
  return paged(items, wanted, turn, size);
}

/** The same for a caller that keeps the page's number, from 0, itself. */
export function paged<Item>(
  items: Item[],
  wanted: number,
  turn: (page: number) => void,
  size = PAGE_SIZE,
): [Item[], VNode | null] {
  const last = Math.max(0, Math.ceil(items.length / size) - 1);
  const page = Math.max(0, Math.min(wanted, last));
  const button = (label: Phrase, next: number): VNode => {
    const exists = next >= 0 && next <= last;
    return (
      <button type="button" aria-disabled={!exists} onClick={() => exists && turn(next)}>
        {t(label)}
      </button>
    );
  };
  const pager = (
    <div class="pager">
      <span class="muted">
        {t("{1}–{2} of {3}", page * size + 1, Math.min(items.length, (page + 1) * size), items.length)}
      </span>
      {button("Previous", page - 1)}
      {button("Next", page + 1)}
    </div>
  );
  return [items.slice(page * size, (page + 1) * size), last > 0 ? pager : null];
}

/** Where the work is, in a list of tasks. */
export function frontOf(tasks: { tone: Tone }[]): number {
  return tasks.findIndex(({ tone }) => tone !== "done" && tone !== "skipped");
}

/** A disclosure whose content is made only once it is open. */
export function Fold(props: { summary: ComponentChildren; open?: boolean; children: () => ComponentChildren }): VNode {
  const [open, setOpen] = useState(props.open ?? false);
  useEffect(() => {
    if (props.open) setOpen(true);
  }, [props.open]);
  return (
    <details class="fold" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{props.summary}</summary>
      {open && <div class="folded">{props.children()}</div>}
    </details>
  );
}
