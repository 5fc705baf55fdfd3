import { RECIPES } from "../../core/recipes.ts";
import { looseUnit } from "../../core/tasks.ts";
import { digestOf } from "../../journal/layout.ts";
import { oneLine } from "../../text.ts";
import type { RunOptions } from "../options.ts";
import { readInput } from "../read-input.ts";
import type { Run } from "../run.ts";
import { setOut, start } from "../start.ts";

export async function delegate(job: { prompt: string; description?: string }, options: RunOptions = {}): Promise<Run> {
  const { text } = await readInput({ text: job.prompt }, "prompt");
  const outset = await setOut(RECIPES.delegate, options);
  const { cwd } = outset.project;
  const title = oneLine(job.description || text, 72);
  return start(outset, {
    run: { title, folder: cwd, cwd, base: "" },
    source: { context: "", digest: digestOf(text), documents: [] },
    tasks: [{ unit: looseUnit({ id: "1", title, text }), role: "delegate" }],
  });
}
