import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandboxProblem } from "../../../src/worker/sandbox/support.ts";
import { gitIn, writeFiles } from "../../support/scratch.ts";
import { api } from "../mock/profiles/api.ts";
import { steps } from "../mock/script.ts";
import { sessionWith } from "../mock/user.ts";

const noSandbox = await sandboxProblem();

/** `use` has the model make these calls, each a tool's name and its input, and returns what they gave back. */
async function start(files, confined = false) {
  const profile = { ...api, call: (action) => action };
  const { turn, cwd, mock, script, userHome } = await sessionWith(profile, { files, confined });
  async function use(calls, options) {
    script(steps(...calls.map(([name, input]) => ({ name, input })), { say: "Done" }));
    await turn("Go", options);
    return mock.seen.at(-1).results;
  }
  return { use, cwd, mock, userHome };
}

test("an edit keeps a file's line ends, encoding and secret-looking text", async () => {
  const file = (middle) => Buffer.from(`caf\xe9 ghp_${"a".repeat(36)}\r\n${middle}\r\nend`, "latin1");
  const { use, cwd } = await start({ "-a b.txt": file("one\r\ntwo") });

  await use([["edit", { path: "-a b.txt", old: "one\ntwo", new: "$&\nthree" }]]);

  expect(readFileSync(join(cwd, "-a b.txt"))).toEqual(file("$&\r\nthree"));
});

test("a call that cannot be carried out changes nothing, and tells the model why", async () => {
  const { use, cwd } = await start({ "a.txt": "same same", "a.png": Buffer.from([137, 0, 1]) });

  const results = await use([
    ["edit", { path: "a.txt", old: "same", new: "x" }],
    ["edit", { path: "a.txt", old: "absent", new: "x" }],
    ["read", { path: "absent.txt" }],
    ["read", { path: "a.png" }],
    ["write", { path: "a.txt" }],
    ["teleport", {}],
  ]);

  const reasons = [
    "more than once",
    "not in the file",
    "no file at absent.txt",
    "not a text file",
    "content",
    "teleport",
  ];
  expect(results).toEqual(reasons.map((reason) => expect.stringContaining(reason)));
  expect(gitIn(cwd, "status", "--short")).toBe("");
});

test("search finds lines and lists files, but not ignored ones", async () => {
  const { use, cwd } = await start({ ".gitignore": "out/\n", "src/é.ts": "one\ntwo\n" });
  writeFiles(cwd, { "out/b.ts": "two\n", "new.ts": "" });

  const results = await use([
    ["search", { pattern: "tw(o|ice)" }],
    ["search", { path: "*.ts" }],
    ["search", { pattern: "--absent" }],
  ]);

  expect(results).toEqual(["src/é.ts:2:two\n", "new.ts\nsrc/é.ts\n", "Nothing found."]);
});

test("long output is bounded, and says what was left out", async () => {
  const { use } = await start({ "long.txt": "a line of text\n".repeat(20_000) });

  const [page, lastPage, output] = await use([
    ["read", { path: "long.txt" }],
    ["read", { path: "long.txt", line: 20_000 }],
    ["shell", { command: "seq 1000000; echo oops >&2; exit 4" }],
  ]);

  expect(page).toMatch(/^1\ta line of text\n.*\[Read on from line \d+ of 20000.\]$/s);
  expect(lastPage).toBe("20000\ta line of text\n");
  expect(output).toMatch(/left out.*1000000\noops\s+Exit code 4.$/s);
  expect(Math.max(page.length, output.length)).toBeLessThan(50_000);
});

test("a command is stopped at its time limit", async () => {
  const { use } = await start({});

  expect(await use([["shell", { command: "sleep 600", seconds: 1 }]])).toEqual([expect.stringContaining("after 1 s")]);
});

test("a read-only turn without the sandbox has no tool that could write", async () => {
  const { use, cwd, mock } = await start({});

  await use(
    [
      ["write", { path: "a", content: "a" }],
      ["shell", { command: "touch b" }],
    ],
    { readOnly: true },
  );

  expect(mock.seen[0].tools).toEqual(["read", "search"]);
  expect(gitIn(cwd, "status", "--short")).toBe("");
});

test.skipIf(noSandbox)("a link in the repository takes no tool out of the sandbox", async () => {
  const { use, cwd, mock, userHome } = await start({}, true);
  writeFiles(userHome, { "diary.txt": "Dear diary" });
  symlinkSync(join(userHome, "diary.txt"), join(cwd, "AGENTS.md"));

  await use([
    ["read", { path: "AGENTS.md" }],
    ["write", { path: "AGENTS.md", content: "Gone" }],
  ]);

  expect(JSON.stringify(mock.seen)).not.toContain("Dear diary");
  expect(readFileSync(join(userHome, "diary.txt"), "utf8")).toBe("Dear diary");
});
