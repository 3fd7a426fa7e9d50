/** The surface that both the editor and a run's graph draw on. */
import "@xyflow/react/dist/style.css";

import { ActionIcon, Tooltip, useComputedColorScheme } from "@mantine/core";
import { IconFocusCentered, IconMinus, IconPlus } from "@tabler/icons-react";
import { Background, MiniMap, Panel, ReactFlow, type ReactFlowProps, useReactFlow } from "@xyflow/react";

import { t } from "../i18n";
import classes from "./graph.module.css";
import { type Card, NodeCard } from "./NodeCard";
import { Wire, type WireEdge } from "./Wire";

export const FIT = { padding: { x: "28px", y: "48px" }, maxZoom: 1 } as const;
const LARGE = 15;
const NODE_TYPES = { card: NodeCard };
const EDGE_TYPES = { wire: Wire };
const MAP_SIZE = { width: 160, height: 100 };
const LABELS = {
  "node.a11yDescription.default": t("Enter opens the node."),
  "node.a11yDescription.keyboardDisabled": t("Enter opens the node."),
  "node.a11yDescription.ariaLiveMessage": ({ x, y }: { x: number; y: number }) => t("Moved to {{x}}, {{y}}", { x, y }),
  "edge.a11yDescription.default": t("Enter selects the connection, and Delete removes it."),
  "minimap.ariaLabel": t("Map of the flow"),
  "handle.ariaLabel": t("Connection point"),
};

/** The `internalId` of the node that an element is part of. */
export function nodeAt(element: EventTarget | null): string | undefined {
  const key = element instanceof Element && element.closest(".react-flow__node")?.getAttribute("data-id");
  return key ? decodeURIComponent(key) : undefined;
}

export function Board({ children, ...props }: ReactFlowProps<Card, WireEdge>) {
  return (
    <ReactFlow
      className={classes.board}
      nodeTypes={NODE_TYPES}
      edgeTypes={EDGE_TYPES}
      forceColorMode={useComputedColorScheme()}
      ariaLabelConfig={LABELS}
      fitView
      fitViewOptions={FIT}
      minZoom={0.1}
      maxZoom={1.5}
      deleteKeyCode={null}
      connectOnClick={false}
      elevateEdgesOnSelect={false}
      {...props}
    >
      <Background gap={20} />
      <Zoom />
      {(props.nodes?.length ?? 0) > LARGE && <MiniMap pannable zoomable style={MAP_SIZE} />}
      {children}
    </ReactFlow>
  );
}

function Zoom() {
  const { zoomIn, zoomOut, fitView } = useReactFlow();
  const controls = [
    [t("Zoom out"), IconMinus, () => zoomOut()],
    [t("Zoom in"), IconPlus, () => zoomIn()],
    [t("Fit to the screen"), IconFocusCentered, () => fitView(FIT)],
  ] as const;
  return (
    <Panel position="bottom-left">
      <ActionIcon.Group>
        {controls.map(([label, Picture, act]) => (
          <Tooltip key={label} label={label}>
            <ActionIcon variant="default" aria-label={label} onClick={act}>
              <Picture size={16} />
            </ActionIcon>
          </Tooltip>
        ))}
      </ActionIcon.Group>
    </Panel>
  );
}
