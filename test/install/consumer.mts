// A user's program, which is type-checked against the installed declarations and then run.
import { type Agent, checkPlan, DeputantError, delegate, type Run, type RunStatus } from "deputant";

const echo: Agent = {
  capabilities: {
    resume: false,
    toolAllowList: false,
    usage: false,
    turnLimit: false,
    mcp: false,
  },
  run: async (turn) => ({ kind: "finished", text: turn.role }),
};

const run = await delegate({ prompt: "Name your role." }, { agent: "echo", customAgents: { echo } });
const view = await run.result();
const status: RunStatus = view.status;
const refused = await checkPlan({ path: "missing.md" }).catch((error) => error instanceof DeputantError);
console.log(status, view.tasks[0]?.result, refused);
await run.close();

// @ts-expect-error The options are typed.
export const mistyped = () => delegate({ prompt: "" }, { jobs: "many" });
// @ts-expect-error The journal is internal.
export type Journal = Run["journal"];
// @ts-expect-error So are a run's folders.
export type Layout = Run["layout"];
