import "@xyflow/react/dist/style.css";

import dagre from "@dagrejs/dagre";
import { Paper, Stack, Text, useComputedColorScheme } from "@mantine/core";
import { IconDatabase, IconFile, IconFileText, IconSitemap, IconTable, IconWorld } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import {
  Background,
  Controls,
  Handle,
  MarkerType,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
  useReactFlow,
} from "@xyflow/react";
import { useMemo } from "react";
import { Link } from "react-router";

import { HISTORY_IDS } from "../api/bodies";
import { api, type Api, call } from "../api/client";
import { t } from "../i18n";
import { usePhone } from "../ui/phone";
import { Loaded } from "../ui/states";
import classes from "./Lineage.module.css";
import { NotLoaded } from "./NotLoaded";

type StopNode = Node<Api["LineageStop"] & { own: boolean; from: string }>;

const SIZE = { width: 180, height: 52 };
const LINE = "var(--mantine-color-dimmed)";
const KINDS = {
  credential: { label: t("Credential"), icon: IconDatabase, page: (id: number) => `/credentials/${id}` },
  flow: { label: t("Flow"), icon: IconSitemap, page: (id: number) => `/flows/${id}` },
  table: {
    label: t("Table"),
    icon: IconTable,
    page: (id: number) => (id > HISTORY_IDS ? `/sql?table=${id}` : `/tables/${id}?tab=lineage`),
  },
  file: { label: t("File"), icon: IconFile, page: null },
  web: { label: t("Web API"), icon: IconWorld, page: null },
  inline: { label: t("Text in the flow"), icon: IconFileText, page: null },
};
const WORDS = {
  "controls.ariaLabel": t("Zoom"),
  "controls.zoomIn.ariaLabel": t("Zoom in"),
  "controls.zoomOut.ariaLabel": t("Zoom out"),
  "controls.fitView.ariaLabel": t("Fit to the screen"),
};
const NODE_TYPES = { stop: Stop };
const FIT = { maxZoom: 1, padding: "24px" } as const;

export default function Lineage({ id }: { id: number }) {
  const lineage = useQuery({
    queryKey: ["resources", "lineage", id],
    queryFn: () => call(api.GET("/tables/{table_id}/lineage", { params: { path: { table_id: id } } })),
  });
  return (
    <Loaded query={lineage}>
      {(found) =>
        found.links.length ? (
          <Stack gap="xs">
            {found.truncated && (
              <Text size="sm" c="dimmed">
                {t("Only the nearest {{shown}} are drawn. Open a table at the edge to go on.", {
                  shown: found.stops.length,
                })}
              </Text>
            )}
            <Graph key={found.stops.length} lineage={found} own={`table:${id}`} />
          </Stack>
        ) : (
          <NotLoaded id={id} title={t("No flow that you can see loads or reads this table")} />
        )
      }
    </Loaded>
  );
}

/** From left to right, or on a phone `downwards`, which is also the order of Tab. */
function laidOut({ stops, links }: Api["TableLineage"], own: string, downwards: boolean) {
  // Names may hold anything, so the places in the list stand for them.
  const places = new Map(stops.map(({ key }, place) => [key, `n${place}`]));
  const id = (key: string) => places.get(key) ?? "";
  const names = new Map(stops.map(({ key, nome }) => [key, nome]));
  const graph = new dagre.graphlib.Graph()
    .setGraph({ rankdir: downwards ? "TB" : "LR", ranksep: 36, nodesep: 20 })
    .setDefaultEdgeLabel(() => ({}));
  for (const { key } of stops) graph.setNode(id(key), { ...SIZE });
  for (const { source, target } of links) graph.setEdge(id(source), id(target));
  dagre.layout(graph);
  const nodes = stops.map((stop): StopNode => {
    const { x, y } = graph.node(id(stop.key));
    const from = links.flatMap(({ source, target }) => (target === stop.key && names.get(source)) || []).join(", ");
    return {
      id: id(stop.key),
      type: "stop",
      position: { x, y },
      ...SIZE,
      data: { ...stop, own: stop.key === own, from },
    };
  });
  const [along, across] = downwards ? (["y", "x"] as const) : (["x", "y"] as const);
  return {
    nodes: nodes.sort(
      ({ position: one }, { position: other }) => one[along] - other[along] || one[across] - other[across],
    ),
    edges: links.map(({ source, target }, place) => ({
      id: `e${place}`,
      source: id(source),
      target: id(target),
      ariaLabel: `${names.get(source)} → ${names.get(target)}`,
      style: { stroke: LINE },
      markerEnd: { type: MarkerType.ArrowClosed, color: LINE, width: 18, height: 18 },
    })),
  };
}

function Graph({ lineage, own }: { lineage: Api["TableLineage"]; own: string }) {
  const phone = usePhone();
  const graph = useMemo(() => laidOut(lineage, own, phone), [lineage, own, phone]);
  return (
    <Paper h="max(360px, 100dvh - 292px)" style={{ overflow: "hidden" }} role="region" aria-label={t("Lineage")}>
      <ReactFlow
        {...graph}
        nodeTypes={NODE_TYPES}
        forceColorMode={useComputedColorScheme()}
        ariaLabelConfig={WORDS}
        fitView
        fitViewOptions={FIT}
        minZoom={0.15}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        proOptions={{ hideAttribution: true }}
      >
        <Background bgColor="var(--mantine-color-body)" />
        <Controls showInteractive={false} fitViewOptions={FIT} />
      </ReactFlow>
    </Paper>
  );
}

function Stop({
  data: { kind, id, nome, own, from },
  positionAbsoluteX: x,
  positionAbsoluteY: y,
}: NodeProps<StopNode>) {
  const { label, icon: Picture, page } = KINDS[kind];
  const view = useReactFlow();
  const phone = usePhone();
  const shared = {
    className: classes.stop,
    title: from ? t("{{name}}, fed by {{sources}}", { name: nome, sources: from }) : nome,
    onFocus: ({ currentTarget }: { currentTarget: Element }) => {
      if (currentTarget.matches(":focus-visible"))
        void view.setCenter(x + SIZE.width / 2, y + SIZE.height / 2, { zoom: 1 });
    },
    children: (
      <>
        <Picture size={18} />
        <span>
          <small>{label}</small>
          {nome}
        </span>
      </>
    ),
  };
  return (
    <>
      <Handle
        type="target"
        position={phone ? Position.Top : Position.Left}
        isConnectable={false}
        style={{ opacity: 0 }}
      />
      {page && id && !own ? (
        <Link to={page(id)} {...shared} />
      ) : (
        <div tabIndex={0} aria-current={own || undefined} {...shared} />
      )}
      <Handle
        type="source"
        position={phone ? Position.Bottom : Position.Right}
        isConnectable={false}
        style={{ opacity: 0 }}
      />
    </>
  );
}
