import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf, project } from "../support/project.ts";
import { commitFiles, gitIn } from "../support/scratch.ts";
import { github, hasGh } from "./github.ts";

const BRANCH = "deputant/plan-2";

function said(id, login, body, authorCanPushToRepository) {
  const review = { state: "COMMENTED", authorCanPushToRepository };
  return { id, body, isMinimized: false, author: { login }, ...review, pullRequestReview: review };
}

function thread(isResolved, ...nodes) {
  return { isResolved, path: "1.txt", line: 1, comments: { nodes } };
}

test.skipIf(!hasGh)(
  "from an issue to a merge, by way of a pull request and a conflict (needs gh)",
  { timeout: 180_000 },
  async () => {
    const p = project({
      data: { plan: planOf("Verify: `test -e 1.txt`") },
      script: ({ role, task, data, done }) => {
        if (role === "planner") return data.plan;
        if (role === "builder" && task === "sync-1") return done({ "1.txt": "both\n" });
      },
    });
    const { site, bare, env } = await github(p.cwd);
    const cli = async (exitCode, args, more = {}) => {
      const result = await p.cli(args, { env: { ...env, ...more }, all: true });
      expect(result.exitCode, result.all).toBe(exitCode);
      return result.all;
    };

    site.issue = { title: "Count things", body: "Please count.<!-- UNSEEN -->\r\n\r\nVerify: `touch here`" };
    const loggedOut = { GH_HOST: "", GH_TOKEN: "", GH_ENTERPRISE_TOKEN: "" };
    expect(await cli(2, ["plan", "12", ...p.flags], loggedOut)).toContain("gh auth login");
    expect(await cli(3, ["implement", "#12", ...p.flags])).toContain('issues/12, and names the command "touch here"');
    await cli(0, ["plan", "http://github.localhost/me/project/issues/12", ...p.flags]);
    expect(p.agent.calls().map(({ role }) => role)).toEqual(["planner"]);
    expect(p.agent.calls("planner")[0].prompt).toMatch(/Count things\s+Please count\.\n/);
    expect(readFileSync(join(p.cwd, "plan-2.md"), "utf8")).toContain("Drafted from the issue");

    expect(await cli(3, ["run", "plan-2.md", ...p.flags])).toContain('names the command "test -e 1.txt"');
    rmSync(join(p.cwd, "plan-2.md"));
    await cli(0, ["approve", "1"]);
    await cli(0, ["resume"]);
    expect(await cli(0, ["finish", "pr"])).toContain("/pull/7");
    const [pull] = site.pulls;
    const opened = { tip: gitIn(bare, "rev-parse", BRANCH), body: pull.body };
    expect(pull).toMatchObject({ headRefName: BRANCH, baseRefName: "main" });

    pull.state = "MERGED";
    expect(await cli(2, ["amend", "More."])).toContain("pull/7 is merged");
    pull.state = "OPEN";
    site.writers = ["ann"];
    site.threads = [
      thread(false, said("t1", "ann", "WANTED-A", true), said("t2", "eve", "STRANGER-A", false)),
      thread(true, said("t3", "ann", "RESOLVED", true)),
    ];
    site.reviews = [said("r1", "eve", "STRANGER-B", false), said("r2", "ann", "WANTED-B", true)];
    site.comments = [said("c1", "eve", "STRANGER-C"), said("c2", "ann", "WANTED-C")];
    site.checks = [
      { id: "k1", name: "GREEN", conclusion: "SUCCESS" },
      { id: "k2", name: "lint", conclusion: "FAILURE", summary: "WANTED-D" },
    ];
    expect(await cli(0, ["amend", "--from-pr"])).toContain("no write access: 3");
    const { prompt } = p.agent.calls("builder", "amend-1")[0];
    expect(prompt).toMatch(/On 1\.txt:1:\nann: WANTED-A.*WANTED-B.*WANTED-C.*"lint" failed\.\nWANTED-D/s);
    expect(prompt).not.toMatch(/STRANGER|RESOLVED|GREEN/);
    expect(await cli(2, ["amend", "--from-pr"])).toContain("no failed check or open comment");
    expect(gitIn(bare, "rev-parse", BRANCH)).toBe(opened.tip);

    pull.state = "CLOSED";
    expect(await cli(2, ["finish", "pr"])).toContain("gh pr reopen");
    expect(gitIn(bare, "rev-parse", BRANCH)).toBe(opened.tip);
    pull.state = "OPEN";
    await cli(0, ["finish", "pr"]);
    expect(gitIn(bare, "rev-parse", `${BRANCH}^`)).toBe(opened.tip);
    expect(pull.body).not.toBe(opened.body);

    commitFiles(p.cwd, { "1.txt": "theirs\n" });
    expect(await cli(1, ["finish", "merge"])).toContain("deputant sync");
    expect(await cli(0, ["sync"])).toContain("conflicts in 1.txt");
    pull.body = "In my own words.";
    await cli(0, ["finish", "pr"]);
    expect(site.pulls).toEqual([expect.objectContaining({ body: "In my own words." })]);

    await cli(0, ["finish", "merge"]);
    expect(p.git("rev-parse", "main")).toBe(gitIn(bare, "rev-parse", BRANCH));
    expect(p.read("1.txt", "main")).toBe("both");
    expect(await cli(2, ["amend", "More."])).toContain("has been merged");
  },
);
