"""Keeps each schedule's clock in step with it, and fires those that are due.

All state is in the catalog, so any server may do this, or be killed while it does.
"""

import logging
from datetime import datetime, timedelta
from weakref import WeakKeyDictionary

from comporta.api.resources import Stored
from comporta.catalog.notifier import RUNS
from comporta.catalog.schedules.clocks import Clock, Setting
from comporta.catalog.schedules.firings import asked
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.schedules import Schedule, Trigger
from comporta.model.triggers import KEYS, due_times, faults
from comporta.model.values import Body, digest
from comporta.tenant.schedules import notices, stores
from comporta.tenant.state import TenantState

log = logging.getLogger("comporta.server")
GRACE = timedelta(minutes=1)
"""A firing is late after this."""
_MOST_AHEAD = timedelta(days=1)
"""A clock further ahead was set by a wrong date. Waiting for that date could take years."""
_VERSIONS_READ = 100
_wound: WeakKeyDictionary[ResourceSet, datetime] = WeakKeyDictionary()


def fire_due(tenant: TenantState, now: datetime) -> None:
    """However many of a schedule's times have passed, it fires once."""
    wind(tenant, now)
    if not (due := stores.clocks(tenant).due(now)):
        return
    stored = tenant.stored()
    strokes = []
    for clock in due:
        # One that was edited just now waits for the next step.
        if clock.due_at and (each := stored.get(Ref("schedule", clock.schedule_id))) and each.version == clock.version:
            schedule = Schedule.model_validate(each.body)
            late = now - clock.due_at > GRACE
            firing = asked(clock.schedule_id, "catch-up" if late else "trigger", now, due_when=clock.due_at, late=late)
            moved = clock._replace(through=now, due_at=next_due(tenant, clock.schedule_id, schedule, now))
            strokes.append((clock, moved, firing))
    fired = stores.clocks(tenant).strike(strokes)
    tenant.catalog.site.notifier.notify(RUNS)
    for kept in fired:
        if kept.firing.late and not kept.firing.coalesced:
            line = _("late: catching up on {time}", time=kept.firing.due_when)
            log.warning("schedule:%s: %s", kept.firing.schedule_id, line)
        notices.missed(tenant, kept)


def wind(tenant: TenantState, now: datetime) -> None:
    """Sets the schedules' clocks, if a resource has changed or time has gone back."""
    resources = tenant.resources()
    before = _wound.get(resources)
    if before and now < before - GRACE:
        stores.polls(tenant).hasten(now)
    if (before and now >= before - GRACE) or _set_clocks(tenant, now):
        _wound[resources] = now


def _set_clocks(tenant: TenantState, now: datetime) -> bool:
    store = stores.clocks(tenant)
    # In this order, so that no clock is newer than its schedule.
    clocks, stored = store.all(), tenant.stored()
    for id in clocks:
        if Ref("schedule", id) not in stored:
            store.forget(id)
    resources, settings = tenant.resources(), []
    # A push may have come between the two reads.
    if any(resources.bodies.get(ref) is not each.body for ref, each in stored.items()):
        resources = ResourceSet({ref: each.body for ref, each in stored.items()})
    for id, schedule in resources.all(Schedule).items():
        old = clocks.get(id)
        if (new := clock_of(tenant, stored[Ref("schedule", id)], schedule, old, now)) != old:
            settings.append(Setting(old, new, dict.fromkeys(polled(schedule), schedule.fires)))
    return not settings or store.set(settings, now)


def clock_of(tenant: TenantState, stored: Stored, schedule: Schedule, old: Clock | None, now: datetime) -> Clock:
    """A schedule's clock as it should be. It keeps a time that is due, unless what decides the times has changed."""
    if old and old.through > now + _MOST_AHEAD:
        old = old._replace(through=now, due_at=next_due(tenant, stored.ref.id, schedule, now))
    if old and old.version >= stored.version:
        return old
    timing = _timing(stored.body)
    changed = _retimed(tenant, stored, timing, old, now)
    if old and changed is None:
        return old._replace(version=stored.version)
    through = min(changed or now, now)
    through = max(through, old.through) if old else through
    return Clock(stored.ref.id, stored.version, timing, through, next_due(tenant, stored.ref.id, schedule, through))


def next_due(tenant: TenantState, id: int, schedule: Schedule, after: datetime) -> datetime | None:
    if not schedule.fires:
        return None
    fired = stores.clocks(tenant).fired_for(id, after)
    return next((each for each in due_times(schedule, tenant.catalog.zone, after) if each not in fired), None)


def polled(schedule: Schedule) -> dict[str, Trigger]:
    """Its CDC triggers, each by a name that lasts as long as its values can be compared."""
    return {
        digest([trigger.config.credential, trigger.config.sql, schedule.token_id]): trigger
        for trigger in schedule.triggers
        if trigger.type == "CDC" and trigger.config and not any(faults(trigger))
    }


def _timing(body: Body) -> str:
    timed = [each for each in body.get("triggers") or () if each.get("type") != "CDC"]
    triggers = [[each.get(key) for key in ("type", *KEYS.get(each.get("type"), ()))] for each in timed]
    return digest([body.get("ativo") is not False, bool(body.get("flows")), body.get("timezone"), triggers])


def _retimed(tenant: TenantState, stored: Stored, timing: str, old: Clock | None, now: datetime) -> datetime | None:
    """When the schedule took on this timing; None if it has had it since the clock was set.

    Its versions tell, since it may have been edited several times while no server ran.
    """
    since = None
    unseen = min(stored.version - (old.version if old else 0), _VERSIONS_READ)
    if unseen == 1 and (saved := stored.managed.get("alterado_em")):
        return None if old and old.timing == timing else datetime.fromisoformat(saved)
    for version in tenant.catalog.resources.versions.newest(stored.ref, unseen, stored.version + 1):
        if _timing(version.body) != timing:
            return since or now
        since = version.saved_when
    return None if old and old.timing == timing else since or now
