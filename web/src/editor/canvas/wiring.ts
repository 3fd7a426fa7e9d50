/** Changes to a flow's graph. Each keeps `inputs` and `Connections` in agreement. */
import { type CredentialBody, credentialType, type FlowBody, type FlowNode, SINK } from "../../api/bodies";
import type { Api } from "../../api/client";
import { t } from "../../i18n";
import { kindLook } from "../../graph/kinds";
import type { Point } from "../../graph/layout";
import { completeId, finder, isConfigurator, linksOf, onlyOrders, upstream } from "../../graph/links";
import { folded } from "../../ui/format";
import { carryName } from "./renaming";

export type KindInfo = Api["NodeKindInfo"];

/** Why these two cannot be connected, if they cannot. */
export function refusal(nodes: FlowNode[], kinds: KindInfo[], source: string, target: string): string | undefined {
  const find = finder(nodes);
  const from = find(source);
  const to = find(target);
  if (!from || !to) return t("That node is no longer there.");
  const feeders = (to.inputs ?? []).flatMap((name) => find(name) ?? []);
  if (feeders.includes(from)) return t("{{target}} already reads {{source}}.", { source, target });
  if (from.kind === SINK)
    return t("{{source}} loads a table and gives no rows. Use the node that feeds it.", { source });
  if (upstream(nodes, from).has(to))
    return t("That would make a cycle: {{target}} comes before {{source}}.", { source, target });
  const most = kinds.find((kind) => kind.name === to.kind)?.maxInputs ?? Infinity;
  const givesRows = (node: FlowNode) => !(most === 0 ? isConfigurator(node) : onlyOrders(nodes, node));
  if (!givesRows(from) || feeders.filter(givesRows).length < most) return undefined;
  return most === 0
    ? t("{{target}} reads a source, and takes no input.", { target })
    : t("{{target}} has all the inputs that it takes ({{most}}). Remove one first.", { target, most });
}

/** Makes `Connections` say what the `inputs` say, and leaves alone the entries that do already. */
export function reconcile({ nodes: graph }: FlowBody) {
  const find = finder(graph.Processors);
  const pair = (from?: string, to?: string) => JSON.stringify([from, to]);
  const wanted = new Map(linksOf(graph.Processors).map((link) => [pair(link.source, link.target), link]));
  const kept = graph.Connections.filter(({ from, to }) =>
    wanted.delete(pair(find(from)?.internalId, find(to)?.internalId)),
  );
  if (kept.length === graph.Connections.length && !wanted.size) return;
  graph.Connections = [...kept, ...[...wanted.values()].map(({ source, target }) => ({ from: source, to: target }))];
}

export function setInputs(body: FlowBody, id: string, change: (inputs: string[]) => string[]) {
  const node = finder(body.nodes.Processors)(id);
  if (node) node.inputs = change([...(node.inputs ?? [])]);
  reconcile(body);
}

export function remove(body: FlowBody, ids: string[], edges: { from: string; to: string }[] = []) {
  const find = finder(body.nodes.Processors);
  for (const node of body.nodes.Processors) {
    const cut = [...ids, ...edges.filter((edge) => edge.to === node.internalId).map((edge) => edge.from)];
    const kept = node.inputs?.filter((name) => !cut.includes(find(name)?.internalId ?? ""));
    if (kept?.length !== node.inputs?.length) node.inputs = kept;
  }
  if (ids.length) body.nodes.Processors = body.nodes.Processors.filter((node) => !ids.includes(node.internalId));
  reconcile(body);
}

/** Also in the code that reads the node. Gives the nodes whose code may still name it in the old way. */
export function rename({ nodes: graph }: FlowBody, id: string, name: string) {
  const find = finder(graph.Processors);
  const node = find(id);
  if (!node) return [];
  const readers = graph.Processors.filter(({ inputs }) => inputs?.some((each) => find(each) === node));
  node.internalId = name;
  const renamed = (old: string) => (find(old) !== node ? old : old === id ? name : completeId(node));
  for (const { inputs } of graph.Processors) inputs?.forEach((old, place) => (inputs[place] = renamed(old)));
  for (const edge of graph.Connections) Object.assign(edge, { from: renamed(edge.from), to: renamed(edge.to) });
  return readers.filter((each) => carryName(each, id, name)).map((each) => each.internalId);
}

export function move(body: FlowBody, places: Map<string, Point>) {
  for (const node of body.nodes.Processors) {
    const place = places.get(node.internalId);
    if (place) Object.assign(node, { x: Math.round(place.x), y: Math.round(place.y) });
  }
}

/** The first words of a file's name, if SQL can take them for a name. */
function stemOf(title: string) {
  const words = folded(title.replace(/(\.[a-z]\w*)+$/i, "")).match(/[a-z\d]+/g) ?? [];
  return /^[a-z]\w{0,19}(?=_|$)/.exec(words.join("_"))?.[0];
}

/** Its name has a number, since SQL names an input by it and `join` is a keyword there. */
export function newNode(
  nodes: FlowNode[],
  kind: KindInfo,
  credentials: CredentialBody[],
  at: Point,
  title = "",
): FlowNode {
  const label = kind.name === SINK ? "dw" : kindLook(kind.name).label.normalize("NFD").replace("#", "sharp");
  const stem = stemOf(title) ?? label;
  const name = (number: number) => `${stem.replaceAll(" ", "_").replace(/\W/g, "").toLowerCase()}_${number}`;
  let number = 1;
  while (nodes.some((node) => node.internalId === name(number))) number += 1;
  const [only, ...others] = credentials.filter((each) => credentialType(each) === kind.credentialType);
  const options = kind.name === SINK ? { TableID: 0 } : only && !others.length ? { Credential: only.key } : {};
  return { internalId: name(number), kind: kind.name, inputs: [], options, x: Math.round(at.x), y: Math.round(at.y) };
}
