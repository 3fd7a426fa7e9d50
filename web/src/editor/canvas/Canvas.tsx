import { Button, Center } from "@mantine/core";
import { IconSitemap, IconTopologyStar3 } from "@tabler/icons-react";
import { type OnConnectEnd, Panel, useReactFlow } from "@xyflow/react";
import { type DragEvent, type KeyboardEvent, useCallback, useEffect, useState } from "react";

import type { FlowNode } from "../../api/bodies";
import { DropArea } from "../../files/DropArea";
import { Board, FIT, nodeAt } from "../../graph/Board";
import { useElements } from "../../graph/elements";
import { arranged, type Point, WIDTH } from "../../graph/layout";
import type { Card, CardData } from "../../graph/NodeCard";
import type { WireEdge } from "../../graph/Wire";
import { t } from "../../i18n";
import { plainMessage } from "../../ui/Message";
import { Empty } from "../../ui/states";
import { nodeIndexOf } from "../comparing";
import { useEditor, useEditorStore } from "../store";
import { useAdd, useConnect, useFraming, useNodeKinds } from "./actions";
import { useAddFiles } from "./fileNodes";
import { DRAGGED_KIND } from "./Palette";
import { move, remove } from "./wiring";

const START = { x: 48, y: 96, zoom: 1 };

function useAdornments(nodes: FlowNode[]) {
  const findings = useEditor((state) => state.findings);
  const kinds = useNodeKinds();
  return useCallback(
    (node: FlowNode): Partial<CardData> => {
      const own = findings.filter((finding) => nodes[nodeIndexOf(finding) ?? -1] === node);
      return {
        fed: Boolean(node.inputs?.length) || kinds.find((kind) => kind.name === node.kind)?.maxInputs !== 0,
        severity: (own.find((finding) => finding.severity === "error") ?? own[0])?.severity,
        problems: own.map((finding) => plainMessage(finding)).join("\n"),
        problemCount: own.length,
      };
    },
    [nodes, findings, kinds],
  );
}

/** A drag lives in React Flow's own state, and reaches the body when it ends. */
export function Canvas() {
  const store = useEditorStore();
  const flow = useReactFlow<Card, WireEdge>();
  const kinds = useNodeKinds();
  const nodes = useEditor((state) => state.body.nodes.Processors);
  const selected = useEditor((state) => state.selected);
  const readOnly = useEditor((state) => state.readOnly);
  const { elements, setNodes } = useElements(nodes, useAdornments(nodes));
  const add = useAdd();
  const addFiles = useAddFiles();
  const connect = useConnect();
  const onMove = useFraming(selected);
  const [startedEmpty] = useState(!nodes.length);
  const { edit } = store.getState();
  const open = (id: string | null) => store.setState({ selected: id });

  useEffect(() => {
    const isOpen = (card: Card) => card.data.name === selected;
    setNodes((cards) =>
      cards.some((card) => isOpen(card) && card.selected)
        ? cards
        : cards.map((card) => (isOpen(card) === Boolean(card.selected) ? card : { ...card, selected: isOpen(card) })),
    );
  }, [selected, setNodes]);

  const keep = (cards: Card[], field?: string) =>
    edit((body) => move(body, new Map(cards.map((card) => [card.data.name, card.position]))), field);
  const chosen = () => flow.getNodes().filter((card) => card.selected);
  const drop = ({ nodes: cards, edges }: { nodes: Card[]; edges: WireEdge[] }) =>
    edit((body) =>
      remove(
        body,
        cards.map((card) => card.data.name),
        edges.flatMap((edge) => edge.data ?? []),
      ),
    );

  function onKeyDown({ key, target }: KeyboardEvent) {
    const id = nodeAt(target);
    if (key === "Delete" || key === "Backspace")
      drop({ nodes: chosen(), edges: flow.getEdges().filter((edge) => edge.selected) });
    else if (key === "Escape") open(null);
    else if (id && (key === "Enter" || key === " ")) open(id);
  }

  /** Anywhere on a node will do. */
  const onConnectEnd: OnConnectEnd = (event, { fromNode, fromHandle, toNode }) => {
    const point = "changedTouches" in event ? event.changedTouches[0] : event;
    const under = point && nodeAt(document.elementFromPoint(point.clientX, point.clientY));
    const from = decodeURIComponent(fromNode?.id ?? "");
    const to = under ?? decodeURIComponent(toNode?.id ?? "");
    if (!from || !to || from === to) return;
    if (fromHandle?.type === "source") connect(from, to);
    else connect(to, from);
  };

  /** Of a node whose head is under the pointer. */
  function placeAt(onScreen: Point) {
    const { x, y } = flow.screenToFlowPosition(onScreen);
    return { x: x - WIDTH / 2, y: y - 27 };
  }

  function onDrop(event: DragEvent) {
    const kind = kinds.find((each) => each.name === event.dataTransfer.getData(DRAGGED_KIND));
    if (kind) add(kind, placeAt({ x: event.clientX, y: event.clientY }));
  }

  function arrange() {
    edit((body) => move(body, arranged(nodes)));
    requestAnimationFrame(() => flow.fitView(FIT));
  }

  return (
    <DropArea
      h="100%"
      hint={t("Drop to upload it and add its node")}
      onFiles={(files, at) => addFiles(files, placeAt(at))}
    >
      <Board
        {...elements}
        aria-label={t("Canvas")}
        tabIndex={-1}
        fitView={!startedEmpty}
        defaultViewport={START}
        nodesDraggable={!readOnly}
        nodesConnectable={!readOnly}
        edgesFocusable={!readOnly}
        onEdgesChange={readOnly ? undefined : elements.onEdgesChange}
        onNodeClick={useCallback((_: unknown, card: Card) => store.setState({ selected: card.data.name }), [store])}
        onPaneClick={() => open(null)}
        onNodeDragStop={(_event, card, cards) => {
          keep(cards);
          if (selected !== null) open(card.data.name);
        }}
        onMove={onMove}
        onKeyDown={onKeyDown}
        onKeyUp={({ key, target }) => key.startsWith("Arrow") && nodeAt(target) && keep(chosen(), "position")}
        onDelete={drop}
        onConnectEnd={onConnectEnd}
        onDragOver={(event) => event.dataTransfer.types.includes(DRAGGED_KIND) && event.preventDefault()}
        onDrop={onDrop}
      >
        {!readOnly && nodes.length > 1 && (
          <Panel position="top-right">
            <Button size="xs" variant="default" leftSection={<IconSitemap size={16} />} onClick={arrange}>
              {t("Arrange")}
            </Button>
          </Panel>
        )}
        {!nodes.length && (
          <Center pos="absolute" inset={0} style={{ pointerEvents: "none" }}>
            <Empty icon={IconTopologyStar3} title={t("This flow has no nodes yet")}>
              {readOnly
                ? t("An editor can draw it here.")
                : t(
                    "Add a source from the list on the left, or drop a file here. Then add a Data warehouse node. Drag from the dot on one to the other to connect them.",
                  )}
            </Empty>
          </Center>
        )}
      </Board>
    </DropArea>
  );
}
