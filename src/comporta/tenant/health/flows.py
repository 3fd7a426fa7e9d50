"""The problems of flows: which of their troubles still count, and each in words, with its remedy."""

import shlex
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache

from comporta.api.health import HealthProblem, ProblemCode
from comporta.api.records import RunRecord
from comporta.catalog.health.endings import Terms, action_of, window_of
from comporta.catalog.health.flows import FlowHealths
from comporta.model.backfills import context_of
from comporta.model.codes import is_doubt
from comporta.model.contexts import OPEN, Window
from comporta.model.days import merged
from comporta.model.flow import Flow
from comporta.model.i18n import _, number
from comporta.model.marks import Remedy
from comporta.model.messages import joined, rewritten
from comporta.model.resource_set import ResourceSet
from comporta.model.sweep_messages import retold
from comporta.model.troubles import FlowHealth, Trouble, follows_today, is_of_fixed_days
from comporta.tenant.desks.privacy import hidden_flows
from comporta.tenant.health.words import problem, subjects
from comporta.tenant.schedules import stores
from comporta.tenant.state import TenantState
from comporta.tenant.tables.discretion import guarded_flows, withheld
from comporta.tenant.tables.freshness import computes_by_period

_OF_KIND: dict[str, ProblemCode] = {
    "not-started": "not-started",
    "skipped": "skipped",
    "refused": "sweep-refused",
    "wrong-rows": "wrong-rows",
    "cut": "half-changed",
}
_OF_FAILURE: dict[str, ProblemCode] = {
    "load": "load-failed",
    "sweep": "sweep-failed",
    "reconcile": "reconcile-failed",
    "verify": "verify-failed",
    "repair": "repair-failed",
}


def healths_of(tenant: TenantState) -> FlowHealths:
    return FlowHealths(tenant.catalog.database, tenant.catalog.tenant)


def flow_healths(tenant: TenantState) -> dict[int, FlowHealth]:
    """The health of each flow that exists, with only the troubles that still count."""
    resources = tenant.resources()
    stored = healths_of(tenant).all(lambda id: Terms.of(resources, id, tenant.catalog.zone))
    found = {}
    for id, flow in resources.all(Flow).items():
        health = stored.get(id) or FlowHealth()
        counting = [each for each in health.troubles if _counts(resources, id, flow, each)]
        found[id] = health.model_copy(update={"troubles": counting})
    return found


def runs_in_use(tenant: TenantState) -> set[int]:
    """The runs that open problems quote. Ask before deleting runs: after an upgrade, this first reads them all."""
    return {each.run for health in flow_healths(tenant).values() for each in health.troubles if each.run}


def _counts(resources: ResourceSet, id: int, flow: Flow, trouble: Trouble) -> bool:
    # A schedule that still asks for the sweep cannot start it, and that counts.
    if trouble.action == "sweep" and not flow.key_sweep and trouble.kind != "not-started":
        return False
    if trouble.kind == "notice" and trouble.warning in flow.accept_warnings:
        return False
    # These are about the table's rows, which are the same with or without the schedule.
    if trouble.schedule is None or trouble.warning or (trouble.action == "load" and is_of_fixed_days(trouble.context)):
        return True
    # The reconciles that a server starts by itself bear the id of a schedule that loads the flow.
    return any(
        schedule == trouble.schedule and trouble.action in ("reconcile", action_of(place.context))
        for schedule, _body, place in resources.schedules_of(id)
    )


def flow_problems(tenant: TenantState, healths: dict[int, FlowHealth]) -> Iterator[HealthProblem]:
    """The troubles of the flows that the caller sees, as one problem for each flow, code and agent."""
    hidden, is_guarded = hidden_flows(tenant), guarded_flows(tenant)
    groups: dict[tuple[int, ProblemCode, int | None], list[Trouble]] = {}
    for id, health in healths.items():
        for each in health.troubles if id not in hidden else ():
            if each.kind != "accepted":
                groups.setdefault((id, _code(tenant, id, each), each.agent), []).append(each)
    records = healths_of(tenant).records({each.run for group in groups.values() for each in group if each.run})
    firing = cache(stores.firings(tenant).find)

    def step_message(id: int, trouble: Trouble) -> str:
        steps = kept.firing.steps if trouble.firing and (kept := firing(trouble.firing)) else []
        return next((step.message for step in steps if step.flow_id == id and step.job_id is None), "")

    for (id, code, _agent), group in groups.items():
        yield _problem(tenant, id, code, group, records, step_message, is_guarded(id))


def _code(tenant: TenantState, id: int, trouble: Trouble) -> ProblemCode:
    if trouble.kind == "notice":
        # The window's rows are right, so the run goes on; but the table is short until someone loads the rest.
        if trouble.warning == "history-missing" and not computes_by_period(tenant.resources(), id):
            return "history-missing"
        # Only a verify goes on after a doubt.
        return "doubt" if trouble.action == "verify" and is_doubt(trouble.warning or "") else "notice"
    return _OF_KIND.get(trouble.kind) or _OF_FAILURE[trouble.action]


def _problem(
    tenant: TenantState,
    id: int,
    code: ProblemCode,
    group: list[Trouble],
    records: dict[int, RunRecord],
    step_message: Callable[[int, Trouble], str],
    is_guarded: bool,
) -> HealthProblem:
    resources, last = tenant.resources(), max(group, key=lambda each: each.at)
    record, codes = records.get(last.run or 0), [each.warning for each in group if each.warning]
    if codes:
        warned = (one for each in group if (run := records.get(each.run or 0)) for one in run.warnings)
        detail = joined(" ", dict.fromkeys(one.message for one in warned if one.code in codes))
    else:
        codes = [each.code for each in (record.warnings if record else ()) if each.doubt and not each.accepted]
        detail = _cause(code, record) if record else step_message(id, last)
    # The months of wrong rows would tell a viewer of rows that they may not see.
    if is_guarded and code == "wrong-rows":
        group = [last := last.model_copy(update={"days": [OPEN], "context": "Total"})]
    days = merged(window for each in group for window in each.days)
    tables = resources.get(Flow, id).table_ids
    return problem(
        code,
        [
            *subjects(tenant, "flow", [id]),
            *subjects(tenant, "table", tables),
            *subjects(tenant, "schedule", [each.schedule for each in group if each.schedule]),
        ],
        _remedy(tenant, id, code, last),
        detail=detail and (withheld() if is_guarded else detail),
        warnings=[each for each in dict.fromkeys(codes) if each != code],
        days=days if days[0].first > OPEN.first else [],
        since=min(each.since for each in group),
        job_id=record and record.job_id,
    )


def _cause(code: ProblemCode, record: RunRecord) -> str:
    """What the run said, less its advice, which the remedy gives."""
    if code == "wrong-rows" and record.action == "verify" and not record.missing_columns:
        counts = {name: number(getattr(record, name) or 0) for name in ("missing", "extra", "different")}
        return _("Rows missing: {missing}; extra: {extra}; different: {different}.", **counts)
    own = "differences" if code == "wrong-rows" else code
    if warned := [each.message for each in record.warnings if each.code == own]:
        return retold(warned[0])
    return rewritten(record.message, record.message.rpartition("\n")[0] or record.message)


def _remedy(tenant: TenantState, id: int, code: ProblemCode, trouble: Trouble) -> Remedy:
    if code in ("notice", "doubt"):
        return Remedy(action="logs", command=f"comporta flow logs flow:{id} --job {trouble.run}")
    context = "Total" if code in ("half-changed", "history-missing") else _context(tenant, trouble)
    if trouble.action in ("verify", "repair"):
        action, context = "verify" if code == "verify-failed" else "repair", None if context == "Total" else context
        return flow_remedy(tenant, id, action, context, trouble.agent)
    return flow_remedy(tenant, id, "run", context, trouble.agent)


def flow_remedy(tenant: TenantState, id: int, action: str, context: str | None, agent: int | None = None) -> Remedy:
    resources = tenant.resources()
    is_other = agent in resources.agents(id) and agent != resources.own_agent(resources.get(Flow, id))
    words = ["comporta", "flow", "run" if action == "run" else "verify", f"flow:{id}"]
    words += ["--repair"] * (action == "repair") + (["--context", context] if context else [])
    words += ["--agent", str(agent)] * is_other
    facts = {"action": action, "context": context, "agent_id": agent if is_other else None}
    return Remedy.model_validate({"command": shlex.join(words), **facts})


def _context(tenant: TenantState, trouble: Trouble) -> str | None:
    """The context that covers what is still owed."""
    context = trouble.context
    if not (context and context.startswith("Temporal")) or (trouble.action == "load" and follows_today(context)):
        return context
    owed = Window(first=trouble.days[0].first, last=trouble.days[-1].last)
    today = datetime.now(UTC).astimezone(tenant.catalog.zone).date()
    return context if window_of(context, today) == owed else context_of(owed)
