/** Flows as entries of a schedule. */
import type { ScheduleBody } from "../api/bodies";
import type { Api } from "../api/client";
import type { Resource } from "../api/resources";
import { newTrigger } from "./triggers";

const UPKEEP = ["KeySweep", "Reconcile"];

/** A Temporal flow has no context of its own to fall back on. */
export function stepOf({ id, body }: Resource<"flow">, asked?: string | null) {
  const context = asked || (body.load_type === "Temporal" ? "Temporal:Days:30" : undefined);
  return context ? { flow_etl_id: id, context } : { flow_etl_id: id };
}

export function newSchedule(flows: Resource<"flow">[], context?: string | null): ScheduleBody {
  const [only, second] = flows;
  return {
    nome: only && !second ? only.body.nome : "",
    triggers: [newTrigger("Day")],
    flows: flows.map((flow) => stepOf(flow, context)),
    ...(second && { parallel: 4 }),
  };
}

/** Those that a schedule does not load yet, by id or by tag. */
export function notLoadedBy(listed: Api["ListedFlow"][], flows: Resource<"flow">[]) {
  const loaded = new Set(listed.filter(({ context }) => !UPKEEP.includes(context ?? "")).map(({ flowId }) => flowId));
  return flows.filter(({ id }) => !loaded.has(id));
}
