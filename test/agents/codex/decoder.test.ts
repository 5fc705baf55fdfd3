import { expect, test } from "vitest";
import { resetIn } from "../../../src/worker/agents/codex/decoder.ts";

const now = new Date(2027, 0, 2, 7, 0);

test.each([
  ["You’ve hit your usage limit. Try again at 9:04 AM.", new Date(2027, 0, 2, 9, 5).getTime()],
  ["Upgrade to Pro or try again at Jan 3rd, 2027 12:30 PM.", new Date(2027, 0, 3, 12, 31).getTime()],
  ["You’ve hit your usage limit. Try again later.", undefined],
])("the end of a usage limit is read from: %s", (message, resetsAt) => {
  expect(resetIn(message, now)).toBe(resetsAt);
});
