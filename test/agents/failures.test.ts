import fc from "fast-check";
import { expect, test } from "vitest";
import { refusalOf } from "../../src/worker/agents/failures.ts";

test.each([
  [400, '{"error":{"status":"INVALID_ARGUMENT","details":[{"reason":"API_KEY_INVALID"}]}}', {}, "login"],
  [400, '{"error":{"message":"Your credit balance is too low to access the API."}}', {}, "usage-limit"],
  [429, '{"error":{"code":"insufficient_quota"}}', {}, "usage-limit"],
  [429, "", { "retry-after": "7200" }, "usage-limit"],
  [429, "", { "retry-after": "30" }, "rate-limit"],
  [529, '{"error":{"type":"overloaded_error"}}', {}, "overloaded"],
  [400, '{"error":{"message":"prompt is too long"}}', {}, undefined],
  [404, '{"error":{"message":"no such model"}}', {}, "cannot-start"],
])("%i %s %o is %s", (status, body, headers, cause) => {
  expect(refusalOf({ status, body, headers }, "", "")?.cause).toBe(cause);
});

test("whatever a server says, a reset is a real moment or absent", () => {
  const wait = fc.oneof(
    fc.string(),
    fc.double().map(String),
    fc.date({ noInvalidDate: true }).map((date) => date.toUTCString()),
  );
  fc.assert(
    fc.property(wait, fc.string(), (after, body) => {
      const { resetsAt = 0 } = refusalOf({ status: 429, body, headers: { "retry-after": after } }, "", "");
      expect(new Date(resetsAt).getTime()).toBe(resetsAt);
    }),
    { seed: 5, numRuns: 300 },
  );
});
