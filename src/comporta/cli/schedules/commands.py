"""new schedule, and schedule run, pause, resume, logs, next and status."""

from typing import Annotated

import typer

from comporta.cli.resources.new import made_resource
from comporta.cli.schedules.firings import show_coming, show_firing, show_firings, show_states
from comporta.cli.shell.call import Call
from comporta.cli.shell.options import Name, reference
from comporta.cli.shell.progress import watching
from comporta.model.errors import ComportaError
from comporta.model.i18n import _
from comporta.model.refs import MAX_ID, Ref

ScheduleRef = Annotated[str, reference("schedule")]


def new_schedule(
    call: Call,
    name: Name,
    agent: Annotated[
        int | None, typer.Option(min=1, max=MAX_ID, metavar="ID", help=_("The agent, in place of each flow's own."))
    ] = None,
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
    push: Annotated[
        bool, typer.Option("--push", help=_("First push the schedule, its flows and what they use."))
    ] = False,
) -> None:
    from comporta.model.resource_set import ResourceSet
    from comporta.workspace.freshness import require_pushed

    schedule, checkout = call.resolve(ref, "schedule"), call.checkout
    file = checkout.copy(schedule).file if push else None
    resources = ResourceSet(checkout.pushed().bodies | ({schedule: file.body} if file and not file.issues else {}))
    flows = [each for each in resources.dependencies(schedule) if each.kind == "flow"]
    require_pushed(checkout, [schedule, *flows], push)
    with watching(call) as watch:
        firing = call.tenant.schedules.run(schedule.id, watch)
    call.answer(firing, lambda: show_firing(call.out, firing))
    if firing.status in ("failed", "cancelled"):
        raise ComportaError(firing.message)


def _set_active(call: Call, ref: str, active: bool) -> None:
    from comporta.workspace.pause import set_active

    schedule = call.resolve(ref, "schedule")
    unreadable = set_active(call.checkout, schedule, active)
    text = _("{ref} is active.", ref=schedule) if active else _("{ref} is paused.", ref=schedule)
    call.answer({"id": schedule.id, "ativo": active}, lambda: call.out.line(text))
    if unreadable:
        call.err.line(_("{path} cannot be read, so it was left as it is. See why with: comporta lint", path=unreadable))


def pause(call: Call, ref: ScheduleRef) -> None:
    _set_active(call, ref, False)


def resume(call: Call, ref: ScheduleRef) -> None:
    _set_active(call, ref, True)


def logs(
    call: Call,
    ref: ScheduleRef,
    tail: Annotated[int, typer.Option(min=1, max=10**9, metavar="N", help=_("The last N firings."))] = 20,
) -> None:
    from comporta.api.schedules import KEPT

    schedule = call.resolve(ref, "schedule")
    firings = call.tenant.schedules.firings(schedule.id, limit=min(tail, KEPT))
    call.answer(
        {"lista": firings},
        lambda: show_firings(call.out, firings, call.tenant.schedules.coming(schedule.id, 1).timezone),
    )


def next_times(
    call: Call,
    ref: ScheduleRef,
    count: Annotated[int, typer.Option(min=1, max=100, metavar="N", help=_("How many times to show."))] = 5,
) -> None:
    from comporta.workspace.freshness import edited_body

    schedule = call.resolve(ref, "schedule")
    with edited_body(call.checkout, schedule) as body:
        schedules = call.tenant.schedules
        coming = schedules.coming(schedule.id, count) if body is None else schedules.preview(body, count, schedule.id)

    def show() -> None:
        show_coming(call.out, coming)
        if call.checkout.copy(schedule).state not in ("unchanged", "missing"):
            call.out.line(_("These are the file's times, and it differs from what was pushed."), "yellow")

    call.answer(coming, show)


def status(call: Call) -> None:
    states = call.tenant.schedules.states()

    def show() -> None:
        bodies = call.checkout.pushed().bodies
        idle = {ref.id for ref, body in bodies.items() if ref.kind == "schedule" and not body.get("flows")}
        show_states(call.out, states, idle)

    call.answer({"results": states}, show)
