/** Starting runs and following them. */
import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { useNavigate } from "react-router";

import { api, type Api, call, failedAs } from "../api/client";
import { queries } from "../api/queries";
import { refreshResources, type Resource } from "../api/resources";
import { useAction } from "../ui/useAction";
import { hasEnded } from "./words";

export type Run = Api["RunRecord"];

export function useRun(id: number | undefined) {
  return useQuery({
    queryKey: ["run", id],
    enabled: id !== undefined,
    queryFn: ({ queryKey, signal }) => {
      // The server answers at once when the run ends, and with its progress after the wait.
      const wait = queries.getQueryData(queryKey) ? 0.7 : 0;
      return call(api.GET("/runs/{run_id}", { params: { path: { run_id: id ?? 0 }, query: { wait } }, signal }));
    },
    refetchInterval: ({ state }) => (!state.data || hasEnded(state.data.record) ? false : state.error ? 3000 : 100),
  });
}

/** Whether a windowed flow lacks its past. It is asked once, so that no form changes under its user. */
export function useNeedsTotal({ id, body }: Resource<"flow">, wanted: boolean) {
  const { data, isLoading } = useQuery({
    queryKey: ["needs-total", id],
    queryFn: async () => (await call(api.GET("/flow-states"))).some((each) => each.flowId === id && each.needsTotal),
    enabled: wanted && body.load_type === "Temporal",
    staleTime: Infinity,
    gcTime: 0,
  });
  return { needsTotal: data === true, unknown: isLoading };
}

function startRun(request: Api["RunRequest"]) {
  return call(api.POST("/runs", { body: request })).catch((error: unknown) => {
    if (failedAs(error, "conflict")) void refreshResources();
    throw error;
  });
}

export function cancelRun({ flowId, jobId }: Pick<Run, "flowId" | "jobId">) {
  return call(api.POST("/flows/{flow_id}/cancel", { params: { path: { flow_id: flowId } }, body: { jobId } }));
}

/** Starts a run, and goes to its page. */
export function useLaunch(started?: () => void) {
  const navigate = useNavigate();
  return useAction({
    mutationFn: startRun,
    onSuccess: ({ jobId }) => {
      started?.();
      void navigate(`/runs/${jobId}`);
    },
  });
}

/** A dry run, followed to its end. One that is left before that is cancelled: it would hold up the flow's next run. */
export function useRehearsal() {
  const start = useAction({ mutationFn: (request: Api["RunRequest"]) => startRun({ ...request, dryRun: true }) });
  const started = start.data;
  const { data, error } = useRun(started?.jobId);
  useEffect(
    () => () => {
      const last = queries.getQueryData<Api["RunState"]>(["run", started?.jobId])?.record ?? started;
      // It may have ended meanwhile.
      if (last && !hasEnded(last)) cancelRun(last).catch(() => undefined);
    },
    [started],
  );
  const ended = data && hasEnded(data.record) ? data.record : undefined;
  const failure = start.error ?? error;
  return { begin: start.mutate, forget: start.reset, ended, error: failure, busy: !(start.isIdle || ended || failure) };
}
