/** Lint's verdict on each load pair. */
import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { type FlowBody, type LoadType, tableIdsOf, type WriteMode } from "../../api/bodies";
import { api, type Api, call } from "../../api/client";

export type Choices = Api["LoadChoices"];

/** The `rekeyed` table is taken to have the other key type. */
export function loadChoices(flowId: number, tableId: number[], rekeyed?: number) {
  const params = { path: { flow_id: flowId }, query: { tableId, rekeyed } };
  return call(api.GET("/flows/{flow_id}/load-choices", { params }));
}

export function useLoadChoices(flowId: number, body: FlowBody) {
  const tables = tableIdsOf(body);
  return useQuery({
    // Under "resources", so that it is asked again when a table is saved.
    queryKey: ["resources", "load-choices", flowId, tables],
    queryFn: () => loadChoices(flowId, tables),
    placeholderData: keepPreviousData,
  });
}

export function defaultsOf({ pairs }: Choices, loadType: LoadType) {
  return pairs.filter((pair) => pair.loadType === loadType && pair.default).map((pair) => pair.mode);
}

export function modeOf(choices: Choices, { load_type, write_mode }: FlowBody): WriteMode {
  return write_mode || (defaultsOf(choices, load_type)[0] ?? "replace_all");
}

/** The pair, if it is refused. */
export function refusalOf({ pairs }: Choices, loadType: LoadType, mode: WriteMode) {
  return pairs.find((pair) => pair.loadType === loadType && pair.mode === mode && pair.refusal);
}
