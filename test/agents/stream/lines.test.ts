import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonLines } from "../../../src/worker/agents/stream/lines.ts";

async function read(chunks, longest = undefined) {
  const values = [];
  for await (const value of jsonLines(chunks, longest)) values.push(value);
  return values;
}

test("the values are the same wherever the stream is cut", async () => {
  const values = fc.array(fc.record({ text: fc.string({ unit: "grapheme" }) }, { noNullPrototype: true }));
  const property = fc.asyncProperty(
    values,
    fc.integer({ min: 1, max: 40 }),
    fc.constantFrom("\n", "\r\n"),
    async (sent, size, end) => {
      const bytes = Buffer.from(sent.map((value) => JSON.stringify(value)).join(end));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        bytes.subarray(at * size, (at + 1) * size),
      );

      expect(await read(chunks)).toEqual(sent);
    },
  );
  await fc.assert(property, { seed: 1 });
});

test("a line that is too long or is no JSON costs only itself", async () => {
  const chunks = ["1\nwarning: hello\n", "2".repeat(8), "2".repeat(8), "2\n3\n"].map((text) => Buffer.from(text));

  expect(await read(chunks, 15)).toEqual([1, 3]);
});
