/** How one body of a flow relates to another. */
import type { FlowBody } from "../api/bodies";
import type { Api } from "../api/client";
import { same } from "../api/editing";

type Finding = Api["Finding"];

/** The index of the node that a finding is about. */
export function nodeIndexOf({ where }: Finding): number | undefined {
  return where[0] === "nodes" && where[1] === "Processors" && typeof where[2] === "number" ? where[2] : undefined;
}

/** The next body, with the findings and the selection still on their nodes: these may have moved, gone or been renamed. */
export function followed(now: { body: FlowBody; findings: Finding[]; selected: string | null }, body: FlowBody) {
  const idsOf = (flow: FlowBody) => flow.nodes.Processors.map((node) => node.internalId);
  const before = idsOf(now.body);
  const after = idsOf(body);
  if (same(before, after)) return { body };
  const moved = (index: number) => {
    const found = after.indexOf(before[index] ?? "");
    const renamed = before.length === after.length && !before.includes(after[index] ?? "");
    return found < 0 && renamed ? index : found;
  };
  const findings = now.findings.flatMap((finding) => {
    const index = nodeIndexOf(finding);
    if (index === undefined) return finding;
    return moved(index) < 0 ? [] : { ...finding, where: finding.where.with(2, moved(index)) };
  });
  return {
    body,
    findings,
    selected: now.selected === null ? null : (after[moved(before.indexOf(now.selected))] ?? null),
  };
}
