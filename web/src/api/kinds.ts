import { useQuery } from "@tanstack/react-query";

import { api, call } from "./client";

/** The kinds of node and the types of credential that the server knows, each with its JSON Schema. */
export function useKinds() {
  return useQuery({ queryKey: ["kinds"], queryFn: () => call(api.GET("/kinds")), staleTime: Infinity });
}
