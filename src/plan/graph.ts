import type { Edge } from "./plan.ts";

interface Node {
  id: string;
  edges: readonly Pick<Edge, "on">[];
}

interface Claim {
  on: string;
  file: string;
}

/** The nodes in their own order, except that each comes after what it depends on. Edges to absent nodes are ignored. */
export function topological<T extends Node>(nodes: readonly T[]): T[] | undefined {
  const result = sortOrCycle(nodes);
  return "sorted" in result ? result.sorted : undefined;
}

/** In a cycle, each node depends on the next, and the last on the first. */
export function sortOrCycle<T extends Node>(nodes: readonly T[]): { sorted: T[] } | { cycle: T[] } {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const entered = new Set<T>();
  const sorted = new Set<T>();
  for (const root of nodes) {
    const path = [{ node: root, next: 0 }];
    for (let top = path.at(-1); top && !sorted.has(root); top = path.at(-1)) {
      entered.add(top.node);
      const edge = top.node.edges[top.next++];
      if (!edge) {
        sorted.add(top.node);
        path.pop();
        continue;
      }
      const node = byId.get(edge.on);
      if (!node || sorted.has(node)) continue;
      if (entered.has(node)) {
        return { cycle: path.slice(path.findIndex((at) => at.node === node)).map((at) => at.node) };
      }
      path.push({ node, next: 0 });
    }
  }
  return { sorted: [...sorted] };
}

/** For each node, the length of the longest chain of dependents, itself included. */
export function remainingPaths(nodes: readonly Node[]): Map<string, number> {
  const lengths = new Map(nodes.map((node) => [node.id, 1]));
  for (const node of (topological(nodes) ?? []).reverse()) {
    const through = (lengths.get(node.id) ?? 1) + 1;
    for (const { on } of node.edges) if (through > (lengths.get(on) ?? through)) lengths.set(on, through);
  }
  return lengths;
}

/** The nodes by the length of the longest chain that leads to them. Those of one wave are independent. */
export function waves<T extends Node>(nodes: readonly T[]): T[][] {
  const depths = new Map<string, number>();
  const result: T[][] = [];
  const deeper = (depth: number, { on }: Pick<Edge, "on">) => Math.max(depth, (depths.get(on) ?? -1) + 1);
  topological(nodes)?.forEach((node) => {
    const depth = node.edges.reduce(deeper, 0);
    depths.set(node.id, depth);
    if (result[depth]) result[depth].push(node);
    else result[depth] = [node];
  });
  return result;
}

/** The ids along the longest chain through some waves, from its start. */
export function criticalPath(levels: readonly (readonly Node[])[]): string[] {
  const path: Node[] = [];
  for (const wave of levels.toReversed()) {
    const needed = new Set(path.at(-1)?.edges.map((edge) => edge.on));
    const node = wave.find(({ id }) => needed.has(id)) ?? wave[0];
    if (node) path.push(node);
  }
  return path.map((node) => node.id).reverse();
}

/** Whether two lists of claims may name the same file. */
export function filesOverlap(a: readonly string[], b: readonly string[]): boolean {
  const others = b.map(prefixOf);
  return a.map(prefixOf).some((one) => others.some((other) => one.startsWith(other) || other.startsWith(one)));
}

/**
 * A claim as a prefix of all that it may cover: `/src/a.ts/`, or `/src/` for `src/*.ts`. It errs towards overlap:
 * a glob covers its whole folder, and letter case is ignored, as it is on macOS.
 */
function prefixOf(claim: string): string {
  return `/${claim.toLowerCase()}/`.replace(/\/[^/*?{]*[*?{].*/s, "/").replace(/\/(?:\.?\/)+/g, "/");
}

/** One edge per target: the first of those that the sequencer may not lift, if there is one. */
export function distinctEdges(edges: readonly Edge[]): Edge[] {
  const byTarget = new Map<string, Edge>();
  for (const edge of edges) {
    if ((byTarget.get(edge.on)?.reason ?? "order") === "order") byTarget.set(edge.on, edge);
  }
  return [...byTarget.values()];
}

/** `edges`, and the edges of every node reached from them for which `edgesOf` answers. */
export function followEdges(edges: readonly Edge[], edgesOf: (id: string) => readonly Edge[] | undefined): Edge[] {
  const found = [...edges];
  const seen = new Set<string>();
  for (const { on } of found) {
    if (!seen.has(on)) for (const edge of edgesOf(on) ?? []) found.push(edge);
    seen.add(on);
  }
  return found;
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
      const prefix = prefixOf(file);
      const claim = { on: id, file };
      for (const earlier of inside.get(prefix) ?? []) follow(earlier.on, earlier.file);
      inside.delete(prefix);
      for (let end = 1; end > 0; end = prefix.indexOf("/", end) + 1) {
        const folder = prefix.slice(0, end);
        const earlier = latest.get(folder);
        if (earlier) follow(earlier.on, file);
        const claims = inside.get(folder);
        if (claims) claims.push(claim);
        else if (folder !== prefix) inside.set(folder, [claim]);
      }
      latest.set(prefix, claim);
    }
    if (edges.length) result.set(id, edges);
  }
  return result;
}
