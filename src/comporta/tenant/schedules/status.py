"""How schedules stand: what they have done, and what they will do."""

from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

from comporta.api.schedules import Coming, Firing, ScheduleState
from comporta.lint import schedules as rules
from comporta.lint import shapes
from comporta.model.errors import NotFoundError
from comporta.model.findings import FindingsError
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.schedules import Schedule
from comporta.model.triggers import due_times, zone_of
from comporta.model.values import Body
from comporta.tenant.desks.privacy import hidden_flows
from comporta.tenant.schedules import sentences, stores
from comporta.tenant.schedules.clocks import GRACE, clock_of
from comporta.tenant.schedules.steps import close_abandoned, with_runs
from comporta.tenant.state import TenantState


def coming(tenant: TenantState, id: int, count: int, body: Body | None, now: datetime) -> Coming:
    schedule = tenant.resources().get(Schedule, id) if body is None else _timing_of(Ref("schedule", id), body)
    zone = zone_of(schedule, tenant.catalog.zone)
    return Coming(
        ativo=schedule.ativo,
        timezone=zone.key,
        times=[each.astimezone(zone) for each in islice(due_times(schedule, zone, now), count)],
        poll_seconds=[each.period for each in schedule.triggers if each.type == "CDC" and each.period],
    )


def _timing_of(ref: Ref, body: Body) -> Schedule:
    """The rest of a body that is being edited may be unfinished."""
    body = {"nome": "-", **{key: body[key] for key in ("ativo", "timezone", "triggers") if key in body}}
    alone = ResourceSet({ref: body})
    if (schedule := alone.find(Schedule, ref.id)) is None:
        raise FindingsError(list(shapes.body(ref, body, None)))
    if findings := list(rules.timing(ref, schedule, alone)):
        raise FindingsError(findings)
    return schedule


def firings(tenant: TenantState, id: int, limit: int, before: int | None) -> list[Firing]:
    tenant.resources().get(Schedule, id)
    if not tenant.serving:
        close_abandoned(tenant, datetime.now(UTC))
    hidden = hidden_flows(tenant)
    return [
        sentences.without(with_runs(tenant, each), hidden) for each in stores.firings(tenant).latest(id, limit, before)
    ]


def firing(tenant: TenantState, id: int) -> Firing:
    if (kept := stores.firings(tenant).find(id)) is None:
        raise NotFoundError(_("there is no firing {id}.", id=id), _("See them with: comporta schedule logs"))
    return sentences.without(with_runs(tenant, kept.firing), hidden_flows(tenant))


class _Facts(NamedTuple):
    """All that a state is made from, beside the schedule itself."""

    next_when: datetime | None
    overdue: bool
    running: bool
    last: int | None
    poll_failure: str | None


_known: WeakKeyDictionary[ResourceSet, dict[int, tuple[_Facts, ScheduleState]]] = WeakKeyDictionary()


def states(tenant: TenantState, now: datetime | None = None) -> list[ScheduleState]:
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
        fresh[id] = (each, ScheduleState.model_validate({**each._asdict(), **own, "timezone": zone}))
    _known[resources] = known = known | fresh
    return [known[id][1] for id in facts]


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
