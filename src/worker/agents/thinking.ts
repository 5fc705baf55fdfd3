// Google's models take a reasoning effort in two ways, and refuse the wrong one.
import type { Effort } from "../../vocabulary.ts";

/** For Gemini 3 and later, which know nothing above `high`. */
export const THINKING_LEVELS: Record<Effort, string> = {
  low: "low",
  medium: "medium",
  high: "high",
  xhigh: "high",
  max: "high",
};

/** For Gemini 2.5, in tokens. The last is the most that each of its models accepts. */
export const THINKING_BUDGETS: Record<Effort, number> = {
  low: 1024,
  medium: 8192,
  high: 24_576,
  xhigh: 24_576,
  max: 24_576,
};
