"""What a user asks of a schedule: to fire now, to stop a firing, to pause and to resume."""

from datetime import UTC, datetime

from comporta.api.records import RunRecord
from comporta.api.resources import Change, Stored
from comporta.api.runs import RunRequest, Watch
from comporta.api.schedules import Firing
from comporta.catalog.bell import RUNS
from comporta.catalog.firings import Kept, asked
from comporta.model.errors import ConflictError, RefusedError
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.resource_set import not_found
from comporta.model.schedules import Schedule
from comporta.tenant.desks.privacy import require_seen
from comporta.tenant.estate import Estate
from comporta.tenant.schedules import looking, stores
from comporta.tenant.schedules.stepping import advance, close_abandoned, stop_run, with_runs
from comporta.tenant.schedules.winding import wind

_TRIES = 5


def fire(estate: Estate, id: int) -> Firing:
    """For a server to carry out. If a firing is waiting already, that one is given back."""
    kept = _open(estate, id, None)
    estate.catalog.site.bell.ring(RUNS)
    return kept.firing


def fire_here(estate: Estate, id: int, watch: Watch) -> Firing:
    """In this process. It waits for no other firing, which may have no server; each flow waits for its own runs."""
    from comporta.tenant.starting import Origin, run_here

    def start(request: RunRequest, schedule: int, once: str) -> RunRecord:
        return run_here(estate, request, watch, Origin(schedule, once))

    close_abandoned(estate, datetime.now(UTC))
    with estate.work() as (holder, _bench):
        firing = _open(estate, id, holder.name).firing
        while not firing.ended:
            if watch.cancellation.requested:
                stores.firings(estate).ask_to_stop(firing.id)
            firing = advance(estate, firing.id, datetime.now(UTC), start) or looking.firing(estate, firing.id)
    return firing


def _open(estate: Estate, id: int, holder: str | None) -> Kept:
    schedule, now = estate.resources().get(Schedule, id), datetime.now(UTC)
    if not schedule.flows:
        raise RefusedError(_("the schedule has no flows."), _("List them under flows, and push."))
    _require_flows_seen(estate, [entry.flow_etl_id for entry in schedule.flows])
    # Its clock is where its last firing is noted.
    wind(estate, now)
    firing = asked(id, "manual", now, requested_by=estate.actor.name if estate.actor else None)
    return stores.firings(estate).open(firing, holder)


def _require_flows_seen(estate: Estate, ids: list[int]) -> None:
    for id in ids:
        require_seen(estate, Ref("flow", id))


def cancel(estate: Estate, id: int) -> Firing:
    """A run that has begun to commit goes on to its end."""
    store, firing = stores.firings(estate), looking.firing(estate, id)
    if firing.ended:
        raise RefusedError(
            _("firing {id} has ended.", id=id),
            _("See its firings with: comporta schedule logs schedule:{id}", id=firing.schedule_id),
        )
    _require_flows_seen(estate, [step.flow_id for step in firing.steps if not step.ended])
    store.ask_to_stop(id)
    # No server takes the steps of one that a command holds.
    if kept := store.find(id):
        stop_run(estate, with_runs(estate, kept.firing))
    estate.catalog.site.bell.ring(RUNS)
    return looking.firing(estate, id)


def set_active(estate: Estate, id: int, active: bool, tries: int = _TRIES) -> Stored:
    from comporta.tenant.saving import save

    if (stored := estate.stored().get(ref := Ref("schedule", id))) is None:
        raise not_found(ref)
    if estate.resources().get(Schedule, id).ativo == active:
        return stored
    change = Change(ref=ref, body={**stored.body, "ativo": active}, base_version=stored.version)
    try:
        return save(estate, [change], dry_run=False).resources[0]
    except ConflictError:
        if not tries:
            raise
        return set_active(estate, id, active, tries - 1)
