/** Where nodes stand. */
import { Graph, layout } from "@dagrejs/dagre";

import { type FlowNode, SINK } from "../api/bodies";
import { scalarText } from "../api/exact";
import { finder, linksOf } from "./links";

export interface Point {
  x: number;
  y: number;
}

export const WIDTH = 200;
const HEAD = 54;
const DESCRIPTION = 38;
const LINE = 27;
const GAP = 24;
const STEP = 80;

export function positionOf(node: FlowNode): Point | undefined {
  const x = parseFloat(scalarText(node.x));
  const y = parseFloat(scalarText(node.y));
  return Number.isFinite(x) && Number.isFinite(y) ? { x, y } : undefined;
}

/** Of the tallest, with room for a run's note. With one height for all, a chain's edges are straight. */
function heightOf(nodes: FlowNode[]) {
  const heights = nodes.map((node) => (node.description ? DESCRIPTION : 0) + (node.kind === SINK ? LINE : 0));
  return HEAD + LINE + Math.max(0, ...heights);
}

/** From left to right, with most nodes' first input on top. */
export function arranged(nodes: FlowNode[]): Map<string, Point> {
  const graph = new Graph();
  const height = heightOf(nodes);
  // Dagre keeps its nodes in plain objects, where a user's name could mean something else.
  const keys = new Map(nodes.map((node, index) => [node.internalId, `n${index}`]));
  graph.setGraph({ rankdir: "LR", nodesep: GAP, ranksep: STEP });
  for (const key of keys.values()) graph.setNode(key, { width: WIDTH, height });
  for (const { source, target } of linksOf(nodes)) graph.setEdge(keys.get(source) ?? "", keys.get(target) ?? "", {});
  layout(graph);
  const center = (id: string) => ({ x: 0, y: 0, ...graph.node(keys.get(id) ?? "") });
  const find = finder(nodes);
  const slope = nodes.reduce((sum, node) => {
    const [first, second] = (node.inputs ?? []).flatMap((name) => find(name)?.internalId ?? []).map(center);
    return sum + (first && second ? Math.sign(second.y - first.y) : 0);
  }, 0);
  // Left to itself, dagre puts the last on top.
  const at = ({ x, y }: Point) => ({
    x: Math.round(x - WIDTH / 2),
    y: Math.round((slope <= 0 ? (graph.graph().height ?? 0) - y : y) - height / 2),
  });
  return new Map([...keys.keys()].map((id) => [id, at(center(id))]));
}

/** The first place, from this one down, that covers no node. */
export function freePlace(wanted: Point, taken: Point[]): Point {
  const place = { x: Math.round(wanted.x), y: Math.round(wanted.y) };
  const covers = (other: Point) =>
    Math.abs(other.x - place.x) < WIDTH + GAP && Math.abs(other.y - place.y) < HEAD + LINE + GAP;
  while (taken.some(covers) && Math.abs(place.y) < 1e9) place.y += HEAD;
  return place;
}

export function rightOf(point: Point): Point {
  return { x: point.x + WIDTH + STEP, y: point.y };
}

/** Gives a place in `lent` to each node that has none there and none of its own. Those given before stay. */
export function lendPlaces(nodes: FlowNode[], lent: Map<string, Point>) {
  const placeOf = (node: FlowNode) => positionOf(node) ?? lent.get(node.internalId);
  const lacking = nodes.filter((node) => !placeOf(node));
  if (!lacking.length) return;
  const wanted = arranged(nodes);
  const taken = nodes.flatMap((node) => placeOf(node) ?? []);
  for (const { internalId } of lacking) {
    const place = freePlace(wanted.get(internalId) ?? { x: 0, y: 0 }, taken);
    lent.set(internalId, place);
    taken.push(place);
  }
}
