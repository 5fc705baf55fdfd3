import type { Refusal } from "../../vocabulary.ts";

/** What a provider's HTTP status means for a turn; `undefined` where trying again would not help. */
export function refusalOf(status: number | null | undefined): Refusal | undefined {
  if (status === 401) return "login";
  if (status === 429) return "rate-limit";
  return status === 408 || (status ?? 0) >= 500 ? "overloaded" : undefined;
}
