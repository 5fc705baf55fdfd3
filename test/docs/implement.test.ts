import { expect, test } from "vitest";
import { runExamples } from "./examples.ts";

test("the manual's example of implement ends with the change on main", async () => {
  const { git } = await runExamples("docs/delegating.md", {
    heading: "Implement",
    script: ({ role, done }) => {
      if (role !== "builder") return;
      const changedFiles = [{ path: "src/greet.js", change: "Adds greet." }];
      const planMapping = [{ item: "Add greet", status: "done" }];
      return done(
        { "src/greet.js": "exports.greet = (name) => 'Hello, ' + name + '!';\n" },
        { changedFiles, planMapping },
      );
    },
  });

  expect(git("show", "main:src/greet.js")).toContain("Hello");
});
