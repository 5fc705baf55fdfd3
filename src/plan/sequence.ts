import { distinctEdges, followEdges, sharedFileEdges, topological, waves } from "./graph.ts";
import type { Edge, Sequenced, Unit } from "./plan.ts";
import { isBuilt } from "./units.ts";

type Placed = Pick<Unit, "id" | "files" | "edges">;

/** Whether order or files are unstated, and stating them could let units overlap. */
export function needsSequencer(units: Unit[]): boolean {
  const built = units.filter(isBuilt);
  const ids = new Set(units.map((unit) => unit.id));
  const isLiftable = (edge: Edge) => isOrder(edge) && ids.has(edge.on);
  if (built.length < 2 || built.every(({ files, edges }) => files.length && !edges.some(isLiftable))) return false;
  const fixed = units.map(({ id, edges }) => ({ id, edges: edges.filter((edge) => !isOrder(edge)) }));
  return waves(fixed).length < units.length;
}

/** The units as the sequencer's answer orders them. Undefined if it names an unknown task or makes a cycle. */
export function resequence(units: Unit[], answer: Sequenced[]): Placed[] | undefined {
  const unitOf = new Map(units.flatMap((unit) => unit.edges.map(({ on }) => [on, on])));
  for (const unit of units) for (const task of unit.stages.flat()) unitOf.set(task.id, unit.id);
  if (answer.some(({ id, dependsOn }) => [id, ...dependsOn].some((each) => !unitOf.has(each)))) return undefined;

  const said = new Map(answer.map((entry) => [entry.id, entry]));
  const covered = units.filter((unit) => unit.stages.flat().every((task) => said.has(task.id)));
  const lifted = new Map(covered.map((unit) => [unit.id, unit.edges]));
  const filesOf = new Map(units.map((unit) => [unit.id, claims(unit, said)]));
  const shared = sharedFileEdges((topological(units) ?? []).map(({ id }) => ({ id, files: filesOf.get(id) ?? [] })));

  const placed = units.map(({ id, stages, edges }) => {
    // An omitted unit still follows all that it did, even where the way there led over an edge that is now lifted.
    const implied = lifted.has(id) ? [] : followEdges(edges, (on) => lifted.get(on)).filter(isOrder);
    const added = stages
      .flat()
      .flatMap((task) => said.get(task.id)?.dependsOn ?? [])
      .map((on): Edge => ({ on: unitOf.get(on) ?? on, reason: "sequencer" }));
    const all = [...edges.filter((edge) => !isOrder(edge)), ...(shared.get(id) ?? []), ...added, ...implied];
    return { id, files: filesOf.get(id) ?? [], edges: distinctEdges(all.filter((edge) => edge.on !== id)) };
  });
  return topological(placed) && placed;
}

function claims(unit: Unit, said: Map<string, Sequenced>): string[] {
  const lists = unit.stages.flat().map((task) => [...task.files, ...(said.get(task.id)?.files ?? [])]);
  const known = unit.files.length > 0 || lists.every((files) => files.length);
  return known ? [...new Set([...unit.files, ...lists.flat()])] : [];
}

function isOrder(edge: Edge): boolean {
  return edge.reason === "order";
}
