"""The schedule commands, and how they show firings."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from comporta.cli.resources.new import made_resource
from comporta.cli.runs.records import STATUSES, with_caveats
from comporta.cli.shell.call import Call
from comporta.cli.shell.options import Name, flag, number_option, reference
from comporta.cli.shell.progress import watching
from comporta.cli.shell.terminal import Terminal, clock
from comporta.model.errors import ComportaError
from comporta.model.i18n import _, later
from comporta.model.refs import MAX_ID, Ref

if TYPE_CHECKING:
    from comporta.api.schedules import Firing, ScheduleState, Step
    from comporta.model.resource_set import ResourceSet
    from comporta.model.scheduled_flows import ScheduledFlow
    from comporta.model.values import Body

ScheduleRef = Annotated[str, reference("schedule")]
_STATUSES = {"pending": (later("pending"), "dim"), **STATUSES, "skipped": (later("skipped"), "yellow")}
_CAUSES = {"trigger": later("on time"), "catch-up": later("catch-up"), "cdc": "CDC", "manual": later("by hand")}
_NAMED = 6
_WEEKDAYS = (later("Mon"), later("Tue"), later("Wed"), later("Thu"), later("Fri"), later("Sat"), later("Sun"))


def new_schedule(
    call: Call,
    name: Name,
    agent: Annotated[int | None, number_option("ID", MAX_ID, _("The agent, in place of each flow's own."))] = None,
) -> None:
    from comporta.workspace import create, scaffolds

    created = create.create(call.checkout, "schedule", scaffolds.schedule_text(name, agent))
    advice = _("List its flows and triggers, then: comporta push && comporta schedule next {ref}", ref=created[0])
    made_resource(call, created, advice)
    if agent and Ref("agent", agent) not in call.checkout.stored():
        text = _("there is no agent:{id}, so only a built-in agent could run this. Correct tokenId.", id=agent)
        call.err.line(text, "yellow")


def run(
    call: Call,
    ref: ScheduleRef,
    push: Annotated[bool, flag("--push", _("First push the schedule, its flows and what they use."))] = False,
) -> None:
    from comporta.workspace.freshness import require_pushed

    schedule, checkout = call.resolve(ref, "schedule"), call.checkout
    file = checkout.copy(schedule).sound_file if push else None
    flows = [Ref("flow", each.flow_id) for each in _as_edited(call, schedule, file.body if file else None)[0]]
    require_pushed(checkout, [schedule, *sorted(set(flows))], push)
    with watching(call) as watch:
        firing = call.tenant.schedules.run(schedule.id, watch)
    call.answer(firing)
    _show_firing(call.out, firing)
    if firing.status in ("failed", "cancelled"):
        raise ComportaError(firing.message)


def _as_edited(call: Call, ref: Ref, body: Body | None) -> tuple[list[ScheduledFlow], ResourceSet]:
    """A schedule's flows, going by the tags that the files have now. Without a `body`, the tenant's schedule."""
    from comporta.model.resource_set import ResourceSet
    from comporta.model.schedules import Schedule
    from comporta.workspace.freshness import flows_as_edited

    resources = call.checkout.pushed()
    if (schedule := (ResourceSet({ref: body}) if body else resources).find(Schedule, ref.id)) is None:
        return [], resources
    if any(each.tag for each in schedule.flows):
        resources = flows_as_edited(call.checkout)
    return resources.flows_of(schedule), resources


def _show_tags(out: Terminal, flows: Iterable[ScheduledFlow], resources: ResourceSet) -> None:
    rows = [
        [each.tag, each.flow_id, resources.bodies.get(Ref("flow", each.flow_id), {}).get("nome"), each.context or ""]
        for each in flows
        if each.tag
    ]
    if rows:
        out.line()
        out.table(["tag", "flow", "nome", "context"], rows, right=[1])


def _set_active(call: Call, ref: str, active: bool) -> None:
    from comporta.workspace.pull import set_active

    schedule = call.resolve(ref, "schedule")
    unreadable = set_active(call.checkout, schedule, active)
    text = _("{ref} is active.", ref=schedule) if active else _("{ref} is paused.", ref=schedule)
    call.say({"id": schedule.id, "ativo": active}, text)
    if unreadable:
        call.err.line(_("{path} cannot be read, so it was left as it is. See why with: comporta lint", path=unreadable))


def pause(call: Call, ref: ScheduleRef) -> None:
    _set_active(call, ref, False)


def resume(call: Call, ref: ScheduleRef) -> None:
    _set_active(call, ref, True)


def logs(
    call: Call,
    ref: ScheduleRef,
    tail: Annotated[int, number_option("N", 10**9, _("The last N firings."))] = 20,
) -> None:
    from comporta.api.schedules import KEPT

    schedule = call.resolve(ref, "schedule")
    firings = call.tenant.schedules.firings(schedule.id, limit=min(tail, KEPT))
    call.answer({"lista": firings})
    if not call.json:
        zone = call.tenant.schedules.coming(schedule.id, 1).timezone
        for firing in firings:
            _show_firing(call.out, firing, zone)
        call.out.line(_("Times are in {zone}.", zone=zone) if firings else _("It has not fired yet."), "dim")


def next_times(
    call: Call,
    ref: ScheduleRef,
    count: Annotated[int, number_option("N", 100, _("How many times to show."))] = 5,
) -> None:
    from comporta.api.schedules import ListedFlow
    from comporta.workspace.freshness import edited_body

    schedule = call.resolve(ref, "schedule")
    with edited_body(call.checkout, schedule) as body:
        schedules = call.tenant.schedules
        coming = schedules.coming(schedule.id, count) if body is None else schedules.preview(body, count, schedule.id)
    for instant in coming.times:
        call.out.line(f"{_(_WEEKDAYS[instant.weekday()])} {instant:%Y-%m-%d %H:%M:%S %z}")
    for seconds in coming.poll_seconds:
        call.out.line(_("Whenever a value changes that is polled every {seconds} s.", seconds=seconds))
    if coming.times:
        call.out.zone(coming.timezone)
    elif not coming.poll_seconds:
        call.out.line(_("No trigger will fire it."), "yellow")
    if not coming.ativo:
        call.out.line(_("It is paused, and does not fire until it is resumed."), "yellow")
    if not call.json and call.checkout.copy(schedule).state not in ("unchanged", "missing"):
        call.out.line(_("These are the file's times, and it differs from what was pushed."), "yellow")
    flows, resources = _as_edited(call, schedule, body)
    if not call.json:
        _show_tags(call.out, flows, resources)
    call.answer(coming.model_copy(update={"flows": [ListedFlow(**each._asdict()) for each in flows]}))


def status(call: Call) -> None:
    states = call.tenant.schedules.states()
    call.answer({"results": states})
    if call.json:
        return
    headings = ["id", "nome", _("state"), _("next"), _("last"), _("status"), _("zone")]
    call.out.table(headings, map(_cells, states), right=[0])
    bodies = call.checkout.pushed().bodies
    for state in states:
        ref = Ref("schedule", state.id)
        if state.poll_failure:
            call.out.line(f"{ref}: {state.poll_failure}", "red")
        if ref in bodies and not bodies[ref].get("flows"):
            call.out.line(_("{ref} has no flows, so it does not fire.", ref=ref), "yellow")
        entries = bodies.get(ref, {}).get("flows") or []
        for tag in dict.fromkeys(each["tag"] for each in entries if not each.get("flow_etl_id")):
            ids = list(dict.fromkeys(f"flow:{each.flow_id}" for each in state.flows if each.tag == tag))
            more = " " + _("(and {count} more)", count=len(ids) - _NAMED) if len(ids) > _NAMED else ""
            flows = ", ".join(ids[:_NAMED]) + more or _("no flow")
            call.out.line(_("{ref}, tag {tag}: {flows}", ref=ref, tag=tag, flows=flows), "dim" if ids else "yellow")
    if any(state.overdue for state in states):
        call.out.line(_("Some times have passed unfired. Schedules fire only while 'comporta serve' runs."), "yellow")


def _cells(state: ScheduleState) -> list[object]:
    zone, last = state.timezone, state.last
    now = _("running") if state.running else _("active") if state.ativo else _("paused")
    outcome = _(_STATUSES[last.status][0]) + (f", {_('late')}" if last.late else "") if last else "-"
    last_time = clock(last.due_when if last else None, zone)
    return [state.id, state.nome, now, clock(state.next_when, zone), last_time, outcome, zone]


def _show_firing(out: Terminal, firing: Firing, zone: str | None = None) -> None:
    status, style = _STATUSES[firing.status]
    about = [clock(firing.due_when, zone), _(_CAUSES[firing.cause]), firing.requested_by] if zone else []
    title = ", ".join(filter(None, [_("Firing {id}", id=firing.id), *about]))
    out.line(f"{title}: {_(status)}", style)
    if firing.late and zone:
        out.line("  " + _("It was late: it fired at {time}.", time=clock(firing.fired_when, zone)), "yellow")
    if firing.coalesced:
        out.line("  " + _("Firings that came while it waited, and joined it: {count}.", count=firing.coalesced))
    if firing.message and not firing.steps:
        out.line(textwrap.indent(firing.message, "  "))
    for step in firing.steps:
        _show_step(out, step)


def _show_step(out: Terminal, step: Step) -> None:
    status, style = _STATUSES[step.status]
    about = [f"flow:{step.flow_id}", step.context, _("run {id}", id=step.job_id) if step.job_id else None]
    out.line(f"  {', '.join(filter(None, about))}: {with_caveats(_(status), step.caveats)}", style)
    lines = [f"{_('Warning')} [{each.code}] {each.message}" for each in step.warnings]
    if step.message and not any(step.message.startswith(each.message) for each in step.warnings):
        lines.insert(0, step.message)
    for line in lines:
        out.line(textwrap.indent(line, "    "))
