import { reachOf } from "./graph.ts";
import type { Edge } from "./plan.ts";

interface Claim {
  on: string;
  file: string;
}

/** Edges that keep nodes which share a file in the given order. Each points at the latest claimants only. */
export function sharedFileEdges(nodes: readonly { id: string; files: readonly string[] }[]): Map<string, Edge[]> {
  const latest = new Map<string, Claim>();
  const inside = new Map<string, Claim[]>();
  const result = new Map<string, Edge[]>();
  for (const { id, files } of nodes) {
    const edges: Edge[] = [];
    const follow = (on: string, detail: string) => {
      if (on !== id) edges.push({ on, reason: "file", detail });
    };
    for (const file of files) {
      const reach = reachOf(file);
      const claim = { on: id, file };
      for (const earlier of inside.get(reach) ?? []) follow(earlier.on, earlier.file);
      inside.delete(reach);
      for (let end = 1; end > 0; end = reach.indexOf("/", end) + 1) {
        const folder = reach.slice(0, end);
        const earlier = latest.get(folder);
        if (earlier) follow(earlier.on, file);
        const claims = inside.get(folder);
        if (claims) claims.push(claim);
        else if (folder !== reach) inside.set(folder, [claim]);
      }
      latest.set(reach, claim);
    }
    if (edges.length) result.set(id, edges);
  }
  return result;
}
