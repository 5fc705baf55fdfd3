// The small pieces that several views share.
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Overview, Tone } from "../../views/overview.ts";
import { type Route, to } from "./route.ts";

export const RUN_TONES: Record<Overview["status"], Tone> = {
  running: "busy",
  done: "done",
  failed: "stuck",
  waiting: "waiting",
  cancelled: "skipped",
};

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

export function Tabs(props: { name: keyof Route; current: string; labels: Record<string, string> }): VNode {
  return (
    <nav class="tabs" aria-label={props.name === "tab" ? "Views of the run" : "Views of the task"}>
      {Object.entries(props.labels).map(([key, label]) => (
        <a key={key} href={to({ [props.name]: key })} aria-current={key === props.current ? "page" : undefined}>
          {label}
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

/** A page of a long list, at first the one that holds the item at `start`, and the control that turns it. */
export function usePage<Item>(items: Item[], start = 0, size = 100): [Item[], VNode | null] {
  const [wanted, turn] = useState(Math.floor(Math.max(0, start) / size));
  const last = Math.max(0, Math.ceil(items.length / size) - 1);
  const page = Math.min(wanted, last);
  const pager = (
    <div class="pager">
      <span class="muted">
        {page * size + 1}–{Math.min(items.length, (page + 1) * size)} of {items.length}
      </span>
      <button type="button" disabled={page === 0} onClick={() => turn(page - 1)}>
        Previous
      </button>
      <button type="button" disabled={page === last} onClick={() => turn(page + 1)}>
        Next
      </button>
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
  return (
    <details class="fold" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{props.summary}</summary>
      {open && <div class="folded">{props.children()}</div>}
    </details>
  );
}
