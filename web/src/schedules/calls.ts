import { keepPreviousData, useQuery } from "@tanstack/react-query";

import type { ScheduleEntry } from "../api/bodies";
import { api, call } from "../api/client";
import { queries } from "../api/queries";
import { refreshResources, useResources } from "../api/resources";

export function useScheduleStates() {
  return useQuery({
    queryKey: ["schedules", "states"],
    queryFn: () => call(api.GET("/schedules")),
    refetchInterval: ({ state }) => (state.data?.some((each) => each.running) ? 2000 : 10_000),
  });
}

/** The schedules that run a flow, each with only that flow's places. */
export function useSchedulesOf(id: number) {
  // Saving the flow may have changed its tags.
  const version = useResources("flow").data?.find((each) => each.id === id)?.version;
  return useQuery({
    queryKey: ["schedules", "of", id, version],
    queryFn: () => call(api.GET("/schedules")),
    placeholderData: keepPreviousData,
    refetchInterval: 15_000,
    select: (all) =>
      all
        .map((state) => ({ ...state, flows: state.flows.filter((each) => each.flowId === id) }))
        .filter((state) => state.flows.length),
  }).data;
}

/** What entries that are being edited stand for. */
export function useListedFlows(flows: ScheduleEntry[]) {
  return useQuery({
    queryKey: ["schedules", "flows", flows],
    queryFn: () => call(api.POST("/schedules/next", { body: { body: { flows }, count: 1 } })),
    enabled: flows.some((each) => each.tag),
    placeholderData: keepPreviousData,
  }).data?.flows;
}

export function refreshSchedules() {
  return queries.invalidateQueries({ queryKey: ["schedules"] });
}

export async function fire(schedule_id: number) {
  await call(api.POST("/schedules/{schedule_id}/firings", { params: { path: { schedule_id } } }));
  await refreshSchedules();
}

export async function setActive(schedule_id: number, active: boolean) {
  const params = { path: { schedule_id } };
  await call(api.POST(active ? "/schedules/{schedule_id}/resume" : "/schedules/{schedule_id}/pause", { params }));
  await Promise.all([refreshSchedules(), refreshResources()]);
}
