// Calls one function of the library, in the caller's folder and environment, and prints its median seconds.
import { text } from "node:stream/consumers";
import { medianSeconds } from "./measure.js";

const library = await import("../dist/index.js");
const { name, input, options, rounds } = JSON.parse(await text(process.stdin));

async function call() {
  const made = await library[name](input, options);
  const view = await made.result?.();
  if (view && view.status !== "done") throw new Error(`${name} ended as ${view.status}.`);
}

await call();
console.log(String(await medianSeconds([call], rounds)));
