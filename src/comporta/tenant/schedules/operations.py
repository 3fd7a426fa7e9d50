"""What a user asks of schedules: to fire, cancel, pause and resume, and how they stand."""

from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

from comporta.api.resources import Change, Stored
from comporta.api.runs import Watch
from comporta.api.schedules import Coming, Firing, ListedFlow, ScheduleState
from comporta.catalog.notifier import RUNS
from comporta.catalog.schedules.firings import Kept, asked
from comporta.lint import schedules as rules
from comporta.lint import shapes
from comporta.model.errors import ConflictError, NotFoundError, RefusedError
from comporta.model.findings import FindingsError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.schedules import Schedule
from comporta.model.triggers import due_times, zone_of
from comporta.model.values import Body
from comporta.tenant.desks.privacy import hidden_flows, require_seen, seen
from comporta.tenant.schedules import notices, stores
from comporta.tenant.schedules.clocks import GRACE, clock_of, wind
from comporta.tenant.schedules.steps import close_abandoned, stop_run, with_runs
from comporta.tenant.state import TenantState
from comporta.tenant.tables.discretion import guarded_flows, told_firing, withheld

_TRIES = 5


class _Facts(NamedTuple):
    """All that a state is made from, beside the schedule itself."""

    next_when: datetime | None
    overdue: bool
    running: bool
    last: int | None
    poll_failure: str | None


_known: WeakKeyDictionary[ResourceSet, dict[int, tuple[_Facts, ScheduleState]]] = WeakKeyDictionary()


def fire(tenant: TenantState, id: int) -> Firing:
    """Queues a firing for a server to carry out. If one is waiting already, that one is given back."""
    kept = _open(tenant, id, None)
    tenant.catalog.site.notifier.notify(RUNS)
    return kept.firing


def run(tenant: TenantState, id: int, watch: Watch) -> Firing:
    """Fires it in this process, and waits for its end. It waits for no other firing, which may have no server."""
    from comporta.tenant.alerts.delivery import deliver
    from comporta.tenant.schedules.here import carry_out

    close_abandoned(tenant, datetime.now(UTC))
    with tenant.work() as (holder, _runtime):
        alone = tenant.resources().get(Schedule, id).at_once == 1
        firing = carry_out(tenant, _open(tenant, id, holder.name).firing, watch, alone)
    # There may be no server to send its alerts.
    deliver(tenant)
    return firing


def _open(tenant: TenantState, id: int, holder: str | None) -> Kept:
    schedule, now = tenant.resources().get(Schedule, id), datetime.now(UTC)
    if not schedule.flows:
        raise RefusedError(
            _("the schedule has no flows."), advise(_("List them under flows, and push."), _("Add some, and save."))
        )
    for each in tenant.resources().flows_of(schedule):
        require_seen(tenant, Ref("flow", each.flow_id))
    # Its clock is where its last firing is noted.
    wind(tenant, now)
    firing = asked(id, "manual", now, requested_by=tenant.actor.name if tenant.actor else None)
    return stores.firings(tenant).open(firing, holder)


def cancel(tenant: TenantState, id: int) -> Firing:
    """Asks a firing to stop. A run that has begun to commit goes on to its end."""
    store, firing = stores.firings(tenant), find_firing(tenant, id)
    if firing.ended:
        advice = advise(
            _("See its firings with: comporta schedule logs schedule:{id}", id=firing.schedule_id),
            _("Look at the schedule's firings."),
            "firings",
            ("schedule", firing.schedule_id),
        )
        raise RefusedError(_("firing {id} has ended.", id=id), advice if firing.schedule_id else "")
    for step in (each for each in firing.steps if not each.ended):
        require_seen(tenant, Ref("flow", step.flow_id))
    store.ask_to_stop(id)
    # No server takes the steps of one that a command holds.
    if kept := store.find(id):
        stop_run(tenant, with_runs(tenant, kept.firing))
    tenant.catalog.site.notifier.notify(RUNS)
    return find_firing(tenant, id)


def pause(tenant: TenantState, id: int) -> Stored:
    return _set_active(tenant, id, False)


def resume(tenant: TenantState, id: int) -> Stored:
    return _set_active(tenant, id, True)


def _set_active(tenant: TenantState, id: int, active: bool, tries: int = _TRIES) -> Stored:
    from comporta.tenant.resources.save import save

    stored = seen(tenant, ref := Ref("schedule", id))
    if tenant.resources().get(Schedule, id).ativo == active:
        return stored
    change = Change(ref=ref, body={**stored.body, "ativo": active}, base_version=stored.version)
    try:
        return save(tenant, [change], dry_run=False).resources[0]
    except ConflictError:
        if not tries:
            raise
        return _set_active(tenant, id, active, tries - 1)


def coming(tenant: TenantState, id: int, count: int) -> Coming:
    return _coming(tenant, tenant.resources().get(Schedule, id), count)


def preview(tenant: TenantState, body: Body, count: int, id: int) -> Coming:
    """The next times of a schedule that is being edited, and whose other keys may be unfinished."""
    ref = Ref("schedule", id)
    body = {"nome": "-", **{key: body[key] for key in ("ativo", "timezone", "triggers", "flows") if key in body}}
    alone = ResourceSet({ref: body})
    if (schedule := alone.find(Schedule, id)) is None:
        raise FindingsError(list(shapes.body(ref, body, None)))
    if findings := list(rules.timing(ref, schedule, alone)):
        raise FindingsError(findings)
    return _coming(tenant, schedule, count)


def _coming(tenant: TenantState, schedule: Schedule, count: int) -> Coming:
    zone = zone_of(schedule, tenant.catalog.zone)
    return Coming(
        ativo=schedule.ativo,
        timezone=zone.key,
        times=[each.astimezone(zone) for each in islice(due_times(schedule, zone, datetime.now(UTC)), count)],
        poll_seconds=[each.period for each in schedule.triggers if each.type == "CDC" and each.period],
        flows=_discreet(_listed(tenant.resources(), schedule), hidden_flows(tenant)),
    )


def _listed(resources: ResourceSet, schedule: Schedule) -> list[ListedFlow]:
    return [ListedFlow(**each._asdict()) for each in resources.flows_of(schedule)]


def _discreet(flows: list[ListedFlow], hidden: frozenset[int]) -> list[ListedFlow]:
    """The context that a tag gives another user's draft would tell how it loads."""
    return [
        each.model_copy(update={"context": None}) if each.tag and each.flow_id in hidden else each for each in flows
    ]


def firings(tenant: TenantState, id: int, before: int | None, limit: int) -> list[Firing]:
    tenant.resources().get(Schedule, id)
    if not tenant.serving:
        close_abandoned(tenant, datetime.now(UTC))
    return told_firings(tenant, stores.firings(tenant).latest(id, limit, before))


def told_firings(tenant: TenantState, found: list[Firing]) -> list[Firing]:
    """The firings as they now stand, less what the caller may not see."""
    hidden = hidden_flows(tenant)
    found = [with_runs(tenant, each) for each in found]
    # A run may be undone long after its firing has ended.
    caveats = tenant.catalog.history.caveats(step.job_id for each in found for step in each.steps)

    def with_caveats(firing: Firing) -> Firing:
        steps = [step.model_copy(update={"caveats": caveats.get(step.job_id, step.caveats)}) for step in firing.steps]
        return firing.model_copy(update={"steps": steps})

    return [notices.without_drafts(told_firing(tenant, with_caveats(each)), hidden) for each in found]


def find_firing(tenant: TenantState, id: int) -> Firing:
    if (kept := stores.firings(tenant).find(id)) is None:
        raise NotFoundError(
            _("there is no firing {id}.", id=id),
            advise(_("See them with: comporta schedule logs"), _("Each schedule's page lists its firings.")),
        )
    return told_firings(tenant, [kept.firing])[0]


def states(tenant: TenantState, now: datetime | None = None) -> list[ScheduleState]:
    if not tenant.serving:
        close_abandoned(tenant, datetime.now(UTC))
    resources = tenant.resources()
    schedules, known = resources.all(Schedule), _known.get(resources, {})
    facts = _facts(tenant, schedules, now or datetime.now(UTC))
    changed = {id: each for id, each in facts.items() if id not in known or known[id][0] != each}
    last = stores.clocks(tenant).summaries([each.last for each in changed.values() if each.last])
    fresh = {}
    for id, each in changed.items():
        schedule = schedules[id]
        own = {"id": id, "nome": schedule.nome, "ativo": schedule.ativo, "last": last.get(each.last or 0)}
        zone = zone_of(schedule, tenant.catalog.zone).key
        own |= {"timezone": zone, "flows": _listed(resources, schedule)}
        fresh[id] = (each, ScheduleState.model_validate({**each._asdict(), **own}))
    _known[resources] = known = known | fresh
    hidden = hidden_flows(tenant)
    return [_told(tenant, known[id][1], hidden) for id in facts]


def _told(tenant: TenantState, state: ScheduleState, hidden: frozenset[int]) -> ScheduleState:
    changes: Body = {}
    if hidden and (flows := _discreet(state.flows, hidden)) != state.flows:
        changes["flows"] = flows
    # A source's error may quote its rows.
    if state.poll_failure and any(map(guarded_flows(tenant), (each.flow_id for each in state.flows))):
        changes["poll_failure"] = withheld()
    return ScheduleState.model_validate(state.model_dump(by_alias=False) | changes) if changes else state


def _facts(tenant: TenantState, schedules: dict[int, Schedule], now: datetime) -> dict[int, _Facts]:
    marks, busy = stores.clocks(tenant).marks(), stores.firings(tenant).busy_schedules()
    failures, stored = stores.polls(tenant).failures(), tenant.stored()
    clocks, found, long_ago = None, {}, now - GRACE
    for id, schedule in schedules.items():
        version, due, last = marks.get(id, (0, None, None))
        # No server has set its clock since it was saved.
        if (each := stored.get(Ref("schedule", id))) and each.version > version:
            clocks = stores.clocks(tenant).all() if clocks is None else clocks
            due = clock_of(tenant, each, schedule, clocks.get(id), now).due_at
        found[id] = _Facts(due, due is not None and due < long_ago, id in busy, last, failures.get(id))
    return found
