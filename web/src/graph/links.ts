/** A flow's edges, as its nodes' `inputs` give them. */
import type { FlowNode } from "../api/bodies";

export interface Link {
  source: string;
  target: string;
  /** In the target's `inputs`. */
  place: number;
}

export function completeId(node: FlowNode) {
  return `${node.kind}|${node.internalId}`;
}

/** Finds a node by its `internalId` or else by its complete id, as the server does. */
export function finder(nodes: FlowNode[]): (name: string) => FlowNode | undefined {
  const named = new Map<string, FlowNode>();
  for (const node of nodes.toReversed()) named.set(completeId(node), node);
  for (const node of nodes.toReversed()) named.set(node.internalId, node);
  return (name) => named.get(name);
}

/** Of two nodes with one id, which lint refuses, the first. */
export function distinct(nodes: FlowNode[]) {
  const find = finder(nodes);
  return nodes.filter((node) => find(node.internalId) === node);
}

export function linksOf(nodes: FlowNode[]): Link[] {
  const find = finder(nodes);
  return distinct(nodes).flatMap((node) =>
    (node.inputs ?? []).flatMap((name, place) => {
      const source = find(name)?.internalId;
      return source === undefined ? [] : { source, target: node.internalId, place };
    }),
  );
}

/** This node and all that feed it. */
export function upstream(nodes: FlowNode[], end: FlowNode): Set<FlowNode> {
  const find = finder(nodes);
  const found = new Set([end]);
  for (const node of found) for (const name of node.inputs ?? []) found.add(find(name) ?? end);
  return found;
}

/** Whether an edge from it only orders nodes: it is a Configurator that no rows reach. */
export function onlyOrders(nodes: FlowNode[], node: FlowNode) {
  return isConfigurator(node) && [...upstream(nodes, node)].every(isConfigurator);
}

export function isConfigurator(node: FlowNode) {
  return node.kind === "PythonConfigurator";
}
