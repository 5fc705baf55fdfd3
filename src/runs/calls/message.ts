import { DeputantError, hasCode } from "../../errors.ts";
import type { RunView, TaskView } from "../../views/view.ts";
import type { Run } from "../run.ts";
import type { Call, Reply } from "./reply.ts";

/** Either the message is recorded, and the run is live or needs a resume, or there is nothing to wait for. */
type Delivery = { live: boolean } | Reply;

/** A model's words answer or instruct. "approve" and "merge" only put that choice to the person. */
export async function deliver(run: Run, sent: { task?: string; message: string }, call: Call): Promise<Delivery> {
  const view = run.view();
  const word = sent.message.trim().toLowerCase().replace(/\.$/, "");
  const asking = view.tasks.filter((task) => task.waitingFor === "answer" && !task.with);
  if (word === "merge" && view.branch && asking.length === 0) return merge(run, view, call);

  const gated = view.tasks.filter((task) => task.question && task.waitingFor !== "answer" && !task.with);
  const task = addressee(view, sent.task, word === "approve" && gated.length > 0 ? gated : asking);
  if (word === "approve" && gated.includes(task)) return approve(run, task, call);
  return run.request({ type: task.waitingFor === "answer" ? "answer" : "tell", task: task.id, text: sent.message });
}

function addressee({ id, tasks }: RunView, named: string | undefined, waiting: TaskView[]): TaskView {
  const likely = waiting.length > 0 ? waiting : tasks;
  const [task, another] = named === undefined ? likely : tasks.filter((each) => each.id === named);
  if (task && !another) return task;
  const ids = likely.slice(0, 20).map((each) => `${id}/${each.id} (${each.title})`);
  const problem = named === undefined ? "has several tasks" : `has no task ${named}`;
  throw new DeputantError("bad-request", `${id} ${problem}. Send the message to one of these ids:\n${ids.join("\n")}`);
}

async function approve(run: Run, { id, title, question }: TaskView, call: Call): Promise<Delivery> {
  const agreed = await call.confirm?.(`Task ${id} of ${run.id}: ${title}\n${question}\nApprove it?`);
  if (agreed) return run.request({ type: "approve", task: id });
  const commands = `deputant approve ${id} --run ${run.id}, then deputant resume --run ${run.id}`;
  return { kind: "question", id: run.id, text: refusal(agreed, "approve it", commands) };
}

async function merge(run: Run, { id, status, branch }: RunView, call: Call): Promise<Reply> {
  if (status !== "done") {
    throw new DeputantError("bad-request", `${id} is ${status}. Only a run that is done is merged.`);
  }
  let agreed: boolean | undefined;
  const approve = async (proposal: string): Promise<boolean> => {
    agreed = await call.confirm?.(`${proposal}\nGo ahead?`);
    return agreed === true;
  };
  try {
    const { finished } = await run.finish("merge", { approve, signal: call.signal });
    return { kind: "result", id, text: `Merged ${branch} into ${finished?.detail}.` };
  } catch (error) {
    if (!hasCode(error, "declined")) throw error;
    return { kind: "question", id, text: refusal(agreed, "merge it", `deputant finish merge --run ${id}`) };
  }
}

function refusal(agreed: boolean | undefined, what: string, commands: string): string {
  return agreed === false
    ? `The person chose not to ${what}. Nothing has changed.`
    : `Only the person can ${what}. Do not run this yourself; ask them to:\n${commands}`;
}
