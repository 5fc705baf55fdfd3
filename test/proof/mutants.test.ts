import { expect, test } from "vitest";
import { mutantsOf, pickMutants } from "../../src/worker/proof/mutants.ts";

// A line that ends in `⇒ TEXT` must get a mutant in which it reads TEXT. Every other line must get none.
const SAMPLES = {
  "fee.js": `
import { rate } from "./rate.js";
const extra = require(base + name);
export function fee(amount, user) {
  console.log("請求 🧾", amount * 2);
  if (amount > 5) this.logger.warn(amount - 1);
  if (amount < 0) throw new Error("Bad " + amount + unit); ⇒ if (amount >= 0) throw new Error("Bad " + amount + unit);
  if (user.exempt) amount = base; ⇒ if (!(user.exempt)) amount = base;
  for (let i = 0; more(i); i++) step(i * 1, i + 0);
  const label = "請求 🧾", total = amount * rate; ⇒ const label = "請求 🧾", total = amount / rate;
  const scale = Math.log(total+-1); ⇒ const scale = Math.log(total- -1);
  log.push(total - 1); ⇒ log.push(total + 1);
  // total * 2
  if (ready && ⇒ if (ready ||
    willing) count++; ⇒ willing) count--;
  later(() => console.error(total - 1));
  return round(total); ⇒ return undefined;
}
const View = ({ n }) => <b>{n === 1 ? "one" : "many"} a - b</b>; ⇒ const View = ({ n }) => <b>{n !== 1 ? "one" : "many"} a - b</b>;
function none() { return null; }
export { fee as default, View };`,
  "fee.ts": `
import type { User } from "./user.ts";
type Sign = -1 | 1;
interface Box<T extends 1 | 2> { open(): true }
declare const size: Array<number>;
export function isFree(user: User): boolean {
  const n = <number>user.age % 2; ⇒ const n = <number>user.age * 2;
  return true; ⇒ return false;
}
const name = (user: User): string => user.name; ⇒ const name = (user: User): string => undefined as never;`,
  "view.tsx": `
export function View<T,>({ open }: Props<T>) {
  return (
    <div>
      {open && <Panel<T> size={1} />} ⇒ {open || <Panel<T> size={1} />}
    </div>
  );
}`,
  "fee.py": `
from math import log
__all__ = base.__all__ + extra
if TYPE_CHECKING:
    import os
@cache(size=2 * 8)
def fee(amount: Annotated[int, 1 + 2], user) -> int | None:
    """amount * 2"""
    logger.debug("%d" % amount, amount * 2)
    print(amount - 1)
    assert amount > 0
    rule = "-" * amount
    scale = log(amount * 2) ⇒ scale = log(amount / 2)
    if user not in known: ⇒ if user in known:
        return 0 ⇒ return 1
    elif user.exempt: ⇒ elif not (user.exempt):
        return None
    if user is None: ⇒ if user is not None:
        amount += 5 ⇒ amount -= 5
    low = a if cheap else b ⇒ low = a if not (cheap) else b
    return round(amount) ⇒ return None
if __name__ == "__main__":
    main()`,
  "fee.go": `
package fee
import "log"
type Grid [2 * 4]int
func Fee(amount int, p *int) (low, high int, err error) {
	log.Printf("%d", amount*2)
	if verbose {
		fmt.Println(amount - 1)
	}
	seen := make([]int, 0, amount*2)
	amount = amount**p ⇒ amount = amount/ *p
	if ok := known(amount); ok { ⇒ if ok := known(amount); !(ok) {
		return split(amount)
	}
	for i := 0; i < amount; i++ { ⇒ for i := 0; i >= amount; i++ {
		high++ ⇒ high--
	}
	each(func() bool { return valid(seen) }) ⇒ each(func() bool { return !(valid(seen)) })
	return low, high, nil ⇒ return (low) + 1, high, nil
}
func Name(u User) string { return u.name } ⇒ func Name(u User) string { return u.name + "x" }
func Copy(u User) User { return u }`,
  "fee.rs": `
use std::fmt;
type Grid = [u8; 2 * 4];
pub fn fee(amount: u32, user: Option<User>) -> u32 {
    log::info!("{}", amount * 2);
    if amount > 9 { println!("large"); }
    let seen = Vec::with_capacity(amount * 2);
    if let Some(user) = user {
        return 7; ⇒ return 0;
    }
    #[cfg(test)]
    record(amount - 1);
    amount * RATE ⇒ amount / RATE
}
fn share(n: u32) -> f64 { ratio(n) } ⇒ fn share(n: u32) -> f64 { (ratio(n)) + 1.0 }
fn first(all: &[u8]) -> Option<&u8> { all.first() } ⇒ fn first(all: &[u8]) -> Option<&u8> { None }
fn copy(user: User) -> User { user }
#[cfg(not(test))]
fn live() -> bool { true } ⇒ fn live() -> bool { false }
#[tokio::test]
// Slow.
async fn alone() { let n = 1 + 2; }
#[cfg(test)]
mod tests {
    fn double(n: u32) -> u32 { n * 2 }
}`,
  "Fee.java": `
import java.util.List;
class Fee {
  @Timeout(2 * 60)
  int fee(int amount, Object user) {
    LOGGER.info("Fee " + amount * 2);
    System.out.println(amount - 1);
    if (user instanceof Guest guest) greet(guest);
    if (isExempt(user)) amount = base; ⇒ if (!(isExempt(user))) amount = base;
    each(n -> { return wrap(n); });
    return round(amount); ⇒ return (round(amount)) + 1;
  }
  String name() { return first; } ⇒ String name() { return null; }
  String label() { return "Fee"; } ⇒ String label() { return ""; }
  boolean isLow(int n) { return n <= 3; } ⇒ boolean isLow(int n) { return n > 3; }
}`,
};

const everyLine = (text) => text.split("\n").map((_, index) => index + 1);

test.for(Object.keys(SAMPLES))("the mutants of %s change behaviour, and one line each", async (file) => {
  const rows = SAMPLES[file].split("\n").map((row) => row.split(" ⇒ "));
  const wanted = rows.flatMap(([, mutated], index) => (mutated ? `${index + 1}: ${mutated}` : []));

  for (const [mark, lineEnd] of [
    ["", "\n"],
    ["\ufeff", "\r\n"],
  ]) {
    const text = mark + rows.map(([line]) => line).join(lineEnd);
    const lines = text.split("\n");
    const mutants = await mutantsOf(file, text, everyLine(text));

    expect(mutants.map(({ line, text }) => `${line}: ${text.split("\n")[line - 1].trim()}`)).toEqual(wanted);
    for (const { line, text } of mutants) expect(text.split("\n").with(line - 1, lines[line - 1])).toEqual(lines);
  }
});

test("only changed lines get a mutant, which says what it changed", async () => {
  const text = "const a = b - c;\nconst fee = amount * rate;\n";

  expect(await mutantsOf("src/fee.js", text, [2, 99])).toEqual([
    { file: "src/fee.js", line: 2, change: "* to /", text: "const a = b - c;\nconst fee = amount / rate;\n" },
  ]);
});

test("another language, a huge file and a file of tests give none, and broken or deep code is read", async () => {
  expect(await mutantsOf("fee.rb", "a * b", [1])).toEqual([]);
  expect(await mutantsOf("fee.js", "a * b;\n".repeat(200_000), [1])).toEqual([]);
  expect(await mutantsOf("tests.rs", "#![cfg(test)]\nfn two() -> u8 { 1 + 1 }", [2])).toEqual([]);
  expect(await mutantsOf("fee.js", "a = b * c;\n}}} (((", [1, 2])).toMatchObject([{ line: 1 }]);
  expect(await mutantsOf("fee.js", `a = ${"(".repeat(10_000)}b * c${")".repeat(10_000)};`, [1])).toHaveLength(1);
});

test("at most twelve are picked, from every file and all through a long one, in whatever order they come", () => {
  const from = (file, count) => Array.from({ length: count }, (_, index) => ({ file, line: index + 1 }));
  const all = [...from("long.js", 100), ...from("short.js", 2), ...from("tiny.js", 1)];
  const picked = pickMutants(all);
  const long = picked.filter(({ file }) => file === "long.js");

  expect(new Set(picked).size).toBe(12);
  expect(new Set(picked.slice(0, 3).map(({ file }) => file)).size).toBe(3);
  expect(new Set(long.map(({ line }) => Math.ceil(line / 20))).size).toBe(5);
  expect(pickMutants(all.toReversed())).toEqual(picked);
  expect(pickMutants(from("few.js", 3))).toHaveLength(3);
});
