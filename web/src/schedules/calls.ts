import { useQuery } from "@tanstack/react-query";

import { api, call } from "../api/client";
import { queries } from "../api/queries";
import { refreshResources } from "../api/resources";

export function useScheduleStates() {
  return useQuery({
    queryKey: ["schedules", "states"],
    queryFn: () => call(api.GET("/schedules")),
    refetchInterval: ({ state }) => (state.data?.some((each) => each.running) ? 2000 : 10_000),
  });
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
