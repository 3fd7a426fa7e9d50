/** The load pairs: their names, and lint's verdict on each. */
import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { type FlowBody, type LoadType, tableIdsOf, type WriteMode } from "../../api/bodies";
import { api, type Api, call } from "../../api/client";
import { t } from "../../i18n";

export type Choices = Api["LoadChoices"];

export const EXTRACTIONS: Record<LoadType, { label: string; about: string }> = {
  Total: { label: t("Total"), about: t("The whole source, on every run") },
  Temporal: { label: t("Window"), about: t("A range of dates, chosen for each run") },
  Incremental: { label: t("Incremental"), about: t("What has changed since the last load") },
};

export const MODES: Record<WriteMode, { label: string; about: string }> = {
  replace_all: { label: t("Replace all"), about: t("What this flow loaded before gives way to what arrives.") },
  replace_window: { label: t("Replace the window"), about: t("Its rows inside the window give way to what arrives.") },
  upsert: { label: t("Update by key"), about: t("An arriving row replaces the one with its key. None is removed.") },
  append: { label: t("Insert only"), about: t("Every arriving row is added. None is changed or removed.") },
};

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

export function refusalOf({ pairs }: Choices, loadType: LoadType, mode: WriteMode) {
  return pairs.find((pair) => pair.loadType === loadType && pair.mode === mode)?.refusal;
}
