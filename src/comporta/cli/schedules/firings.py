"""Schedules and their firings on a terminal."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

from comporta.cli.runs.records import STATUSES
from comporta.cli.shell.terminal import Terminal, clock
from comporta.model.i18n import _, later

if TYPE_CHECKING:
    from comporta.api.schedules import Coming, Firing, FiringSummary, ScheduleState, Step

_STATUSES = {
    "pending": (later("pending"), "dim"),
    **STATUSES,
    "skipped": (later("skipped"), "yellow"),
}
_CAUSES = {"trigger": later("on time"), "catch-up": later("catch-up"), "cdc": "CDC", "manual": later("by hand")}
_WEEKDAYS = (later("Mon"), later("Tue"), later("Wed"), later("Thu"), later("Fri"), later("Sat"), later("Sun"))


def show_firing(out: Terminal, firing: Firing, zone: str | None = None) -> None:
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
    out.line(f"  {', '.join(filter(None, about))}: {_(status)}", style)
    lines = [f"{_('Warning')} [{each.code}] {each.message}" for each in step.warnings]
    if step.message and not any(step.message.startswith(each.message) for each in step.warnings):
        lines.insert(0, step.message)
    for line in lines:
        out.line(textwrap.indent(line, "    "))


def show_firings(out: Terminal, firings: list[Firing], zone: str) -> None:
    for firing in firings:
        show_firing(out, firing, zone)
    out.line(_("Times are in {zone}.", zone=zone) if firings else _("It has not fired yet."), "dim")


def show_coming(out: Terminal, coming: Coming) -> None:
    for instant in coming.times:
        out.line(f"{_(_WEEKDAYS[instant.weekday()])} {instant:%Y-%m-%d %H:%M:%S %z}")
    for seconds in coming.poll_seconds:
        out.line(_("Whenever a value changes that is polled every {seconds} s.", seconds=seconds))
    if coming.times:
        out.zone(coming.timezone)
    elif not coming.poll_seconds:
        out.line(_("No trigger will fire it."), "yellow")
    if not coming.ativo:
        out.line(_("It is paused, and does not fire until it is resumed."), "yellow")


def _last(last: FiringSummary | None, zone: str) -> list[str]:
    if last is None:
        return ["-", "-"]
    return [clock(last.due_when, zone), _(_STATUSES[last.status][0]) + (f", {_('late')}" if last.late else "")]


def show_states(out: Terminal, states: list[ScheduleState], idle: set[int]) -> None:
    cells = [
        [
            state.id,
            state.nome,
            _("running") if state.running else _("active") if state.ativo else _("paused"),
            clock(state.next_when, state.timezone),
            *_last(state.last, state.timezone),
            state.timezone,
        ]
        for state in states
    ]
    out.table(["id", "nome", _("state"), _("next"), _("last"), _("status"), _("zone")], cells, right=[0])
    for state in states:
        if state.poll_failure:
            out.line(f"schedule:{state.id}: {state.poll_failure}", "red")
        if state.id in idle:
            out.line(_("{ref} has no flows, so it does not fire.", ref=f"schedule:{state.id}"), "yellow")
    if any(state.overdue for state in states):
        out.line(_("Some times have passed unfired. Schedules fire only while 'comporta serve' runs."), "yellow")
