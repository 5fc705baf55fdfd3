import fc from "fast-check";
import { expect, test } from "vitest";
import { cutFailure, cutPass, plainText } from "../../src/worker/check/output.ts";

const passing = Array.from({ length: 2000 }, (_, index) => `ok ${index} - adds numbers`).join("\n");

test("a failure in the middle of long output is kept with the end, and the cuts are named", () => {
  const output = cutFailure(`${passing}\nnot ok 7 - divides\n  expected: 2\n  actual: 3\n${passing}\n# fail 1`);

  expect(output).toMatch(/^\[2000 lines cut\]\nnot ok 7 - divides\n {2}expected: 2\n {2}actual: 3\n/);
  expect(output).toMatch(/# fail 1$/);
});

test("colours, redrawn lines and this machine's paths are gone", () => {
  const raw = "10%\r100%\r\n\u001b[31mat /pool/work/a.js\u001b[0m\u0007 in /pool/x\n";
  expect(
    plainText(raw, [
      ["/pool", "<pool>"],
      ["/pool/work/", ""],
    ]),
  ).toBe("100%\nat a.js in <pool>/x");
});

test("any output comes out short and printable", () => {
  const piece = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom("\nFAIL a\n", "\n", "\u001b[1m", "x".repeat(900), "\n".repeat(20)),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 400, size: "max" }), (pieces) => {
      const text = plainText(pieces.join(""), []);
      expect(text).not.toMatch(/(?![\t\n])\p{Cc}/u);
      expect(cutPass(text).length).toBeLessThan(450);
      expect(cutFailure(text).length).toBeLessThan(6100);
    }),
    { seed: 1, numRuns: 40 },
  );
});
