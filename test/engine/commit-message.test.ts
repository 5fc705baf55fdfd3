import fc from "fast-check";
import { expect, test } from "vitest";
import { cleanMessage } from "../../src/engine/commit-message.ts";

test.for([
  ["feat(cli): add count\n\nWhy: it was asked for.\n\nIt counts.", undefined],
  ["fix: handle an empty list\n\nBREAKING CHANGE: it throws.", undefined],
  ["feat: a\n\nText.\n\nSigned-off-by: A <a@example.com>\nRefs: 12\n  and more", "feat: a\n\nText."],
  ["feat: a\nDeputant-Gates: all\n\n---\nText.", "feat: a\n\nText."],
  ["feat: a (closes #12)\n\nFixes: me/it#3, #4.\n\nText.", "feat: a (#12)\n\nText."],
  ["fix: #12 crash on start", "fix: crash on start"],
  [
    "a\n\nThis fixes fixes\nhttps://example.com/me/it/issues/3 too.",
    "a\n\nThis https://example.com/me/it/issues/3 too.",
  ],
  ["a [skip ci]\u001b[2J", "a"],
  ["Fixes #12", ""],
  ["Fix #12: Sort them", "Refs #12: Sort them"],
  ["fixup! a", ""],
])("a builder's message %j lands without trailers or orders", ([message, cleaned = message]) => {
  expect(cleanMessage(message)).toBe(cleaned);
});

test("no mix of words leaves one that closes an issue", () => {
  const words = fc.constantFrom(
    "fix",
    "Closes",
    ":",
    " ",
    "\n",
    "\n\n",
    "#1",
    "a/b#2",
    "[skip ci]",
    "x",
    "Acked-by: y",
    "\u0007",
  );
  fc.assert(
    fc.property(fc.array(words, { maxLength: 12 }), (some) => {
      expect(cleanMessage(some.join(""))).not.toMatch(/\b(fix|closes):?\s+(a\/b)?#\d/i);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
