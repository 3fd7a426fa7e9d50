"""How every schedule stands. Few change between two looks, so only those are worked out again."""

from datetime import UTC, datetime
from typing import NamedTuple
from weakref import WeakKeyDictionary

from comporta.api.schedules import ScheduleState
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.schedules import Schedule
from comporta.model.triggers import zone_of
from comporta.tenant.estate import Estate
from comporta.tenant.schedules import stores
from comporta.tenant.schedules.winding import GRACE, clock_of


class _Facts(NamedTuple):
    """All that a state is made from, beside the schedule itself."""

    next_when: datetime | None
    overdue: bool
    running: bool
    last: int | None
    poll_failure: str | None


_known: WeakKeyDictionary[ResourceSet, dict[int, tuple[_Facts, ScheduleState]]] = WeakKeyDictionary()


def states(estate: Estate, now: datetime | None = None) -> list[ScheduleState]:
    resources = estate.resources()
    schedules, known = resources.all(Schedule), _known.get(resources, {})
    facts = _facts(estate, schedules, now or datetime.now(UTC))
    changed = {id: each for id, each in facts.items() if id not in known or known[id][0] != each}
    last = stores.clocks(estate).summaries([each.last for each in changed.values() if each.last])
    fresh = {}
    for id, each in changed.items():
        schedule = schedules[id]
        own = {"id": id, "nome": schedule.nome, "ativo": schedule.ativo, "last": last.get(each.last or 0)}
        zone = zone_of(schedule, estate.catalog.zone).key
        fresh[id] = (each, ScheduleState.model_validate({**each._asdict(), **own, "timezone": zone}))
    _known[resources] = known = known | fresh
    return [known[id][1] for id in facts]


def _facts(estate: Estate, schedules: dict[int, Schedule], now: datetime) -> dict[int, _Facts]:
    marks, busy = stores.clocks(estate).marks(), stores.firings(estate).busy_schedules()
    failures, stored = stores.polls(estate).failures(), estate.stored()
    clocks, found, long_ago = None, {}, now - GRACE
    for id, schedule in schedules.items():
        version, due, last = marks.get(id, (0, None, None))
        # No server has set its clock since it was saved.
        if (each := stored.get(Ref("schedule", id))) and each.version > version:
            clocks = stores.clocks(estate).all() if clocks is None else clocks
            due = clock_of(estate, each, schedule, clocks.get(id), now).due_at
        found[id] = _Facts(due, due is not None and due < long_ago, id in busy, last, failures.get(id))
    return found
