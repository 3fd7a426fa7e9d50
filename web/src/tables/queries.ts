/** What the server knows of tables' rows. */
import { queryOptions, useQuery } from "@tanstack/react-query";

import { api, type Api, call } from "../api/client";
import { queries } from "../api/queries";
import { POLL } from "../flows/states";

export interface Stored {
  /** The ruled tables whose rows it may hold, if it has no rules of its own. */
  closedBy?: number[];
  location: string;
  /** Null before the first load. */
  version: number | null;
  /** Null for a viewer who may not see every row. */
  rows: number | null;
  columns: Api["Column"][];
}

/** A viewer is told no columns of a table that is closed to them. */
export function isClosed({ version, rows, columns }: Stored) {
  return version !== null && rows === null && !columns.length;
}

export function useFreshness() {
  return useQuery({
    queryKey: ["table", "freshness"],
    queryFn: () => call(api.GET("/freshness")),
    refetchInterval: POLL,
    staleTime: 0,
  });
}

export function storedQuery(id: number) {
  return queryOptions({
    queryKey: ["table", id, "stored"],
    queryFn: async (): Promise<Stored> => {
      const { payload } = await call(api.GET("/resources/{kind}/{id}", { params: { path: { kind: "table", id } } }));
      return { ...(payload._stored as Stored), location: String(payload.location) };
    },
  });
}

export function useHistory(id: number, limit: number) {
  return useQuery({
    queryKey: ["table", id, "history", limit],
    queryFn: () =>
      call(api.GET("/tables/{table_id}/history", { params: { path: { table_id: id }, query: { limit } } })),
    placeholderData: (earlier) => earlier,
  });
}

export function useWriters(id: number) {
  return useQuery({
    queryKey: ["resources", "writers", id],
    queryFn: () => call(api.GET("/tables/{table_id}/writers", { params: { path: { table_id: id } } })),
  });
}

/** After anything that changed its rows or its settings. */
export function refreshTable(id: number) {
  return Promise.all([id, "freshness"].map((key) => queries.invalidateQueries({ queryKey: ["table", key] })));
}
