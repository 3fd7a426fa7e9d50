"""The alerts that firings and a server's own reconciles raise. Each is named, so raising it again does nothing."""

import textwrap
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo

from comporta.api.access import Actor
from comporta.api.schedules import Firing, Step
from comporta.catalog.alerts import Alert, Event
from comporta.catalog.schedules.firings import Kept
from comporta.catalog.schedules.polls import Poll
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.schedules import Schedule
from comporta.model.triggers import zone_of
from comporta.tenant.alerts.announce import announce
from comporta.tenant.desks.privacy import hidden_flows
from comporta.tenant.schedules import stores
from comporta.tenant.state import TenantState

_STALLED = timedelta(minutes=15)
_REFUSED = "sweep-refused"


def ended(tenant: TenantState, firing: Firing) -> None:
    """Announces a firing's end. One that was cancelled is announced only if it had warnings by then."""
    if (schedule := tenant.resources().find(Schedule, firing.schedule_id)) is None:
        return
    hidden = _hidden(tenant, firing.schedule_id)
    steps = sorted(without_drafts(firing, hidden).steps, key=lambda step: (not _refused(step), step.status != "failed"))
    title = _title(firing.schedule_id, schedule)
    event: Event
    if firing.status == "failed":
        event, subject = "failed", _("{schedule} failed", schedule=title)
    elif any(step.status == "warning" for step in steps):
        event, subject = "warning", _("{schedule} ended with warnings", schedule=title)
    elif firing.status == "succeeded":
        event, subject = "succeeded", _("{schedule} succeeded", schedule=title)
    else:
        return
    if any(map(_refused, steps)):
        subject = _("Sweep refused: {subject}", subject=subject)
    due = moment(firing.due_when, zone_of(schedule, tenant.catalog.zone))
    parts = [
        f"{_('Firing {id}, due at {time}.', id=firing.id, time=due)} {firing.message}",
        *(_told(tenant, step, step.flow_id in hidden) for step in steps),
    ]
    if event == "failed":
        parts.append(_("When it is mended: comporta schedule run schedule:{id} --server URL", id=firing.schedule_id))
    announce(tenant, Alert(f"{firing_name(firing)}:ended", event, subject, "\n\n".join(parts), firing.schedule_id))


def missed(tenant: TenantState, kept: Kept) -> None:
    """If the firing is late, or stands for others. Only one waits behind each slow firing, so that is told once."""
    firing, id = kept.firing, kept.firing.schedule_id
    if not (firing.late or kept.dropped) or (schedule := tenant.resources().find(Schedule, id)) is None:
        return
    zone, title = zone_of(schedule, tenant.catalog.zone), _title(id, schedule)
    due, fired = (moment(each, zone) for each in (firing.due_when, firing.fired_when))
    if firing.late:
        subject = _("{schedule} missed its time", schedule=title)
        body = _(
            "It was due at {due}, and no server fired it until {fired}. One catch-up stands for all that was missed.",
            due=due,
            fired=fired,
        )
        _announce_once(tenant, firing, "late", "missed", subject, body)
    if kept.dropped:
        body = _(
            "A firing is taking so long that the one due at {due} still waits for it, and later ones are dropped. "
            "Check that its agent is online, or give it more time between firings.",
            due=due,
        )
        _announce_once(tenant, firing, "dropped", "missed", _("{schedule} is behind", schedule=title), body)


def stalled(tenant: TenantState, now: datetime) -> None:
    """What a firing that goes on and on would keep untold: its own failures, and that the next one is not running."""
    store = stores.firings(tenant)
    for firing in (kept.firing for id in store.unended() if (kept := store.find(id))):
        id, since = firing.schedule_id, firing.started_when or firing.fired_when
        if now - since < _STALLED or (schedule := tenant.resources().find(Schedule, id)) is None:
            continue
        title, hidden = _title(id, schedule), _hidden(tenant, id)
        if firing.status == "queued" and firing.cause in ("trigger", "catch-up"):
            due = moment(firing.due_when, zone_of(schedule, tenant.catalog.zone))
            body = _("The firing due at {due} still waits for the one before it, which has not ended.", due=due)
            _announce_once(tenant, firing, "dropped", "missed", _("{schedule} is behind", schedule=title), body)
        elif failed := [step for step in without_drafts(firing, hidden).steps if step.status == "failed"]:
            body = "\n\n".join(_told(tenant, step, step.flow_id in hidden) for step in failed)
            subject = _("{schedule} is still running, and a flow has failed", schedule=title)
            _announce_once(tenant, firing, "failing", "failed", subject, body)


def poll_failed(tenant: TenantState, poll: Poll, schedule: Schedule, reason: str) -> None:
    """Announces that a CDC query failed, once until it has answered again."""
    id = poll.schedule_id
    subject = _("{schedule} cannot poll its source", schedule=_title(id, schedule))
    advice = _("No change is noticed until it answers. Try its query with: comporta credential query")
    once = f"poll:{id}:{poll.probe}:{poll.sound_at.isoformat()}"
    announce(tenant, Alert(once, "failed", subject, f"{reason}\n\n{advice}", id))


def reconciled(tenant: TenantState, step: Step, schedules: list[int], at: datetime) -> None:
    """Of a reconcile that a server started, and that failed or warned. Each flow is told of once a day at most."""
    event: Event = "warning" if step.status == "warning" else "failed"
    hidden = any(step.flow_id in _hidden(tenant, id) for id in schedules)
    if hidden:
        step = _veiled(step)
    if event == "warning":
        subject = _("The reconcile of flow:{id} ended with warnings", id=step.flow_id)
    else:
        subject = _("The reconcile of flow:{id} failed", id=step.flow_id)
    advice = _(
        "The server started it by itself. To run it now: comporta flow run flow:{id} --context Reconcile --server URL",
        id=step.flow_id,
    )
    once = f"reconcile:{step.flow_id}:{schedules[0]}:{at.astimezone(tenant.catalog.zone).date()}:{event}"
    body = f"{_told(tenant, step, hidden)}\n\n{advice}"
    announce(tenant, Alert(once, event, subject, body, schedules[0]), schedules[1:])


def _announce_once(tenant: TenantState, firing: Firing, name: str, event: Event, subject: str, body: str) -> None:
    advice = _("See its firings with: comporta schedule logs schedule:{id}", id=firing.schedule_id)
    announce(tenant, Alert(f"{firing_name(firing)}:{name}", event, subject, f"{body}\n\n{advice}", firing.schedule_id))


def _title(id: int, schedule: Schedule) -> str:
    return f"{' '.join(schedule.nome.split())} (schedule:{id})"


def _refused(step: Step) -> bool:
    return any(each.code == _REFUSED for each in step.warnings)


def _hidden(tenant: TenantState, id: int) -> frozenset[int]:
    """Whoever saved the schedule last chose who is told, so they are told no more than any editor so named may see."""
    stored = tenant.stored().get(Ref("schedule", id))
    user = stored.managed.get("alterado_por") if stored else None
    return hidden_flows(replace(tenant, actor=Actor(id=user, name="", role="editor"))) if user else frozenset()


def _told(tenant: TenantState, step: Step, hidden: bool) -> str:
    flow = None if hidden else tenant.resources().find(Flow, step.flow_id)
    status = {
        "succeeded": _("succeeded"),
        "warning": _("ended with warnings"),
        "failed": _("failed") if step.job_id or hidden else _("could not start"),
        "cancelled": _("cancelled"),
    }.get(step.status, _("skipped"))
    head = ", ".join(filter(None, [f"flow:{step.flow_id}", flow.nome if flow else None, step.context]))
    # A failure's message has its doubts, and how to accept them.
    shown = (each for each in step.warnings if step.status != "failed" or each.message not in step.message)
    warnings = sorted(shown, key=lambda each: each.code != _REFUSED)
    lines = [f"[{each.code}] {each.message}" for each in warnings]
    if not any(step.message.startswith(each.message) for each in warnings):
        lines.append(step.message)
    if step.job_id and step.status != "succeeded":
        lines.append(_("See: comporta flow logs flow:{id} --job {job}", id=step.flow_id, job=step.job_id))
    return f"{head}: {status}\n" + textwrap.indent("\n".join(lines), "  ")


def firing_name(firing: Firing) -> str:
    """A name that no other firing has. It holds the time, since a restored catalog may give an id out again."""
    return f"firing:{firing.id}:{firing.fired_when.timestamp():.0f}"


def moment(instant: datetime, zone: tzinfo) -> str:
    return f"{instant.astimezone(zone):%Y-%m-%d %H:%M:%S} ({zone})"


def without_drafts(firing: Firing, hidden: frozenset[int]) -> Firing:
    steps = [_veiled(step) if step.flow_id in hidden else step for step in firing.steps]
    return firing.model_copy(update={"steps": steps})


def _veiled(step: Step) -> Step:
    """A step as it is shown to one who may not see its flow: only the id and the status are left."""
    return Step(flow_id=step.flow_id, status=step.status, message=_("It is another user's draft."))
