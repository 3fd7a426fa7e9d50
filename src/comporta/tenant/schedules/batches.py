"""Batches: flows that a user has a server run together, once. Each is a firing that has no schedule."""

from collections.abc import Sequence
from datetime import UTC, datetime

from comporta.api.schedules import NO_SCHEDULE, Firing, Step
from comporta.catalog.notifier import RUNS
from comporta.catalog.schedules.firings import asked
from comporta.model.contexts import resolve_context
from comporta.model.flow import Flow
from comporta.model.refs import Ref
from comporta.model.run_order import run_order
from comporta.model.scheduled_flows import contexts_for
from comporta.tenant.desks.privacy import require_seen
from comporta.tenant.schedules import stores
from comporta.tenant.schedules.operations import told_firings
from comporta.tenant.state import TenantState
from comporta.tenant.tables.freshness import computes_by_period


def start(tenant: TenantState, flow_ids: Sequence[int], context: str | None, window: str | None) -> Firing:
    """Queues the flows, each after those that feed it. `window` is for the Temporal ones that have rows."""
    resources, now = tenant.resources(), datetime.now(UTC)
    for id in flow_ids:
        require_seen(tenant, Ref("flow", id))
    flows = {id: resources.get(Flow, id) for id in flow_ids}

    def is_empty(flow: Flow) -> bool:
        return not any(len(tenant.snapshot(id).rows) for id in flow.table_ids)

    contexts = contexts_for(flows, context, is_empty, window)
    # Even an empty one of these cannot be loaded whole.
    for id in (id for id, each in contexts.items() if window and each == "Total" != context):
        contexts[id] = window if computes_by_period(resources, id) else "Total"
    # A bad context is told now, and not by each of a hundred steps.
    for id, each in contexts.items():
        resolve_context(each, flows[id].load_type, now.date())
    ids = list(contexts)
    steps = [Step(flow_id=ids[at], context=contexts[ids[at]]) for at in run_order(ids, resources.feeders)]
    by = tenant.actor.name if tenant.actor else None
    firing = asked(NO_SCHEDULE, "manual", now, status="running", started_when=now, steps=steps, requested_by=by)
    kept = stores.firings(tenant).open(firing)
    tenant.catalog.site.notifier.notify(RUNS)
    return kept.firing


def latest(tenant: TenantState, limit: int) -> list[Firing]:
    return told_firings(tenant, stores.firings(tenant).latest(NO_SCHEDULE, limit))
