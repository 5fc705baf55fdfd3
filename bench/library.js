// A program that uses the library. Each message names a function, or with `run` a method of that run, and its arguments.
// It says when it is ready for one, and exits with an error unless the work succeeds.
import { getEachMessage, sendMessage } from "execa";
import * as library from "../dist/index.js";

await sendMessage("ready");
for await (const { run, name, args = [] } of getEachMessage()) {
  const owner = run ? await library.openRun(run) : library;
  const made = await owner[name](...args);
  const view = await made.result?.();
  if (view ? view.status !== "done" : made.passed === false) throw new Error(`${name} did not succeed.`);
  await Promise.all([made.close?.(), owner.close?.()]);
  await sendMessage("ready");
}
