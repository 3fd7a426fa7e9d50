import { useQueries } from "@tanstack/react-query";

import { api, call } from "../../api/client";

/** The stored columns of these tables. One that was never loaded has none. */
export function useColumns(tableIds: number[]) {
  return useQueries({
    queries: tableIds.map((id) => ({
      queryKey: ["stored-columns", id],
      queryFn: () =>
        call(api.GET("/tables/{table_id}/preview", { params: { path: { table_id: id }, query: { limit: 1 } } })),
    })),
  }).flatMap(({ data }) => data?.columns ?? []);
}
