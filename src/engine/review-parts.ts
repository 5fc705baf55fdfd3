// A branch that is too large for one prompt is reviewed in parts, each with some tasks and the diff of their files.

export interface Part {
  tasks: string[];
  patch: string;
}

export interface TaskSize {
  id: string;
  /** The size of its text. */
  bytes: number;
  files: string[];
}

/** Parts of at most `most` bytes. A file goes with the first task that changed it, and is split only if it fills a part. */
export function splitIntoParts(tasks: TaskSize[], patches: Map<string, string>, most: number): Part[] {
  const left = new Map(patches);
  const parts: Part[] = [];
  let part: Part = { tasks: [], patch: "" };
  let used = 0;
  const add = (patch: string, task?: TaskSize): void => {
    // A long task must leave room for its diff. The prompt's own limit decides how much of it is shown.
    const size = (): number =>
      Buffer.byteLength(patch) + (task && !part.tasks.includes(task.id) ? Math.min(task.bytes, most / 2) : 0);
    if (used > 0 && used + size() > most) {
      parts.push(part);
      part = { tasks: [], patch: "" };
      used = 0;
    }
    used += size();
    if (task && !part.tasks.includes(task.id)) part.tasks.push(task.id);
    part.patch += patch;
  };

  for (const task of tasks) {
    const pieces = task.files.flatMap((file) => {
      const patch = left.get(file);
      left.delete(file);
      return patch ? piecesOf(patch, most) : [];
    });
    for (const piece of pieces.length > 0 ? pieces : [""]) add(piece, task);
  }
  for (const piece of [...left.values()].flatMap((patch) => piecesOf(patch, most))) add(piece);
  return [...parts, part];
}

/** Each piece after the first repeats the line that names the file. */
function piecesOf(patch: string, most: number): string[] {
  const header = `${patch.slice(0, patch.indexOf("\n"))}\n[continued]\n`;
  const pieces: string[] = [];
  let rest = Buffer.from(patch);
  while (rest.length > most) {
    const lineEnd = rest.lastIndexOf("\n", most - 1) + 1;
    const end = lineEnd > most / 2 ? lineEnd : most;
    pieces.push(rest.toString("utf8", 0, end));
    rest = rest.subarray(end);
  }
  return [...pieces, rest.toString()].map((piece, index) => (index === 0 ? piece : header + piece));
}
