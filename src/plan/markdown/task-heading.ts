import type { Line } from "./lines.ts";
import { headingOf } from "./syntax.ts";

export interface Numbered {
  id: string;
  level: number;
  /** What follows the id. */
  rest: string;
}

const TASK =
  /^[^\p{L}\p{N}]{0,8}(?:task|タスク|任务|任務)\s*#?([a-z]{0,2}\d+(?:[.-]\d+)*[a-z]?)(?![a-z\d])(?:\*\*)?\s*[:.)、—–-]*\s*(.*)/iu;

export function taskHeadingOf(line: Line): Numbered | undefined {
  const heading = headingOf(line);
  const match = heading && TASK.exec(heading.text);
  return match ? { id: match[1] ?? "", level: heading.level, rest: match[2] ?? "" } : undefined;
}

/** Whether `id` may come straight after `previous`: 3 after 2 or 2.5, 2.1 or 2a after 2, 3.1 after 2.4. */
export function isNext(previous: string | undefined, id: string): boolean {
  const before = partsOf(previous ?? "0");
  const parts = partsOf(id);
  const at = parts.findIndex((part, index) => part !== before[index]);
  if (at < 0) return false;
  const steps = at >= before.length || parts[at] === (before[at] ?? 0) + 1;
  return steps && parts.slice(at + 1).every((part) => part <= 1);
}

function partsOf(id: string): number[] {
  return (id.match(/\d+|[a-z]$/gi) ?? []).map((part) =>
    /\d/.test(part) ? Number(part) : Number.parseInt(part, 36) - 9,
  );
}
