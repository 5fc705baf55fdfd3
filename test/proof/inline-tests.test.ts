import { expect, test } from "vitest";
import { graftInlineTests, splitInlineTests } from "../../src/worker/proof/inline-tests.ts";

const version = ({ rate, wanted }) => `//! Fees, in 円.
use std::fmt;

#[cfg(test)]
#[macro_use]
mod macros${wanted};

pub const RATE: u32 = ${rate}; // Per cent.

/// Rounds down.
#[test]
fn loose() { assert_eq!(RATE, ${wanted}); }

impl Fee {
    #[cfg(all(unix, test))]
    fn sample() -> u32 { ${wanted} }

    #[cfg(any(test, feature = "raw"))]
    pub fn raw() -> &'static str { "#[cfg(test)] mod tests { ${rate}" }
}

#[cfg(test)]
mod tests {
    #[test]
    fn fee() { assert_eq!(super::RATE, ${wanted}, "}"); }
}
`;

test("a file's code and its tests each change without the other", async () => {
  const [base, otherCode, otherTests] = await Promise.all(
    [
      { rate: 1, wanted: 1 },
      { rate: 2, wanted: 1 },
      { rate: 1, wanted: 2 },
    ].map((each) => splitInlineTests(version(each))),
  );

  expect(base.code).toBe(`//! Fees, in 円.
use std::fmt;

pub const RATE: u32 = 1; // Per cent.

impl Fee {

    #[cfg(any(test, feature = "raw"))]
    pub fn raw() -> &'static str { "#[cfg(test)] mod tests { 1" }
}
`);
  expect([otherCode.code === base.code, otherCode.tests === base.tests]).toEqual([false, true]);
  expect([otherTests.code === base.code, otherTests.tests === base.tests]).toEqual([true, false]);
});

test("one version's tests take their places in another version's code", async () => {
  const [codeFrom, testsFrom] = [version({ rate: 1, wanted: 1 }), version({ rate: 2, wanted: 2 })];

  expect(await graftInlineTests({ codeFrom, testsFrom })).toBe(version({ rate: 1, wanted: 2 }));
});

test("the tests of a new module are kept, and a version without tests takes them all away", async () => {
  const plain = "fn old() {} // Stays.\n";
  const grown = `${plain}mod added {\n    fn new() {}\n    #[test]\n    fn works() { new() }\n}\n`;

  expect(await graftInlineTests({ codeFrom: plain, testsFrom: grown })).toBe(
    "fn old() {} // Stays.\nmod added {\n    #[test]\n    fn works() { new() }\n}\n",
  );
  expect(await graftInlineTests({ codeFrom: grown, testsFrom: plain })).toBe(
    `${plain}mod added {\n    fn new() {}\n}\n`,
  );
});

test("a file that is all tests has no code", async () => {
  const text = "#![cfg(test)]\nfn sample() {}";

  expect(await splitInlineTests(text)).toEqual({ code: "", tests: text });
});
