// The page's only contact with the server.
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../errors.ts";
import type { Decision } from "../wire.ts";

const headers = { Authorization: `Bearer ${new URLSearchParams(location.search).get("token")}` };
const GONE = "The dashboard has stopped, so this may be out of date. Start it again with: deputant ui";
const decisions = new EventTarget();

/** Follows a model: asks again `every` so many milliseconds and after each decision, or once for each `version`. */
export function useLive<Model>(path: string, every?: number, version?: unknown): { data?: Model; error?: string } {
  const [seen, setSeen] = useState<{ path: string; text?: string; data?: Model; error?: string }>({ path });
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new version is the cue to ask again.
  useEffect(() => {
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
        if (!signal.aborted) setSeen((last) => ({ ...(last.path === path && last), path, error: messageOf(error) }));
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

/** `send` says whether the decision was accepted. Why not is then in `error`. */
export function useDecision(run: string): {
  send(decision: Decision): Promise<boolean>;
  busy: boolean;
  error?: string;
} {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const send = async (decision: Decision): Promise<boolean> => {
    setState({ busy: true });
    const error = await call(runPath(run, "/decisions"), { method: "POST", body: JSON.stringify(decision) }).then(
      () => undefined,
      messageOf,
    );
    setState({ busy: false, error });
    decisions.dispatchEvent(new CustomEvent("made", { detail: error }));
    return error === undefined;
  };
  return { send, ...state };
}

/** Why the last decision failed. It outlives the form that sent it, which goes once the decision is recorded. */
export function useRefusal(): [string | undefined, () => void] {
  const [refusal, setRefusal] = useState<string | undefined>(undefined);
  useEffect(() => {
    const note = (event: Event): void => setRefusal((event as CustomEvent<string | null>).detail ?? undefined);
    decisions.addEventListener("made", note);
    return () => decisions.removeEventListener("made", note);
  }, []);
  return [refusal, () => setRefusal(undefined)];
}

export function runPath(run: string, rest = "", task?: string): string {
  return `runs/${encodeURIComponent(run)}${rest}${task === undefined ? "" : `?${new URLSearchParams({ task })}`}`;
}

async function call(path: string, init: RequestInit): Promise<string> {
  const response = await fetch(`api/${path}`, { ...init, headers }).catch(() => undefined);
  if (!response || response.status === 401) throw new Error(GONE);
  const text = await response.text();
  if (response.ok) return text;
  throw new Error(text.startsWith("{") ? JSON.parse(text).error.message : text);
}
