"""What schedules have done, and will do."""

from datetime import UTC, datetime
from itertools import islice

from comporta.api.schedules import Coming, Firing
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
from comporta.tenant.estate import Estate
from comporta.tenant.schedules import stores, wording
from comporta.tenant.schedules.stepping import close_abandoned, with_runs


def coming(estate: Estate, id: int, count: int, body: Body | None, now: datetime) -> Coming:
    schedule = estate.resources().get(Schedule, id) if body is None else _timing_of(Ref("schedule", id), body)
    zone = zone_of(schedule, estate.catalog.zone)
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


def firings(estate: Estate, id: int, limit: int, before: int | None) -> list[Firing]:
    estate.resources().get(Schedule, id)
    if not estate.serving:
        close_abandoned(estate, datetime.now(UTC))
    hidden = hidden_flows(estate)
    return [
        wording.without(with_runs(estate, each), hidden) for each in stores.firings(estate).latest(id, limit, before)
    ]


def firing(estate: Estate, id: int) -> Firing:
    if (kept := stores.firings(estate).find(id)) is None:
        raise NotFoundError(_("there is no firing {id}.", id=id), _("See them with: comporta schedule logs"))
    return wording.without(with_runs(estate, kept.firing), hidden_flows(estate))
