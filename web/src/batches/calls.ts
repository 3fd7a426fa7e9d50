/** A batch is flows that the server runs together, once: a firing with no schedule. */
import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "react-router";

import { api, type Api, call } from "../api/client";
import { queries } from "../api/queries";
import { goesOn } from "../schedules/Steps";
import { useAction } from "../ui/useAction";

export const hasLoaded = ({ status }: Api["Step"]) => status === "succeeded" || status === "warning";
export const batchPage = (id: number) => `/runs/batches/${id}`;

export function useBatches() {
  return useQuery({
    queryKey: ["schedules", "batches"],
    queryFn: () => call(api.GET("/batches", { params: { query: { limit: 3 } } })),
    refetchInterval: ({ state }) => (state.data?.some(goesOn) ? 2000 : 15_000),
  });
}

/** Starts one, and goes to its page. */
export function useStartBatch() {
  const navigate = useNavigate();
  return useAction({
    mutationFn: (body: Api["BatchRequest"]) => call(api.POST("/batches", { body })),
    onSuccess({ id }) {
      void queries.invalidateQueries({ queryKey: ["schedules", "batches"] });
      return navigate(batchPage(id));
    },
  });
}
