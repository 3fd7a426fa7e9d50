"""What a user asks of a schedule: to fire now, to stop a firing, to pause and to resume."""

from datetime import UTC, datetime

from comporta.api.records import RunRecord
from comporta.api.resources import Change, Stored
from comporta.api.runs import RunRequest, Watch
from comporta.api.schedules import Firing
from comporta.catalog.notifier import RUNS
from comporta.catalog.schedules.firings import Kept, asked
from comporta.model.errors import ConflictError, RefusedError
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.resource_set import not_found
from comporta.model.schedules import Schedule
from comporta.tenant.desks.privacy import require_seen
from comporta.tenant.schedules import status, stores
from comporta.tenant.schedules.clocks import wind
from comporta.tenant.schedules.steps import advance, close_abandoned, stop_run, with_runs
from comporta.tenant.state import TenantState

_TRIES = 5


def fire(tenant: TenantState, id: int) -> Firing:
    """For a server to carry out. If a firing is waiting already, that one is given back."""
    kept = _open(tenant, id, None)
    tenant.catalog.site.notifier.notify(RUNS)
    return kept.firing


def fire_here(tenant: TenantState, id: int, watch: Watch) -> Firing:
    """In this process. It waits for no other firing, which may have no server; each flow waits for its own runs."""
    from comporta.tenant.runs.queue import Origin, run_here

    def start(request: RunRequest, schedule: int, once: str) -> RunRecord:
        return run_here(tenant, request, watch, Origin(schedule, once))

    close_abandoned(tenant, datetime.now(UTC))
    with tenant.work() as (holder, _runtime):
        firing = _open(tenant, id, holder.name).firing
        while not firing.ended:
            if watch.cancellation.requested:
                stores.firings(tenant).ask_to_stop(firing.id)
            firing = advance(tenant, firing.id, datetime.now(UTC), start) or status.firing(tenant, firing.id)
    return firing


def _open(tenant: TenantState, id: int, holder: str | None) -> Kept:
    schedule, now = tenant.resources().get(Schedule, id), datetime.now(UTC)
    if not schedule.flows:
        raise RefusedError(_("the schedule has no flows."), _("List them under flows, and push."))
    _require_flows_seen(tenant, [entry.flow_etl_id for entry in schedule.flows])
    # Its clock is where its last firing is noted.
    wind(tenant, now)
    firing = asked(id, "manual", now, requested_by=tenant.actor.name if tenant.actor else None)
    return stores.firings(tenant).open(firing, holder)


def _require_flows_seen(tenant: TenantState, ids: list[int]) -> None:
    for id in ids:
        require_seen(tenant, Ref("flow", id))


def cancel(tenant: TenantState, id: int) -> Firing:
    """A run that has begun to commit goes on to its end."""
    store, firing = stores.firings(tenant), status.firing(tenant, id)
    if firing.ended:
        raise RefusedError(
            _("firing {id} has ended.", id=id),
            _("See its firings with: comporta schedule logs schedule:{id}", id=firing.schedule_id),
        )
    _require_flows_seen(tenant, [step.flow_id for step in firing.steps if not step.ended])
    store.ask_to_stop(id)
    # No server takes the steps of one that a command holds.
    if kept := store.find(id):
        stop_run(tenant, with_runs(tenant, kept.firing))
    tenant.catalog.site.notifier.notify(RUNS)
    return status.firing(tenant, id)


def set_active(tenant: TenantState, id: int, active: bool, tries: int = _TRIES) -> Stored:
    from comporta.tenant.resources.save import save

    if (stored := tenant.stored().get(ref := Ref("schedule", id))) is None:
        raise not_found(ref)
    if tenant.resources().get(Schedule, id).ativo == active:
        return stored
    change = Change(ref=ref, body={**stored.body, "ativo": active}, base_version=stored.version)
    try:
        return save(tenant, [change], dry_run=False).resources[0]
    except ConflictError:
        if not tries:
            raise
        return set_active(tenant, id, active, tries - 1)
