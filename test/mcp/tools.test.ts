import { expect, test } from "vitest";
import { project } from "../support/project.ts";
import { connect } from "./client.ts";

test("Delegate returns the child's final text and nothing else", async () => {
  const here = project({ script: () => "  Two\n\nlines \u001b[1m```\n" });
  const { delegate } = await connect(here);

  expect(await delegate("Count the lines.")).toEqual({ text: "  Two\n\nlines \u001b[1m```", isError: false });
});

test("RunPlan returns an id at once, and the run outlives the client", async () => {
  const here = project({ script: async ({ role, until }) => void (role === "builder" && (await until("go"))) });
  const first = await connect(here);
  const { id } = await first.call("RunPlan", { path: "plan.md" });
  await first.client.close();
  here.agent.mark("go");

  const { call } = await connect(here);
  expect(await call("TaskOutput", { id, wait: true })).toMatchObject({ id, isError: false });
  expect(here.filesOn()).toContain("1.txt");
});
