import { expect, test } from "vitest";
import { acceptDraft } from "../../src/plan/drafted.ts";
import { readPlan } from "../../src/plan/read.ts";
import { movedPlan, tick } from "../../src/plan/tick.ts";
import { describePlan, planView } from "../../src/views/plan-view.ts";
import { fixture, order, read } from "./plans.ts";

const open = (text) => read(text).tasks.flatMap((task) => (task.done || task.optional ? [] : task.title));
const PROSE = "The exporter is slow.\nIt reads each row twice.\nWe will stream it.\nThe format stays.\n".repeat(3);

test.each([
  ["- [x] T001 A\n- [!] T002 B\n- [🔄] T003 C\n- [✅] T004 D\n- [ x] T005 E\n- [WIP] T006 F", ["B", "C", "F"]],
  ["- [ ] A\n\n## Sources\n- [1] A paper", ["A"]],
  ["- [x] T001 A\n  - [ ] its index", ["A"]],
  ["- [x] Task: A\n  - [ ] its index\n- [x] Task: B", ["A"]],
  ["## Phase 1: A ✅\n## Phase 2: B (complete)\n## Phase 3: Mark as complete", ["Mark as complete"]],
  ["## Phase 1 (done)\n### Task 1: A\n## Phase 2\n### Task 2: B", ["B"]],
  ["## To do\n- A\n## Done\n- B", ["A"]],
  ["## Bugs\n- [ ] A\n- [ ] B\n## Phase 2\n- [ ] C", ["A", "B", "C"]],
  ["# タスク一覧\n- [x] T001 A\n- [ ] T002 B", ["B"]],
  ["# ✅ To do\n- [ ] Hide completed rows\n- [ ] B", ["Hide completed rows", "B"]],
  ["## Step 1: Hide completed rows\n## Success criteria\n- ✅ It is fast", ["Hide completed rows"]],
  ["## Phase 1: A ✅\n## Phase 2: B (in progress)\n## Phase 3: C", ["B (in progress)", "C"]],
  [`## Phase 1: A\n${PROSE}- [ ] It works\n## Phase 2: B\n${PROSE}- [ ] It is fast`, ["A", "B"]],
  ["## Step 1: A\n**Status:** Complete\n## Step 2: B\nStatus: Not started\n## Step 3: C\nStatus: Skipped", ["B"]],
  ["## Steps\n1. A\n## Exit checks\n- [ ] The tests pass", ["A"]],
  ["## In progress\n- [ ] A\n## Cancelled\n- [ ] B", ["A"]],
  ["## Stage 1: A\n**狀態（Status）**: Complete\n## Stage 2: B", ["B"]],
  ["## Phase 1: A\n- [x] a\n## Phase 2: B\n1. Build it\n### Later\n- [ ] Tune it", ["B"]],
  ["## Task 1: Show ✅ on a row\n## Task 2: Filter (done, open)", ["Show ✅ on a row", "Filter (done, open)"]],
  [`${PROSE}## Phases\n- [x] Phase 1: A\n- [ ] Phase 2: B`, ["Phase 2: B"]],
  ["## Sprint backlog\n| Ticket | Description | Status |\n|-|-|-|\n| S3-1 | A | Planned |", ["A"]],
  [`## Solution\n${PROSE}## Implementation\n### 1. A\n### 2. B`, ["A", "B"]],
  [`## Story\n${PROSE}## Tasks / Subtasks\n- [ ] A`, ["A"]],
  ["## Steps\n1. ~~A~~\n2. B", ["B"]],
  [`${PROSE}## To do\n- [ ] A\n## Exit checks\n- [ ] The tests pass`, ["A"]],
  ["## Changes\n### 1. A\n### 2. B\n## Steps\n1. Branch\n2. Commit", ["A", "B"]],
  ["## Phase 1\n| Task | Description | Completed |\n|-|-|-|\n| TASK-001 | A | ✅ |\n| TASK-002 | B | |", ["B"]],
])("%j leaves %j to do", (text, titles) => {
  expect(open(text)).toEqual(titles);
});

test.each([
  ["numbered chapters", "## 1. Vision\nTrack it.\n## 2. Risks\nLoss.", 1],
  ["chapters, one with boxes", `## 1. Goals\n- [ ] Be fast\n## 2. Screens\n${PROSE}`, 1],
  ["criteria alone", "# Export\nStream it.\n## Acceptance criteria\n- [ ] It is fast", 1],
  ["boxes beside prose", `## Design\n${PROSE}## Exit checks\n- [ ] The tests pass`, 1],
  ["boxes beside code", `## Schema\n~~~\n${PROSE}~~~\n## Deployment\n- [ ] Migrate`, 1],
  ["the parts of a design", "## Implementation\n### Layout\n### Errors", 1],
  ["boxes beside changes", "## Changes\n1. Stream it\n## To do\n- [ ] Tell the team", 2],
  ["chapters about one phase", "# Phase 3: A\n## Phase 2 summary\n## Phase 3 checklist\n- [ ] Build it", 2],
  ["a finished plan with one unmarked step", "# Export (COMPLETED)\n## Step 1: A (done)\n## Step 2: B", 1],
  ["finished steps in an unmarked phase", "## Phase 1: A\n1. Build it. (DONE)", 2],
  ["two lists of work", "## Changes\n1. Stream it\n## Steps\n1. Branch", 4],
  ["a status that is unknown", "| ID | Task | Status |\n|-|-|-|\n| 1 | A | Fertig |", 3],
  ["progress in a summary", "- [x] Task 1\n- [ ] Task 2\n## Task 1: A\n## Task 2: B", 1],
  ["progress in a table", "| Phase | Status |\n|-|-|\n| 1 | done |\n## Phase 1: A\n## Phase 2: B", 3],
  ["a plan that calls itself finished", "# Export\nStatus: Implemented\n## Step 1: A", 2],
  ["a status that offers a choice", "## Task 1: A\nstatus: done | open", 2],
  ["spec-kit's design", "## Constitution Check\n## Phase 0: Research\n## Phase 1: Design", 1],
  ["chapters about phases, over the phases", "## Phase 1F status\n## Milestones\n### Phase 2: A", 3],
  ["a ticked status that is unknown", "## Task 1: A\nStatus: ✅ Healthy", 2],
  ["a status in the front matter", "---\nstatus: completed\n---\n## Task 1: A\n- [ ] a", 2],
  ["a finished phase with no box ticked", "## Phase 1: A COMPLETE\n- [ ] a\n## Phase 2: B\n- [x] b", 1],
  ["an open box that is struck out", "- [ ] A\n- [ ] ~~B~~", 2],
  ["steps of how a program works", `${PROSE}## Data flow\n### Step 1: Read\n### Step 2: Write`, 14],
  ["phases that the other chapters outweigh", `## Caching\n${PROSE}## Rollout plan\n### Phase 1: A\n### Phase 2: B`, 1],
  ["codes of some chapters only", `## Security\n### S1. A\n${PROSE}## Tests\n### T1. B\n### T2. C`, 1],
  ["phases with a gap", "## Phase 1: A\n## Phase 3: B", 2],
  ["a tick after an open phase", "## Phase 1: A\n## Phase 2: Test it ✅", 2],
  ["a skill", "---\ndescription: Plan a feature\n---\n## Phase 0: Research\n## Phase 1: Design", 2],
  ["a command", "Review the issue: $ARGUMENTS\n## Steps\n1. Read it", 1],
  ["a review's checklist", "# Specification quality checklist\n- [ ] It is clear", 1],
  ["a report of finished tasks", "## Tasks Completed\n| # | Task |\n|-|-|\n| 1 | A |", 1],
  ["the steps of a process", "## Process\n### Step 1: Ask\n### Step 2: Listen", 2],
  ["two bare lists", "1. A\n2. B\n\nRules:\n\n1. C", 1],
  ["the steps of two options", "## Option A\n### Step 1: A\n## Option B\n### Step 1: B", 2],
  ["the steps of two plans", "## Plan A\n### Step 1: A\n## Plan B\n### Step 1: B", 4],
])("%s: the plan is refused, and --from is named", (_, text, line) => {
  expect(() => read(text)).toThrow(new RegExp(`^plan.md:${line}: .*deputant plan --from plan.md`, "s"));
});

test.each([
  ["## Task 1: A\n- [ ] a\n## Also\n- [ ] B\n- [x] C", [4]],
  ["## Phase 1\n### Task 1: A\n## Phase 2: Later", [3]],
  ["- [x] T001 A\n- T002 B\n- [later] T003 C\n- [ ] T004 D", [2, 3]],
  ["## 1. A\n- [ ] 1.1 a\n## 2. B\nDo b.", [3]],
  ["## Task 1: A\n## Remaining tasks\n1. B", [2, 3]],
  ["## Phase 1\n- [x] A\n## Later backlog\n| P0 | B |\n## Completed tasks", [3]],
  ["## Task 1: A\n## More\n| ID | Task |\n|-|-|\n| 7 | B |", [5]],
  ["## Now\n- [x] A\n- B\n## Ideas\n- C\n## Notes\n- D", [3, 4]],
  ["### Phase 1: A\n### Phase 2: B\n## Phase 2: More\n- [ ] C", [3, 4]],
  ["## Step 1: A\n## Step 2: B\n## References\n- A paper\n## Altro\n- C", [5]],
  ["## Bugs\n- A\n## Now\n- B\n- [ ] C", [1, 4]],
  ["# Now\n- [ ] A\n# Backlog\n- B\n# Success criteria\n- [ ] It is fast", [3, 6]],
  ["## Work\n- [x] Task 1: A\n- [x] Task 2: B\n## QA results\n- [ ] Consider a cache", [5]],
  ["## Task 1: A\n## Clean up\n- B\n## Task 2: C", [2]],
  ["- [ ] T001 A\n## Notes\n- [P] tasks = different files", []],
  ["- [ ] Task 1\n## Task 1: A\n- [ ] a\n```\n- [ ] quoted\n```", []],
])("in %j, lines %j are named as not taken", (text, lines) => {
  expect(read(text).passedOver.map(({ line }) => line)).toEqual(lines);
});

test.each([
  ["## Task 1: A\n## Task 2: B\n- [x] b\n## Task 3: C", [1]],
  ["Tasks 1 and 2 are already done.\n## Task 1: A\n## Task 2: B\n## Task 3: C", [1]],
  ["> **Status update:** two are left.\n> Step 1 (#953) merged in June.\n## Step 1: A\n## Step 2: B", [1, 2]],
  ["---\nstate: DONE\n---\n# Task 1: A\n- [ ] a", [2]],
  ["Progress is kept in STATUS.md.\n## Step 1: A\n## Step 2: B", [1]],
  ["> Superseded by the new exporter.\n\n- [ ] A", [1]],
  ["Estado: concluido\n## Task 1: A\n- [ ] a", [1]],
  ["## Task 1: A\n- [ ] a\n## Outcome\nAll tasks have been completed.", [4]],
  ["## Phase 1: A (complete)\n- [x] a\n- [ ] b", [1]],
  ["Status: 60% complete\n## Step 1: A\n## Step 2: B", [1]],
  ["## Phase 1: A\n## Phase 2: B (in progress)", [2]],
  ["## 🔧 Phase 1: A\n## ✅ Phase 2: B", [2]],
  ["## Phase 1: A\n- ✅ Build it\n## Phase 2: B", [2]],
  ["## Step 1: A\n## Step 2: B\n## Completed\nAll of it.", [3]],
  ["Status: Draft\nMerge it when all tasks are done.\n## Step 1: A\n## Benefits\n- ✅ It is fast", []],
  ["## ✅ Task 1: A\n- [ ] a\n- ✅ It is fast", []],
])("in %j, lines %j are named as signs that open work is done", (text, lines) => {
  expect(read(text).mayBeDone.map(({ line }) => line)).toEqual(lines);
});

test("check says where progress may be kept outside the plan", () => {
  const plan = readPlan("## Task 1: A\n- [ ] a\n## Task 2: B", "plans/archive/a.md");

  expect(describePlan(planView(plan))).toMatch(
    /may be done already.*kept in archive\/.*no box or status to tick: 2\n/s,
  );
});

test("the steps of a file among an agent's commands are no plan", () => {
  expect(() => readPlan("## Step 1: A\n## Step 2: B", ".claude/commands/a.md")).toThrow("reads as a procedure");
});

test("a record whose status is unknown is refused", () => {
  const text = '{"tasks":[{"id":1,"title":"A","status":"wontfix"}]}';

  expect(() => readPlan(text, "t.json")).toThrow('t.json:1: "wontfix" says neither done nor open.');
});

test("a plan that has become unclear is still ticked", () => {
  const text = "Status: Done\n## Task 1: A\n- [ ] a";

  expect(tick(text, "plan.md", [{ id: "1", title: "A" }])).toBe(text.replace("[ ]", "[x]"));
});

test("GSD's tasks have their files, its checkpoints are for a person, and its summary finishes them", () => {
  const { tasks } = read(
    fixture("gsd.md"),
    '<task type="checkpoint:human-verify">',
    "<what-built>An export</what-built>",
  );

  expect(tasks.map(({ files }) => files)).toEqual([["src/csv.js", "test/csv.test.js"], ["src/button.js"], []]);
  expect(tasks[2]).toMatchObject({ kind: "manual", title: "An export" });
  expect(readPlan(fixture("gsd.md"), "02-01-PLAN.md", "# Summary").tasks.every(({ done }) => done)).toBe(true);
});

test("Conductor's manual verification is for a person", () => {
  const plan = read(
    "## Phase 1: Search and filter",
    "- [ ] Task: Filter the list",
    "    - [ ] Write the test",
    "- [ ] Task: Conductor - User Manual Verification 'Search and filter' (Protocol in workflow.md)",
  );

  expect(plan.tasks.map(({ kind }) => kind)).toEqual(["build", "manual"]);
});

test.each([
  ['<task type="auto"><name>A</name></task>', '<task type="auto" status="done"><name>A</name></task>'],
  ["|#|Task|State|\n|-|-|-|\n|1|A|complete|\n|2|B|⏳ todo|", "|#|Task|State|\n|-|-|-|\n|1|A|complete|\n|2|B|complete|"],
  ["|#|Task|Done|\n|-|-|-|\n|1|A|[ ]|", "|#|Task|Done|\n|-|-|-|\n|1|A|[x]|"],
  ["| ID | Title |\n|-|-|\n| T1 | A |", "| ID | Title |\n|-|-|\n| ✅ T1 | A |"],
  ["## Task 1: A\nStatus: Pending (ask Ops)", "## Task 1: A\nStatus: Done (ask Ops)"],
  [fixture("backlog.md"), fixture("backlog.md").replace("To Do", "Done").replaceAll("- [ ]", "- [x]")],
])("%j is ticked in its own way", (text, ticked) => {
  expect(tick(text, "plan.md", read(text).tasks)).toBe(ticked);
});

test("a Task Master subtask's need of another task orders the tasks, and its need of a sibling does not", () => {
  const task = (id, ...needs) => ({
    id,
    title: "A",
    dependencies: [],
    subtasks: [{ id: 1 }, { id: 2, dependencies: needs }],
  });
  const tasks = [task(1, "3.1"), task(2, 1, "2.1"), task(3), task(4, 3)];

  expect(order(readPlan(JSON.stringify({ tasks }), "t.json").tasks)).toBe("1<3 2 3 4<3");
});

test("a moved plan is found by its name, or by its archive", () => {
  expect(movedPlan("plans/a.md", ["src/x.js", "plans/old/2026-a.md"])).toBe("plans/old/2026-a.md");
  expect(movedPlan("plan.md", ["docs/guide.md", "archive/export.md"])).toBe("archive/export.md");
  expect(movedPlan("plan.md", ["docs/guide.md"])).toBeUndefined();
});

test("a draft may rearrange its source, and may not drop or reword any of it", () => {
  const source = "## 2. Screens\n1. Add a **list**, sorted\n   by date.\n\n| Risk | Data loss |";
  const draft = "Risk: data loss\n## Task 1: Screens\n- [ ] Add a list, sorted by date.\n";

  expect(acceptDraft(draft, source)).toBe(draft);
  expect(() => acceptDraft(draft.replace("by date", "by name"), source)).toThrow("Keep them:\n3: by date.");
});
