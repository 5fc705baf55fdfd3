import type { RunView } from "./view.ts";

/** A moment at which a person should look at a run. */
export interface Attention {
  event: "needs-person" | "ended";
  run: string;
  title: string;
  status: RunView["status"];
  task?: string;
  message: string;
}

/** Returns a function that is shown a run again and again, and names each such moment once. */
export function attentionWatcher(): (view: RunView) => Attention[] {
  const told = new Set<string>();
  return ({ id: run, title, status, tasks }) => {
    const moments = tasks.flatMap(({ id: task, status: standing, question, detail, with: leader }): Attention[] => {
      const message =
        standing === "blocked" ? `Task ${task} is blocked: ${detail}` : question && `Task ${task}: ${question}`;
      return message && !leader ? [{ event: "needs-person", run, title, status, task, message }] : [];
    });
    if (status !== "running") moments.push({ event: "ended", run, title, status, message: `${title}: ${status}` });
    const fresh = moments.filter(({ message }) => !told.has(message));
    told.clear();
    for (const { message } of moments) told.add(message);
    return fresh;
  };
}
