import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { planOf, project } from "../support/project.ts";
import { writeFiles } from "../support/scratch.ts";

test("a secret that a builder copies into a file goes back to it, unless the repository has that value", async () => {
  const p = project({
    files: { ".gitignore": ".env\n", "compose.yml": "password: local-password\n" },
    script: ({ role, n, done, sh }) => {
      if (role !== "builder") return;
      sh(n === 1 ? "(echo first; cat .env) >1.txt; printf '\\0' | cat - .env >blob" : "rm blob; tail -1 .env >1.txt");
      return done();
    },
  });
  writeFiles(p.cwd, { ".env": "API_KEY=dummy-dotenv-secret\nDB_PASSWORD=local-password\n" });
  const { status } = await p.run({ sandbox: { enabled: false, files: [".env"] } });

  expect([status, p.read("1.txt")]).toEqual(["done", "DB_PASSWORD=local-password"]);
  expect(p.agent.calls("builder")[1].prompt).toMatch(/1\.txt:2 holds .*secret.*blob:1 holds/s);
});

test("a secret in a plan or a flag is not stored, and the commands that hold it still work after a resume", async () => {
  const secret = "dummy-variable-secret";
  const isGiven = `test "$(echo ${secret} | wc -c)" -eq ${secret.length + 1}`;
  vi.stubEnv("DEPLOY_TOKEN", secret);
  const plan = planOf(`Approval: required\nVerify: \`${isGiven}\`\n\nLog in with ${secret}.`);
  const p = project({ plan: plan.replace("Step 1", `Use ${secret}`) });
  const { run } = await p.run({ test: isGiven, agent: `${p.agent.spec} && ${isGiven}` });
  run.request({ type: "approve", task: "1" });

  vi.stubEnv("DEPLOY_TOKEN", undefined);
  await expect(p.resume(run)).rejects.toThrow(/needs the value of DEPLOY_TOKEN/);
  vi.stubEnv("DEPLOY_TOKEN", secret);
  writeFiles(p.cwd, {
    "plan.md": readFileSync(join(p.cwd, "plan.md"), "utf8").replace("Keep it", `${secret}: keep it`),
  });
  expect((await p.resume(run, { setup: isGiven })).status).toBe("done");

  const { root } = run.layout;
  const files = readdirSync(root, { recursive: true }).filter((name) => statSync(join(root, name)).isFile());
  expect(files.filter((name) => readFileSync(join(root, name), "latin1").includes(secret))).toEqual([]);
  expect(p.git("log", "--format=%B", "main..deputant/plan")).not.toContain(secret);
  expect(p.read("plan.md")).toContain("[x] Do step 1");
});
