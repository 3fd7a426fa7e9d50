import type { ReactNode } from "react";

import type { FlowBody } from "../api/bodies";

/** A flow's graph, to look at. It fills its parent. `notes` stand on the nodes, by `internalId`. */
export function FlowGraph(props: {
  body: FlowBody;
  notes?: Record<string, { tone?: "running" | "done" | "failed"; text: ReactNode }>;
  onSelect?: (id: string | null) => void;
}) {
  return props.body.nome;
}
