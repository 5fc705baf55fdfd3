// The page's only contact with the server.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../errors.ts";
import type { Decision } from "../wire.ts";
import { shared } from "./shared.ts";

export type Gesture = "click" | "key";

const headers = { Authorization: `Bearer ${new URLSearchParams(location.search).get("token")}` };
/** Longer than a double click takes. */
const SETTLE_MS = 700;
const decisions = new EventTarget();

/** `replaced` says that another `deputant ui`, with another token, answers at this address. */
export const connection = shared<"up" | "down" | "replaced">("up");
/** Why the last decision failed. It outlives the form that sent it, which goes once the decision is recorded. */
export const refusal = shared<string | undefined>(undefined);
/** While this is above zero, no button decides anything. */
const pauses = shared(0);

/**
 * Fetches a view from the server. With `every`, it fetches again at that interval and after each decision; without, only
 * when `version` changes. A lost connection does not set `error`, since the page reports that in one place.
 */
export function useLive<Model>(path?: string, every?: number, version?: unknown): { data?: Model; error?: string } {
  const [seen, setSeen] = useState<{ path?: string; text?: string; data?: Model; error?: string }>({ path });
  useEffect(() => {
    if (path === undefined) return undefined;
    let timer: number | undefined;
    let asking = new AbortController();
    const ask = async (): Promise<void> => {
      clearTimeout(timer);
      asking.abort();
      asking = new AbortController();
      const { signal } = asking;
      try {
        const text = await call(path, { signal });
        const fresh = () => ({ path, text, data: JSON.parse(text) });
        setSeen((last) => (last.path === path && last.text === text && !last.error ? last : fresh()));
      } catch (error) {
        if (!signal.aborted && connection.get() === "up") {
          setSeen((last) => ({ ...(last.path === path && last), path, error: messageOf(error) }));
        }
      }
      if (every && !signal.aborted) timer = window.setTimeout(ask, document.hidden ? 10_000 : every);
    };
    const listening = new AbortController();
    if (every) {
      decisions.addEventListener("made", ask, { signal: listening.signal });
      document.addEventListener("visibilitychange", ask, { signal: listening.signal });
    }
    void ask();
    return () => {
      listening.abort();
      asking.abort();
      clearTimeout(timer);
    };
  }, [path, every, version]);
  return seen.path === path ? seen : {};
}

/**
 * `send` resolves to whether the decision was accepted. Clicks are ignored while `paused`: during another decision, just
 * after one, and just after the buttons have moved, since the click was probably meant for what was there before.
 * Ctrl+Enter in a text field is never ignored.
 */
export function useDecision(run: string): {
  send(decision: Decision, by?: Gesture): Promise<boolean>;
  paused: boolean;
} {
  const sending = useRef(false);
  const send = async (decision: Decision, by: Gesture = "click"): Promise<boolean> => {
    if (sending.current || (by === "click" && pauses.get() > 0)) return false;
    sending.current = true;
    refusal.set(undefined);
    const sent = call(runPath(run, "/decisions"), { method: "POST", body: JSON.stringify(decision) });
    const failure = sent.then(() => undefined, messageOf);
    void pause(failure);
    const error = await failure;
    sending.current = false;
    if (connection.get() === "up") refusal.set(error);
    decisions.dispatchEvent(new Event("made"));
    return error === undefined;
  };
  return { send, paused: pauses.use() > 0 };
}

/** Pauses decisions whenever `layout`, which stands for where the buttons are and what they do, changes. */
export function usePauseOnChange(layout: unknown): void {
  const now = JSON.stringify(layout);
  const before = useRef(now);
  useLayoutEffect(() => {
    if (before.current !== undefined && before.current !== now) void pause();
    before.current = now;
  }, [now]);
}

export function runPath(run: string, rest = "", query: Record<string, string | number | undefined> = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return `runs/${encodeURIComponent(run)}${rest}?${new URLSearchParams(given)}`;
}

async function pause(until?: Promise<unknown>): Promise<void> {
  pauses.set(pauses.get() + 1);
  await until;
  setTimeout(() => pauses.set(pauses.get() - 1), SETTLE_MS);
}

async function call(path: string, init: RequestInit): Promise<string> {
  const response = await fetch(`api/${path}`, { ...init, headers }).catch((error) => {
    if (!init.signal?.aborted) connection.set("down");
    throw error;
  });
  connection.set(response.status === 401 ? "replaced" : "up");
  const text = await response.text();
  if (response.ok) return text;
  throw new Error(text.startsWith("{") ? JSON.parse(text).error.message : text);
}
