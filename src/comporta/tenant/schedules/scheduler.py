"""The scheduler's two steps. All state is in the catalog, so any server may take them, or be killed in one."""

import logging
from datetime import datetime

from comporta.catalog.database import CatalogError
from comporta.catalog.notifier import RUNS
from comporta.catalog.schedules.firings import asked
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.schedules import Schedule
from comporta.tenant.schedules import notices, stores
from comporta.tenant.schedules.clocks import GRACE, next_due, wind
from comporta.tenant.schedules.steps import advance, close_abandoned
from comporta.tenant.state import TenantState

log = logging.getLogger("comporta.server")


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


def advance_ready(tenant: TenantState, now: datetime) -> None:
    close_abandoned(tenant, now)
    failure = None
    for id in stores.firings(tenant).ready():
        try:
            advance(tenant, id, now)
        except CatalogError:
            raise
        except Exception as error:
            # It must not hold up the others.
            failure = error
    if failure:
        raise failure
