import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from "@dagrejs/dagre";
import type { Release } from "../gen/wheelhouse/web/v1/web_pb";

/** What each node needs. A node is a release, "class NAME", or a dependency that does not exist. */
export type Needs = Map<string, string[]>;

export function needsOf(releases: Iterable<Release>): Needs {
  const all = [...releases].sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const needs: Needs = new Map(all.map((r) => [r.name, [...new Set(r.needs)].filter((need) => need !== r.name).sort()]));
  const members = Map.groupBy(all, (r) => `class ${r.class}`);
  for (const need of all.flatMap((r) => r.needs)) {
    if (!needs.has(need)) needs.set(need, members.get(need)?.map((r) => r.name) ?? []);
  }
  return needs;
}

/** The start, and all that can be reached from it. */
function reach(edges: Needs, start: string[]): Set<string> {
  const found = new Set(start);
  for (const name of found) for (const next of edges.get(name) ?? []) found.add(next);
  return found;
}

export function only(needs: Needs, kept: Set<string>): Needs {
  return new Map([...needs].filter(([name]) => kept.has(name)).map(([name, of]) => [name, of.filter((need) => kept.has(need))]));
}

/** One node, all that it needs, and all that needs it. */
export function around(needs: Needs, name: string): Needs {
  const edges = [...needs].flatMap(([from, of]) => of.map((need) => ({ from, need })));
  const neededBy: Needs = new Map([...Map.groupBy(edges, (edge) => edge.need)].map(([need, of]) => [need, of.map((edge) => edge.from)]));
  return only(needs, reach(needs, [name]).union(reach(neededBy, [name])));
}

export const cell = { width: 168, height: 32, gap: 6, padding: 8 };

/** One node, or several that have the same needs and that nothing needs. */
export interface Box {
  names: string[];
  columns: number;
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Arrow {
  need: string;
  to: Box;
  path: string;
}

export interface Drawing {
  boxes: Box[];
  arrows: Arrow[];
  /** The nodes that have no arrow at all. */
  loose: string[];
  width: number;
  height: number;
}

/** With more boxes than this, a layout takes seconds and nobody can read it. */
export const maxBoxes = 300;

/** With more boxes than this, the arrows need more room and less ink. */
export const crowded = 40;

/** With more boxes than this, trouble is hard to find among the rest. */
export const hidesTrouble = 60;

/** The names in each box, and those that have no arrow. */
export function grouped(needs: Needs): { groups: Map<string, string[]>; loose: string[] } {
  const needed = new Set([...needs.values()].flat());
  const groups = Map.groupBy(needs.keys(), (name) => (needed.has(name) ? name : `needs ${needs.get(name)?.join()}`));
  const loose = groups.get("needs ") ?? [];
  groups.delete("needs ");
  return { groups, loose };
}

function boxOf(names: string[]): Box {
  const columns = Math.min(Math.ceil(names.length / 5), 3);
  const rows = Math.ceil(names.length / columns);
  const frame = names.length > 1 ? 2 * cell.padding : 0;
  const span = (n: number, size: number): number => n * size + (n - 1) * cell.gap + frame;
  return { names, columns, x: 0, y: 0, width: span(columns, cell.width), height: span(rows, cell.height) };
}

/**
 * Lays the nodes out from left to right, each after what it needs, or returns undefined if there are too many.
 * Most of a platform hangs on a few services. Sharing a box and its arrows keeps those dependents readable.
 */
export function draw(needs: Needs): Drawing | undefined {
  const { groups, loose } = grouped(needs);
  if (groups.size > maxBoxes) return undefined;
  if (groups.size === 0) return { boxes: [], arrows: [], loose, width: 0, height: 0 };

  const boxes = new Map([...groups].map(([id, names]) => [id, boxOf(names)]));
  const links = [...boxes].flatMap(([id, box]) => (needs.get(box.names[0] ?? "") ?? []).map((need) => ({ need, id, box })));
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>().setGraph({
    rankdir: "LR",
    nodesep: 14,
    edgesep: 8,
    ranksep: boxes.size > crowded ? 130 : 56,
    marginx: 24,
    marginy: 24,
  });
  // The library keeps nodes as the keys of an object, where "constructor" is taken.
  const key = (id: string): string => `#${id}`;
  for (const [id, { width, height }] of boxes) graph.setNode(key(id), { width, height });
  for (const { need, id } of links) graph.setEdge(key(need), key(id), {});
  layout(graph);

  for (const [id, box] of boxes) {
    const { x = 0, y = 0 } = graph.node(key(id));
    Object.assign(box, { x: x - box.width / 2, y: y - box.height / 2 });
  }
  const arrows = links.map(({ need, id, box }) => {
    const from = boxes.get(need) ?? box;
    // The library's points between the ends lead around other boxes. A neighbour has none in the way.
    const between = (graph.edge(key(need), key(id)).points ?? []).slice(2, -2).filter((_, i) => i % 2 === 0);
    const lanes = between.flatMap(({ x, y }) => (from.x < box.x ? [-1, 1] : [0]).map((side) => ({ x: x + (side * cell.width) / 2, y })));
    const points = [{ x: from.x + from.width, y: from.y + from.height / 2 }, ...lanes, { x: box.x - 2, y: box.y + box.height / 2 }];
    return { need, to: box, path: curve(points) };
  });
  const { width = 0, height = 0 } = graph.graph();
  return { boxes: [...boxes.values()].sort((a, b) => a.x - b.x || a.y - b.y), arrows, loose, width, height };
}

/** A path that leaves and reaches each point level. */
function curve(points: { x: number; y: number }[]): string {
  return points
    .map(({ x, y }, i) => {
      const last = points[i - 1];
      return last ? `C${(last.x + x) / 2},${last.y} ${(last.x + x) / 2},${y} ${x},${y}` : `M${x},${y}`;
    })
    .join("");
}
