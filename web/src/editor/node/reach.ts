import { useQuery } from "@tanstack/react-query";

import { api, type Api, call } from "../../api/client";
import { useKinds } from "../../api/kinds";
import { useEditor } from "../store";

const NOTHING: Api["Reach"] = { variables: [], inputs: [] };

export function useConfiguring(): string[] {
  return useKinds().data?.nodes.flatMap((kind) => (kind.configures ? kind.name : [])) ?? [];
}

/** The variables that reach a node, and those of its inputs that carry rows. */
export function useReach(nodeId?: string): Api["Reach"] {
  const configuring = useConfiguring();
  // As text, it changes only when the answer may.
  const outline = useEditor(({ body }) =>
    JSON.stringify({
      node: nodeId,
      variables: body.development_variables?.map(({ key }) => key) ?? [],
      nodes: body.nodes.Processors.map(({ internalId: id, kind, inputs, options }) => ({
        id,
        kind,
        inputs: inputs ?? [],
        script: id !== nodeId && configuring.includes(kind) ? String(options?.Script || options?.Code || "") : "",
      })),
    } satisfies Api["FlowOutline"]),
  );
  const { data } = useQuery({
    queryKey: ["reach", outline],
    queryFn: () => call(api.POST("/reach", { body: JSON.parse(outline) })),
    staleTime: 30_000,
  });
  return data ?? NOTHING;
}
