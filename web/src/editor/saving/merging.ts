/** Two sets of edits to one flow, put together by top-level key and by node. */
import { produce } from "immer";

import type { FlowBody, FlowNode } from "../../api/bodies";
import { same } from "../../api/editing";
import { finder } from "../../graph/links";
import { reconcile } from "../canvas/wiring";

/** `body` holds both sets only if there are no `clashes`, which name what both changed. */
export function mergedFlow(base: FlowBody, mine: FlowBody, theirs: FlowBody): { body: FlowBody; clashes: string[] } {
  const clashes = new Set<string>();
  function pick<T>(name: string, of: (flow: FlowBody) => T): T {
    const was = of(base);
    const own = of(mine);
    const other = of(theirs);
    if (same(was, own)) return other;
    if (!same(was, other) && !same(own, other)) clashes.add(name);
    return own;
  }
  function byKey(of: (flow: FlowBody) => object, left: string[]) {
    const keys = Object.keys({ ...of(theirs), ...of(mine) });
    const pairs = keys.map((key) => [key, left.includes(key) ? null : pick(key, (flow) => Reflect.get(of(flow), key))]);
    return Object.fromEntries(pairs.filter(([, value]) => value !== undefined));
  }
  function node(id: string): FlowNode[] {
    const of = (flow: FlowBody) => flow.nodes.Processors.find((each) => each.internalId === id);
    // Moving a node is no clash with changing it.
    const content = pick(id, (flow) => of(flow) && { ...of(flow), x: undefined, y: undefined });
    const place = content && pick(id, (flow) => ({ x: of(flow)?.x, y: of(flow)?.y }));
    return content ? [JSON.parse(JSON.stringify({ ...content, ...place }))] : [];
  }

  const idsOf = (flow: FlowBody) => flow.nodes.Processors.map((each) => each.internalId);
  // Configurators run in this order, so a change of it is an edit too.
  const kept = idsOf(base).filter((id) => idsOf(mine).includes(id) && idsOf(theirs).includes(id));
  const orderOf = (flow: FlowBody) => idsOf(flow).filter((id) => kept.includes(id));
  const leading = same(pick("Processors", orderOf), orderOf(theirs)) ? theirs : mine;
  const Processors = [...new Set([leading, theirs, mine].flatMap(idsOf))].flatMap(node);
  const find = finder(Processors);
  for (const name of Processors.flatMap((each) => each.inputs ?? [])) if (!find(name)) clashes.add(name);

  const Connections = [...theirs.nodes.Connections, ...mine.nodes.Connections];
  const nodes = { ...byKey((flow) => flow.nodes, ["Processors", "Connections"]), Processors, Connections };
  const body: FlowBody = { ...byKey((flow) => flow, ["nodes"]), nodes };
  return { body: produce(body, reconcile), clashes: [...clashes] };
}
