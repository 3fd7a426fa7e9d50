import { Group } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import { api, type Api, call } from "../../api/client";
import { ProofFacts } from "../../tables/ProofFacts";
import { useEditor } from "../store";

/** Of the flow as it was saved. */
export function FlowProof() {
  const { id, version } = useEditor((state) => state.saved);
  const { data } = useQuery({
    queryKey: ["proof", id, version],
    queryFn: () => call(api.GET("/resources/{kind}/{id}", { params: { path: { kind: "flow", id } } })),
    staleTime: 0,
  });
  return (
    data && (
      <Group component="dl" m={0} align="flex-start" style={{ columnGap: 40 }}>
        <ProofFacts proof={data.payload._proof as Api["ProofState"]} />
      </Group>
    )
  );
}
