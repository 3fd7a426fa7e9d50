/** What the palette, the canvas and the node's panel do to the graph. */
import { notifications } from "@mantine/notifications";
import { useReactFlow, useReactFlowStoreApi } from "@xyflow/react";
import { useCallback, useMemo } from "react";

import { useKinds } from "../../api/kinds";
import { useResources } from "../../api/resources";
import { keyOf } from "../../graph/elements";
import { freePlace, type Point, rightOf, WIDTH } from "../../graph/layout";
import type { Card } from "../../graph/NodeCard";
import { useEditorStore } from "../store";
import { type KindInfo, newNode, refusal, setInputs } from "./wiring";

const MARGIN = 32;

export function useNodeKinds() {
  const { data } = useKinds();
  return useMemo(() => data?.nodes ?? [], [data]);
}

/** Connects two nodes, or says why not. */
export function useConnect() {
  const [store, kinds] = [useEditorStore(), useNodeKinds()];
  return useCallback(
    (source: string, target: string) => {
      const { body, edit } = store.getState();
      const message = refusal(body.nodes.Processors, kinds, source, target);
      if (message) notifications.show({ message, color: "yellow" });
      else edit((draft) => setInputs(draft, target, (inputs) => [...inputs, source]));
    },
    [store, kinds],
  );
}

/** Adds a node and opens it. Without a place, a source goes under the others, and anything else after them. */
export function useAdd() {
  const [store, flow, { data: credentials }] = [useEditorStore(), useReactFlow<Card>(), useResources("credential")];
  return (kind: KindInfo, at?: Point) => {
    const { body, edit, selected } = store.getState();
    const taken = flow.getNodes().map((node) => node.position);
    const inOrder = taken.toSorted((one, other) => one.x - other.x || one.y - other.y);
    const last = flow.getNode(keyOf(selected ?? ""))?.position ?? inOrder.at(-1);
    const wanted = (kind.group === "extract" ? inOrder[0] : last && rightOf(last)) ?? { x: 0, y: 0 };
    const known = credentials?.map((each) => each.body) ?? [];
    const node = newNode(body.nodes.Processors, kind, known, at ?? freePlace(wanted, taken));
    edit((draft) => void draft.nodes.Processors.push(node));
    store.setState({ selected: node.internalId });
  };
}

/** Brings a node into view, and with it the whole flow if that stays legible. */
export function useReveal() {
  const [flow, { viewportStore }] = [useReactFlow<Card>(), useReactFlowStoreApi()];
  return useCallback(
    (id: string) => {
      const node = flow.getNode(keyOf(id));
      if (!node) return;
      const [{ width, height }, { x, y, zoom }] = [viewportStore.getState(), flow.getViewport()];
      const beyond = (start: number, size: number, room: number) =>
        Math.max(0, MARGIN - start) || Math.min(0, room - MARGIN - start - size);
      const right = beyond(node.position.x * zoom + x, WIDTH * zoom, width);
      const down = beyond(node.position.y * zoom + y, (node.measured?.height ?? 0) * zoom, height);
      if (!right && !down) return;
      const whole = flow.getNodesBounds(flow.getNodes());
      if (Math.min(width / whole.width, height / whole.height) > 0.65)
        void flow.fitView({ maxZoom: zoom, padding: 0.1 });
      else void flow.setViewport({ x: x + right, y: y + down, zoom });
    },
    [flow, viewportStore],
  );
}
