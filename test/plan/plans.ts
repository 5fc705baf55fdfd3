import { readdirSync, readFileSync } from "node:fs";
import { parse } from "yaml";
import type { Plan } from "../../src/plan/plan.ts";
import { readPlan } from "../../src/plan/read.ts";

const folder = new URL("../fixtures/plans/", import.meta.url);

const STATE = /^(?:status|passes|completed|done|updated_?at)$/i;

export const fixtureNames = readdirSync(folder);

export function fixture(name: string): string {
  return readFileSync(new URL(name, folder), "utf8");
}

export function read(...lines: string[]): Plan {
  return readPlan(lines.join("\n"), "plan.md");
}

export function ids({ tasks }: Plan): string[] {
  return tasks.map((task) => task.id);
}

interface Node {
  id: string;
  edges: { on: string }[];
}

/** Such as "1 2<1 3<1,2". */
export function order(nodes: Node[]): string {
  const describe = ({ id, edges }: Node) => (edges.length ? `${id}<${edges.map((edge) => edge.on).sort()}` : id);
  return nodes.map(describe).join(" ");
}

export function ancestors(nodes: Node[], id: string): Set<string> {
  const edgesOf = (each: string) => nodes.find((node) => node.id === each)?.edges ?? [];
  const found = new Set(edgesOf(id).map((edge) => edge.on));
  for (const each of found) for (const { on } of edgesOf(each)) found.add(on);
  return found;
}

/** The text in a JSON or YAML plan, or in Cursor's front matter and body, that no task is given. */
export function lostValues(text: string, plan: Plan): string[] {
  const given = [plan.context, ...plan.tasks.flatMap((task) => [task.text, task.setting])].join("\n");
  const [, data = text, body = ""] = /^---\n(.*?)\n---(.*)/s.exec(text) ?? [];
  const leaves = (value) =>
    typeof value === "object" && value
      ? Object.entries(value).flatMap(([key, each]) => (STATE.test(key) ? [] : leaves(each)))
      : [String(value ?? "")];
  const parsed = /^\s*[[{]/.test(data) ? JSON.parse(data) : parse(data, { schema: "failsafe" });
  return [...leaves(parsed), body]
    .flatMap((value) => value.split("\n"))
    .filter((line) => /[\p{L}\p{N}]/u.test(line) && !given.includes(line.trim()));
}

/** The lines of a Markdown plan that no task is given. */
export function lostLines(text: string, plan: Plan): string[] {
  const given = [plan.context, ...plan.tasks.flatMap((task) => [task.text, task.setting])].join("\n");
  const kept = new Set(given.split("\n"));
  return text
    .replace(/^\uFEFF/, "")
    .split(/\r\n?|\n/)
    .filter((line) => /[\p{L}\p{N}]/u.test(line) && !kept.has(line));
}
