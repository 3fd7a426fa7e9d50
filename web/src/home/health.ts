/** The server's judgement of the tenant. No screen makes one of its own. */
import { useQuery } from "@tanstack/react-query";

import { api, type Api, call } from "../api/client";
import { POLL } from "../flows/states";

type Health = Api["Health"];

export function useHealth(enabled = true) {
  return useQuery({
    queryKey: ["health"],
    queryFn: () => call(api.GET("/health")),
    refetchInterval: POLL,
    staleTime: 0,
    enabled,
  });
}

/** The gravest first. */
export function problemsOf(health: Health | undefined, kind: Api["Subject"]["kind"], id: number) {
  return health?.problems.filter(({ subjects }) => subjects.some((each) => each.kind === kind && each.id === id)) ?? [];
}

/** Whether the run's flow and tables were without problems at some time after the run ended. */
export function isMended(health: Health, { flowId, finishedWhen, tables }: Api["RunRecord"]) {
  const open = [...problemsOf(health, "flow", flowId), ...tables.flatMap(({ id }) => problemsOf(health, "table", id))];
  return Date.parse(health.at) > Date.parse(finishedWhen ?? "") && !open.length;
}

type Aged = Pick<Api["TableHealth"], "loadedWhen" | "staleSince">;

/** For a sort: those that are stale or behind, then those never loaded, then the oldest. */
export function staleness(one: Aged | undefined, other: Aged | undefined) {
  const loaded = (table?: Aged) => Date.parse(table?.loadedWhen ?? "") || 0;
  return Number(!one?.staleSince) - Number(!other?.staleSince) || loaded(one) - loaded(other);
}
