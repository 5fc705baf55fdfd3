// Tells a provider's refusal, after which the run pauses or stops, from a failure of one turn.
import type { Refusal } from "../../vocabulary.ts";
import type { Exit } from "../sandbox/sandbox.ts";
import type { TurnEnd } from "./agent.ts";

/** A provider's error, never a model's prose. `body` is its JSON, or as much of that as an agent passes on. */
export interface ProviderError {
  status?: number;
  headers?: Record<string, string>;
  body: string;
}

const SHOWN_CHARACTERS = 2000;
/** A wait longer than this is an allowance that has run out, not a burst of requests. */
const LONG_WAIT_MS = 10 * 60_000;

// Status codes alone mislead: Google refuses a bad key with 400, Anthropic an empty balance with 400, and an error
// in the middle of a stream has none.
const BAD_KEY = /API_KEY_INVALID|API key (not valid|expired)|authentication_error|invalid_api_key/i;
const DAILY = /PerDay|daily quota/;
const USED_UP =
  /insufficient_quota|usage.?limit|credit balance|out of (extra usage|usage credits)|spend(ing)? cap|QUOTA_EXHAUSTED|quota will reset/i;
const TOO_FAST = /rate_limit|RESOURCE_EXHAUSTED|Suggested retry after|Please retry in/;
const BUSY = /overloaded|server_error|api_error/;

/** The refusal that an error stands for, or `undefined` if it may be the fault of this one turn. */
export function refusalOf(error: ProviderError, message: string, loginFix: string): TurnEnd | undefined {
  const resetsAt = resetOf(error);
  const cause = causeOf(error, resetsAt);
  const shown = message.slice(0, SHOWN_CHARACTERS);
  if (cause) return refused(cause, shown, loginFix, resetsAt);
  // The model's name or the server's address is wrong.
  return error.status === 404 ? cannotStart(shown) : undefined;
}

/** Ends a turn as refused. The message for a login says how to mend it; other refusals say when they end, if known. */
export function refused(cause: Refusal, message: string, loginFix: string, resetsAt?: number): TurnEnd {
  if (cause === "login") return { kind: "refused", cause, message: `${message}\n${loginFix}` };
  return { kind: "refused", cause, message, ...(resetsAt ? { resetsAt } : {}) };
}

function causeOf({ status, body }: ProviderError, resetsAt = 0): Refusal | undefined {
  if (status === 402 || DAILY.test(body) || USED_UP.test(body)) return "usage-limit";
  if (status === 401 || status === 403 || BAD_KEY.test(body)) return "login";
  if (status === 429 || TOO_FAST.test(body)) return resetsAt - Date.now() > LONG_WAIT_MS ? "usage-limit" : "rate-limit";
  return (status ? status >= 500 || status === 408 : BUSY.test(body)) ? "overloaded" : undefined;
}

function resetOf({ headers = {}, body }: ProviderError): number | undefined {
  // Google suggests a wait of seconds even when the day's quota is gone.
  if (DAILY.test(body)) return undefined;
  const rejected = headers["anthropic-ratelimit-unified-status"] === "rejected";
  const stated = rejected ? headers["anthropic-ratelimit-unified-reset"] : /"resets_at":\s*(\d+)/.exec(body)?.[1];
  const wait = headers["retry-after"] ?? /(?:"retryDelay":\s*"|retry after |retry in )([\d.]+)s/.exec(body)?.[1];
  const moments = [Number(stated) * 1000, Date.now() + Number(wait) * 1000, Date.parse(wait ?? "")];
  return moments.map((moment) => new Date(moment).getTime()).find((moment) => moment > 0);
}

/** Why a process ended without finishing its turn, with the end of its stderr and whatever the sandbox denied it. */
export function failureOf(subject: string, exit: Exit): string {
  const ending = exit.code === undefined ? "was killed" : `exited with code ${exit.code}`;
  return [`${subject} ${ending}.`, exit.stderr.trim().slice(-SHOWN_CHARACTERS), ...exit.denials]
    .filter(Boolean)
    .join("\n");
}

/** Ends a turn whose agent would fail the same way on any task. The run stops, and shows this cause. */
export function cannotStart(cause: string): TurnEnd {
  const message = `${cause}\nAnother try would fail too. To test a fix: deputant doctor --live`;
  return { kind: "refused", cause: "cannot-start", message };
}

/** In the Linux sandbox, a process that a signal ended has a code above 128. */
export function exitedByItself({ code }: Exit): boolean {
  return code !== undefined && code <= 128;
}
