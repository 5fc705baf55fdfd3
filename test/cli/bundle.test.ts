import { expect, test } from "vitest";
import { project } from "../support/project.ts";

test("the built command can read YAML, which it loads only when needed", async () => {
  const p = project({ files: { ".agents/probe.md": "---\ntargets: []\n---\nLook.\n" } });
  const { stderr } = await p.cli(["review", "--lenses", "probe", ...p.flags]);

  expect(stderr).toContain('"targets" must list what it probes');
});
