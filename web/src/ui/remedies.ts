/** Where the app shows what a message names, and where it does what a message advises. */
import type { Api } from "../api/client";
import { copiesPage } from "../copies/names";
import { t } from "../i18n";
import { type Role, ROLES } from "../shell/session";

type Remedy = Api["Remedy"];
type Offer = [to: string | undefined, label: string, least?: Role];

export function pageOf([kind, id]: Api["Ref"]) {
  if (kind === "variables") return "/variables";
  if (kind === "agent") return "/agents";
  return kind === "dw-desk" ? `/flows?desk=${id}` : `/${kind}s/${id}`;
}

/** For a resource whose name is not known: it is gone, or the user may not see it. */
export function unnamed([kind, id = 0]: Api["Ref"]) {
  const names: Record<string, string> = {
    flow: t("flow #{{id}}", { id }),
    table: t("table #{{id}}", { id }),
    schedule: t("schedule #{{id}}", { id }),
    credential: t("credential #{{id}}", { id }),
    agent: t("agent #{{id}}", { id }),
    "dw-desk": t("desk #{{id}}", { id }),
    variables: t("Variables"),
  };
  return names[String(kind)] ?? `${kind}:${id}`;
}

/** The run that a message comes from. */
export interface Origin {
  flowId?: number;
  agentId?: number | null;
}

/** The remedy as a link, if the app has a place for it and the role may go on there. */
export function remedyLink(remedy: Remedy, role: Role | undefined, origin: Origin = {}) {
  const [to, label, least = "viewer"] = offer(remedy, origin) ?? [];
  return to && role && ROLES.indexOf(role) >= ROLES.indexOf(least) ? { to, label } : undefined;
}

/** A remedy only opens the run's dialog, so nothing runs unseen. */
export function runDialog(flow: number, { action, context, agentId }: Partial<Remedy>) {
  const asked = Object.entries({ run: flow, action, context, agent: agentId }).filter(([, value]) => value);
  return `/flows?${new URLSearchParams(asked.map(([key, value]) => [key, String(value)]))}`;
}

function offer({ action, subject, context, agentId }: Remedy, origin: Origin): Offer | undefined {
  const ref = subject ?? (origin.flowId ? ["flow", origin.flowId] : undefined);
  const [flow, table, schedule] = ["flow", "table", "schedule"].map((kind) => (ref?.[0] === kind ? Number(ref[1]) : 0));
  const agent = agentId ?? (flow === origin.flowId ? origin.agentId : undefined);
  const dialog = flow ? runDialog(flow, { action, context, agentId: agent }) : undefined;
  const runs: Record<string, string> = { Total: t("Run as Total…"), Reconcile: t("Reconcile…") };
  const opens: Record<string, string> = {
    flow: t("Open the flow"),
    table: t("Open the table"),
    schedule: t("Open the schedule"),
    credential: t("Open the credential"),
  };
  const offers: Partial<Record<Remedy["action"], Offer>> = {
    run: [dialog, runs[context ?? ""] ?? t("Run…"), "editor"],
    repair: [dialog, t("Repair…"), "editor"],
    verify: [dialog, t("Verify…"), "editor"],
    open: [ref && pageOf(ref), opens[String(ref?.[0])] ?? t("Open")],
    approve: [subject ? pageOf(subject) : undefined, t("Review it"), "admin"],
    logs: [flow ? `/runs?flow=${flow}` : "/runs", t("See the runs")],
    firings: [schedule ? `/schedules/${schedule}` : "/schedules", t("See its firings")],
    history: [table ? `/tables/${table}?tab=history` : undefined, t("See its history")],
    deliver: [table ? copiesPage(table) : undefined, t("See its copies")],
    agent: ["/agents", t("See the agents")],
    credentials: ["/credentials", t("See the credentials"), "editor"],
    files: ["/files", t("See the files"), "editor"],
    tables: ["/tables", t("See the tables")],
    tokens: ["/account", t("See your tokens")],
    users: ["/users", t("See the users"), "admin"],
    variables: ["/variables", t("See the variables"), "editor"],
    retention: ["/users?tab=retention", t("See the retention"), "admin"],
  };
  return offers[action];
}
