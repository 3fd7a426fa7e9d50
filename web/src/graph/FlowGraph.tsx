import { ReactFlowProvider } from "@xyflow/react";
import { type ReactNode, useCallback } from "react";

import type { FlowBody, FlowNode } from "../api/bodies";
import { Board } from "./Board";
import { useElements } from "./elements";
import type { Tone } from "./NodeCard";

const FIT = { padding: "14px", maxZoom: 1 } as const;

interface Props {
  body: FlowBody;
  notes?: Record<string, { tone?: Tone; text: ReactNode }>;
}

/** A flow's graph, to look at. It fills its parent. `notes` stand on the nodes, by `internalId`. */
export function FlowGraph({ body, notes }: Props) {
  const adorn = useCallback(
    ({ internalId }: FlowNode) => ({ tone: notes?.[internalId]?.tone, note: notes?.[internalId]?.text }),
    [notes],
  );
  const { elements } = useElements(body.nodes.Processors, adorn);
  return (
    <ReactFlowProvider>
      <Board
        nodes={elements.nodes}
        edges={elements.edges}
        onNodesChange={elements.onNodesChange}
        fitViewOptions={FIT}
        nodesDraggable={false}
        nodesConnectable={false}
        edgesFocusable={false}
        // It stands in a page, which the wheel scrolls.
        zoomOnScroll={false}
        preventScrolling={false}
      />
    </ReactFlowProvider>
  );
}
