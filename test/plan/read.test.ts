import { expect, test } from "vitest";
import { MAX_PLAN_BYTES, readPlan } from "../../src/plan/read.ts";
import { read } from "./plans.ts";

const task = (...lines) => read("## Task 1: A", ...lines).tasks[0];

test.each([
  ["plan.md", "## Task 1: A\n## Task 1: B", "plan.md:2: task 1 is a duplicate of the id on line 1."],
  ["plan.md", "- [ ] T001 A\n- [ ] t001 B", "plan.md:2: task t001 is a duplicate"],
  [
    "plan.md",
    "## Task 1: A\n## Task 2: B\nDepends on: Task 9",
    "plan.md:3: task 2 depends on task 9, which does not exist.\nTasks in this plan: 1 to 2.",
  ],
  [
    "plan.md",
    "# P\n## Task 1: A\nDepends on: 2\n## Task 2: B\nDepends on: 1",
    "plan.md:2: these tasks depend on each other in a cycle: 1 → 2 → 1.",
  ],
  ["plan.md", "## Task 1: A\nDepends on: 1", "plan.md:1: these tasks depend on each other in a cycle: 1 → 1."],
  ["plan.md", "## Task 1: A\nAllowed paths:\n\nText.", 'plan.md:2: "allowed paths" is empty.'],
  ["plan.md", " \n", "plan.md:1: no tasks found: the plan is empty."],
  ["plan.md", "# Idea\nMake it faster.", /Looked for "Task 1"[\s\S]*deputant implement/],
  ["plan.md", "---\ntodos:\n  - id: a\n    content: b: c\n---", "plan.md:4: broken YAML"],
  ["t.json", '{"tasks": [\n{"title": "A"}\n{"title": "B"}]}', "t.json:3: broken JSON: comma expected."],
  ["t.json", '{"tasks": [{"title": "A",\n"dependencies": [7]}]}', "t.json:2: task 1 depends on task 7"],
  ["t.json", '{"tasks": [\n{"id": 1}]}', "t.json:2: task 1 has no title."],
  [
    "t.json",
    '{"tasks": ["A", "A",\n{"title": "B", "dependencies": ["A"]}]}',
    't.json:2: task 3 depends on "A", the title of several',
  ],
  ["t.json", `{"tasks": [{"title": "A", "id": "${"a".repeat(201)}"}]}`, "t.json:1: this task's id has over 200"],
  ["t.json", '{"name": "package"}', "t.json:1: no tasks found."],
  ["t.yaml", "tasks:\n  - title: A\n   completed: false", "t.yaml:3: broken YAML"],
])("%s: %j is refused with its place", (name, text, message) => {
  expect(() => readPlan(text, name)).toThrow(message);
});

test("plans past the limits are refused", () => {
  expect(() => read("あ".repeat(MAX_PLAN_BYTES / 3 + 1))).toThrow("over the limit of 5 MB");
  expect(() => read("- [ ] a\n".repeat(5001))).toThrow("plan.md has 5001 tasks, and the limit is 5000");
  // The broken end shows that the parser was never started.
  expect(() => readPlan(`tasks: # all\n${"  - title: a\n".repeat(5001)}"`, "t.yaml")).toThrow("t.yaml has 5001 tasks");
  const steps = "      - a\n".repeat(5001);
  expect(readPlan(`tasks:\n  -\n    title: a\n    steps:\n${steps}notes:\n  - b`, "t.yaml").tasks).toHaveLength(1);
  expect(() => readPlan("[".repeat(50_000), "t.json")).toThrow("nested too deeply");
});

test("fields are read, bold or not", () => {
  const { fields } = task(
    "**Allowed paths:** src/**, test/*.{js,ts}",
    "- **Allowed tools**: Read, Bash(npm test)",
    "BUDGET: 50k tokens, $1.50, 1h 30m and 40 tool calls",
    "Stop when: the schema must change",
    "Verify: `npm run lint`",
    "Agent: fast",
    "Approval： required",
  );

  expect(fields).toEqual({
    allowedPaths: ["src/**", "test/*.{js,ts}"],
    allowedTools: ["Read", "Bash(npm test)"],
    budget: { text: expect.any(String), tokens: 50_000, cost: 1.5, ms: 5_400_000, toolCalls: 40 },
    stopWhen: "the schema must change",
    verify: ["npm run lint"],
    agent: "fast",
    approval: true,
  });
});

test("an allowed path may start with a glob", () => {
  expect(task("Allowed paths: **/*.md").fields.allowedPaths).toEqual(["**/*.md"]);
  expect(task("**Allowed paths:**", "- `docs/**`", "- **/*.md").fields.allowedPaths).toEqual(["docs/**", "**/*.md"]);
});

test("text that only looks like a field sets no limit", () => {
  const { fields } = task(
    "- Budget: 30 attempts, 1 second apart",
    "- Approval: a manager signs",
    "```",
    "Agent: x",
    "```",
  );

  expect(fields).toEqual({ budget: { text: "30 attempts, 1 second apart" } });
});

test.each([
  ["Verify: npm test -- greet", ["npm test -- greet"]],
  ["Verify: test -f src/a.js", ["test -f src/a.js"]],
  ["Verify: `mytool --check`", ["mytool --check"]],
  ['Verify: `grep -q "（了）" a.txt`', ['grep -q "（了）" a.txt']],
  ["Verify: run `go vet ./...` and `make test`; both must pass", ["go vet ./...", "make test"]],
  ["**Verify:**\n- `cargo test` passes\n- The page loads", ["cargo test"]],
  ["Verify: make sure it works", undefined],
  ["Verify: git history is clean", undefined],
  ["Verify: `parse()` returns null", undefined],
  ["Verify: `src/a.js`", undefined],
  ["Verify: `npm test` fails", undefined],
  ["Verify: `npm test`\nExpected: FAIL with a missing module", undefined],
  ["**Step 2: Run it to verify it fails**\nVerify: `npm test`", undefined],
  ["Verify: `npm run dev`", undefined],
  ["Verify: `curl localhost:<port>`", undefined],
  ["- [ ] Verify: `npm test`", undefined],
  ["Run: `npm test`", undefined],
])("%j gates on %j", (text, commands) => {
  expect(task(text).fields.verify).toEqual(commands);
});

test("claims are clean paths", () => {
  const { files } = task(
    "**Files:**",
    "",
    "- Create: `./src/a.ts`, `src/b.ts` (exports `c.d`)",
    "- Modify: `src/c.ts:10-20,44` — see `src/x.ts`",
    "- Modify: app/[id]/page.tsx",
    "- Modify: `app/(shop)/cart.tsx`",
    "- Modify: `src\\win.ts`",
    "- Test: Manual testing",
    "- Reference: `docs/read-only.md`",
    "- Delete: `/etc/hosts`, `../other/a.ts`, `old/`",
  );

  expect(files).toEqual([
    "src/a.ts",
    "src/b.ts",
    "src/c.ts",
    "app/[id]/page.tsx",
    "app/(shop)/cart.tsx",
    "src/win.ts",
    "old/",
  ]);
});

test("a one-line task claims the files that it changes", () => {
  const [{ files }] = read("- [ ] Add Node.js and/or `req.body` to src/a.ts and `README.md`, per spec.md.").tasks;

  expect(files).toEqual(["src/a.ts", "README.md"]);
});

test.each([
  ["Manual verification on a phone", "manual"],
  ["Rotate the key (manual)", "manual"],
  ["手動確認", "manual"],
  ["Get a key. This step is for a person.", "manual"],
  ["Merge feature branch to main", "manual"],
  ["Write the user manual", "build"],
  ["Manual refresh button", "build"],
  ["Manual testing guide", "build"],
  ["Verify that the build passes", "verify"],
  ["Final checkpoint - Ensure all tests pass", "verify"],
  ["チェックポイント - 全テストが通ることを確認", "verify"],
  ["チェックポイント: 保存機能を実装", "build"],
  ["Verify the token's signature", "build"],
  ["Run the tests and fix what breaks", "build"],
])("%j is a %s task", (title, kind) => {
  expect(read(`- [ ] ${title}`).tasks[0].kind).toBe(kind);
});

test("a task is optional when it or its phase says so", () => {
  const plan = read(
    "- [ ] Add optional fields",
    "- [ ] Cache it (optional)",
    "## Extras (Optional)",
    "- [ ] Add themes",
  );

  expect(plan.tasks.map((each) => each.optional)).toEqual([false, true, true]);
});

test("a task behind a terminal colour code is an error, not a lost task", () => {
  expect(() => readPlan("## Task 1: One\n\n\u001b[1m## Task 2: Two\u001b[0m\n", "plan.md")).toThrow(
    /plan\.md:3: .*colour code/,
  );
});
