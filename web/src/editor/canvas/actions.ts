/** What the palette, the canvas and the node's panel do to the graph. */
import { notifications } from "@mantine/notifications";
import { useReactFlow, useViewportStore } from "@xyflow/react";
import { useCallback, useEffect, useMemo, useRef } from "react";

import type { FlowNode } from "../../api/bodies";
import { useKinds } from "../../api/kinds";
import { useResources } from "../../api/resources";
import { FIT } from "../../graph/Board";
import { elementId } from "../../graph/elements";
import { freePlace, type Point, rightOf, WIDTH } from "../../graph/layout";
import type { Card } from "../../graph/NodeCard";
import { useEditorStore } from "../store";
import { type KindInfo, newNode, refusal, setInputs } from "./wiring";

const MARGIN = 24;
const LEGIBLE = 0.55;

export function useNodeKinds() {
  const { data } = useKinds();
  return useMemo(() => data?.nodes ?? [], [data]);
}

/** Connects two nodes, or says why not. */
export function useConnect() {
  const store = useEditorStore();
  const kinds = useNodeKinds();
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

export interface Addition {
  kind: KindInfo;
  /** What to name it after, in place of its kind. */
  title?: string;
  options?: FlowNode["options"];
}

/** Adds nodes as one edit, and opens the last. Without a place, a source goes under the others, and anything else after them. */
export function useAddAll() {
  const store = useEditorStore();
  const flow = useReactFlow<Card>();
  const { data: credentials } = useResources("credential");
  return (additions: Addition[], at?: Point) => {
    const { body, edit, selected } = store.getState();
    const taken = flow.getNodes().map((node) => node.position);
    const inOrder = taken.toSorted((one, other) => one.x - other.x || one.y - other.y);
    const last = flow.getNode(elementId(selected ?? ""))?.position ?? inOrder.at(-1);
    const known = credentials?.map((each) => each.body) ?? [];
    const added: FlowNode[] = [];
    for (const { kind, title, options } of additions) {
      const wanted = at ?? (kind.group === "extract" ? inOrder[0] : last && rightOf(last)) ?? { x: 0, y: 0 };
      // A file is often let go right on a node, which it must not hide.
      const place = at && !title ? at : freePlace(wanted, taken);
      const node = newNode([...body.nodes.Processors, ...added], kind, known, place, title);
      added.push(options ? { ...node, options } : node);
      taken.push(place);
    }
    if (!added.length) return;
    edit((draft) => void draft.nodes.Processors.push(...added));
    store.setState({ selected: added.at(-1)?.internalId });
  };
}

export function useAdd() {
  const addAll = useAddAll();
  return (kind: KindInfo, at?: Point) => addAll([{ kind }], at);
}

/**
 * Keeps the open node in view as panels come and go. Until the user pans or zooms, the whole flow is, if it stays legible.
 * Gives the canvas's `onMove`.
 */
export function useFraming(selected: string | null) {
  const flow = useReactFlow<Card>();
  const width = useViewportStore((view) => view.width);
  const height = useViewportStore((view) => view.height);
  const last = useRef({ room: "", steered: false });
  useEffect(() => {
    function frame() {
      const node = flow.getNode(elementId(selected ?? ""));
      const { x, y, zoom } = flow.getViewport();
      const beyond = (start: number, size: number, room: number) =>
        Math.max(0, MARGIN - start) || Math.min(0, room - MARGIN - start - size);
      const right = node ? beyond(node.position.x * zoom + x, WIDTH * zoom, width) : 0;
      const down = node ? beyond(node.position.y * zoom + y, (node.measured?.height ?? 0) * zoom, height) : 0;
      const whole = flow.getNodesBounds(flow.getNodes());
      const legible = whole.width > 0 && Math.min(width / whole.width, height / whole.height) > LEGIBLE;
      const room = `${width} ${height}`;
      const hidden = Boolean(right || down);
      if (legible && !last.current.steered && (hidden || room !== last.current.room)) void flow.fitView(FIT);
      else if (hidden) void flow.setViewport({ x: x + right, y: y + down, zoom });
      last.current.room = room;
    }
    // Once a new node has been measured.
    const timer = setTimeout(frame, 60);
    return () => clearTimeout(timer);
  }, [flow, selected, width, height]);
  return useCallback((byUser: unknown) => void (last.current.steered ||= Boolean(byUser)), []);
}
