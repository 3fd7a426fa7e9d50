/** A flow's nodes and edges as React Flow takes them. What did not change keeps its identity, and is not drawn again. */
import { useEdgesState, useNodesState } from "@xyflow/react";
import { useLayoutEffect, useRef } from "react";
import { shallow } from "zustand/shallow";

import { type FlowNode, tableIdOf, tableName } from "../api/bodies";
import { useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { unnamed } from "../ui/remedies";
import { lendPlaces, type Point, positionOf } from "./layout";
import { distinct, finder, linksOf, onlyOrders } from "./links";
import type { Card, CardData } from "./NodeCard";
import type { WireEdge } from "./Wire";

/** React Flow puts ids in selectors, where a quote would break them. */
export const elementId = encodeURIComponent;

/** What each of a node's `inputs` is to it, where their order matters. */
export function rolesOf(nodes: FlowNode[], node: FlowNode): (string | undefined)[] {
  if (node.kind !== "Join" && node.kind !== "Union") return [];
  const find = finder(nodes);
  let rank = 0;
  return (node.inputs ?? []).map((name) => {
    const feeder = find(name);
    if (feeder && onlyOrders(nodes, feeder)) return undefined;
    rank += 1;
    return node.kind === "Union" ? String(rank) : [t("primary"), t("secondary")][rank - 1];
  });
}

function wiresOf(nodes: FlowNode[]): WireEdge[] {
  const find = finder(nodes);
  return linksOf(nodes).map(({ source, target, place }) => {
    const from = find(source);
    const to = find(target);
    return {
      id: `${elementId(source)}/${elementId(target)}/${place}`,
      type: "wire",
      source: elementId(source),
      target: elementId(target),
      ariaLabel: t("From {{source}} to {{target}}", { source, target }),
      data: {
        from: source,
        to: target,
        role: to && rolesOf(nodes, to)[place],
        orders: !!from && onlyOrders(nodes, from),
      },
    };
  });
}

function reused<T extends Card | WireEdge>(old: T[], fresh: T[], same: (old: T, fresh: T) => boolean): T[] {
  const known = new Map(old.map((each) => [each.id, each]));
  const next = fresh.map((each) => {
    const was = known.get(each.id);
    return was && shallow(was.data, each.data) && same(was, each) ? was : { ...was, ...each };
  });
  return shallow(old, next) ? old : next;
}

/** `adorn` must keep its identity for as long as what it gives does not change. */
export function useElements(all: FlowNode[], adorn: (node: FlowNode) => Partial<CardData>) {
  const [nodes, setNodes, onNodesChange] = useNodesState<Card>([]);
  const [edges, setEdges, onEdgesChange] = useEdgesState<WireEdge>([]);
  const tables = useResourceMap("table");
  const memory = useRef({ shown: all, lent: new Map<string, Point>() });
  useLayoutEffect(() => {
    const shown = distinct(all);
    const { lent, shown: before } = memory.current;
    // A node that was renamed stays where it was.
    for (const [index, { internalId }] of shown.length === before.length ? shown.entries() : []) {
      const place = lent.get(before[index]?.internalId ?? "");
      if (place && !before.some((node) => node.internalId === internalId)) lent.set(internalId, place);
    }
    lendPlaces(shown, lent);
    memory.current.shown = shown;
    const cards = shown.map((node): Card => {
      const table = tableIdOf(node);
      return {
        id: elementId(node.internalId),
        type: "card",
        ariaLabel: node.internalId,
        position: positionOf(node) ?? lent.get(node.internalId) ?? { x: 0, y: 0 },
        data: {
          name: node.internalId,
          kind: node.kind,
          description: node.description ?? undefined,
          table: table ? (tableName(tables, table) ?? unnamed(["table", table])) : undefined,
          fed: Boolean(node.inputs?.length),
          ...adorn(node),
        },
      };
    });
    setNodes((old) => reused(old, cards, (was, card) => was.dragging || shallow(was.position, card.position)));
    setEdges((old) => reused(old, wiresOf(all), () => true));
  }, [all, adorn, tables, setNodes, setEdges]);
  return { elements: { nodes, edges, onNodesChange, onEdgesChange }, setNodes };
}
