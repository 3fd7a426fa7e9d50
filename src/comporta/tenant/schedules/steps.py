"""Takes a firing through its flows. Each step may be taken again, by this process or another, and starts one run."""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from weakref import WeakKeyDictionary

from comporta.api.records import UNENDED, RunRecord, Status
from comporta.api.runs import RunRequest
from comporta.api.schedules import NO_SCHEDULE, Firing, Step
from comporta.catalog.database import CatalogError
from comporta.catalog.schedules.awaited import Awaited
from comporta.catalog.schedules.firings import FIRINGS, Kept
from comporta.lint.schedules import no_window
from comporta.model.errors import CancelledError, RefusedError, explain
from comporta.model.i18n import _
from comporta.model.resource_set import ResourceSet
from comporta.model.run_order import run_order
from comporta.model.schedules import Schedule
from comporta.tenant.runs import wait
from comporta.tenant.runs.recovery import close_killed_runs
from comporta.tenant.schedules import notices, stores
from comporta.tenant.schedules.side_by_side import next_step
from comporta.tenant.state import TenantState

log = logging.getLogger("comporta.server")
Start = Callable[[RunRequest, int, str], RunRecord]
"""Given the request, the schedule and the name under which it is asked only once."""
_OF_BATCH = Schedule.model_validate({"nome": "-", "parallel": 4})
"""How a batch runs its steps."""
_LOOK_AGAIN = timedelta(seconds=2)
_looked: WeakKeyDictionary[ResourceSet, datetime] = WeakKeyDictionary()


def advance_ready(tenant: TenantState, now: datetime) -> None:
    close_abandoned(tenant, now)
    failure = None
    for id in sorted({*stores.firings(tenant).ready(), *_may_go_further(tenant, now)}):
        try:
            advance(tenant.as_it_stands(), id, now)
        except CatalogError:
            raise
        except Exception as error:
            # It must not hold up the others.
            failure = error
    if failure:
        raise failure


def _may_go_further(tenant: TenantState, now: datetime) -> list[int]:
    """The side-by-side firings of which any run has ended. Now and then all: another tenant may have left a place."""
    resources, catalog = tenant.resources(), tenant.catalog
    if is_time := resources not in _looked or abs(now - _looked[resources]) >= _LOOK_AGAIN:
        _looked[resources] = now
    schedules = [NO_SCHEDULE, *(id for id, each in resources.all(Schedule).items() if each.at_once > 1)]
    found = Awaited(catalog.database, catalog.tenant).firings(schedules)
    return [id for id, has_news in found.items() if has_news or is_time]


def advance(tenant: TenantState, id: int, now: datetime, start: Start | None = None) -> Firing | None:
    """Takes a firing on until it ends or must wait for its runs. With `start`, which begins a run, by one step."""
    store, firing = stores.firings(tenant), None
    while (kept := store.find(id)) and not kept.firing.ended:
        firing = _next(tenant, kept, now, start)
        if firing == kept.firing or (_save(tenant, kept, firing) and start):
            return firing
    if kept and firing and kept.firing.steps != firing.steps:
        # Another server ended it while this one started a run.
        stop_run(tenant, firing)
    return kept.firing if kept else None


def with_runs(tenant: TenantState, firing: Firing) -> Firing:
    """The firing, with its steps as their runs now stand. A pending one has a run if a server died in starting it."""
    unended = {_once(firing, index): index for index, step in enumerate(firing.steps) if not step.ended}
    for once, record in tenant.catalog.history.asked_once(list(unended)).items():
        firing = _with_step(firing, unended[once], step_of(record))
    return firing


def close_abandoned(tenant: TenantState, now: datetime) -> None:
    """Ends the firings of commands that were killed. Nobody waits for their other flows, so these are not run."""
    store = stores.firings(tenant)
    for id, holder in store.holders().items():
        if not tenant.catalog.leases.is_alive(holder) and (kept := store.find(id)) and not kept.firing.ended:
            close_killed_runs(tenant)
            firing = with_runs(tenant, kept.firing)
            if not _waits(firing):
                _save(tenant, kept, _ended(firing, now, _("the command's process ended first."), "failed"))


def _next(tenant: TenantState, kept: Kept, now: datetime, start: Start | None) -> Firing:
    firing = with_runs(tenant, kept.firing)
    schedule = tenant.resources().find(Schedule, firing.schedule_id) if firing.schedule_id else _OF_BATCH
    if firing != kept.firing:
        return firing
    if kept.cancelled:
        stop_run(tenant, firing)
    if kept.cancelled or any(step.status == "cancelled" for step in firing.steps):
        return firing if _waits(firing) else _ended(firing, now, _("the firing was cancelled."))
    if schedule is None:
        return firing if _waits(firing) else _ended(firing, now, _("the schedule was removed."))
    if firing.status == "queued":
        if not schedule.flows:
            return _ended(firing, now, _("the schedule has no flows."))
        if not (schedule.ativo or firing.cause == "manual" or firing.requested_by):
            return _ended(firing, now, _("the schedule was paused."))
        # Raised when it was fired, unless that process was killed first.
        notices.missed(tenant, kept)
        if not (steps := _steps(tenant.resources(), schedule)):
            return _ended(firing, now, _("its tags stand for no flow. Tag some, or pause it."), "failed")
        return firing.model_copy(update={"status": "running", "started_when": now, "steps": steps})
    if all(step.ended for step in firing.steps):
        return _ended(firing, now)
    if (index := next_step(tenant, schedule, firing.steps)) is None:
        return firing
    return _with_step(firing, index, _started(tenant, firing, index, schedule, start))


def _steps(resources: ResourceSet, schedule: Schedule) -> list[Step]:
    listed = [Step(flow_id=each.flow_id, context=each.context, tag=each.tag) for each in resources.flows_of(schedule)]
    return [listed[at] for at in run_order([step.flow_id for step in listed], resources.feeders)]


def _started(tenant: TenantState, firing: Firing, index: int, schedule: Schedule, start: Start | None) -> Step:
    from comporta.tenant.runs.queue import submit
    from comporta.tenant.runs.run import Origin

    step = firing.steps[index]
    unloaded = {each.flow_id for each in firing.steps[:index] if each.status in ("failed", "skipped")}
    if lacking := unloaded and unloaded & tenant.resources().feeders(step.flow_id):
        message = _("it reads the table of flow:{id}, which did not load.", id=min(lacking))
        return step.model_copy(update={"status": "skipped", "message": message})
    if message := no_window(tenant.resources(), firing.schedule_id, step.flow_id, step.context, step.tag):
        return step.model_copy(update={"status": "failed", "message": message})
    request = RunRequest(flow_id=step.flow_id, context=step.context, agent_id=schedule.token_id)
    by = None if firing.schedule_id else firing.requested_by
    origin = Origin(firing.schedule_id, _once(firing, index), firing.started_when, by)
    try:
        return step_of(start(request, origin.schedule, origin.once) if start else submit(tenant, request, origin))
    except CatalogError:
        raise
    except CancelledError:
        return step.model_copy(update={"status": "cancelled"})
    except Exception as error:
        return step.model_copy(update={"status": "failed", "message": str(explain(error))})


def stop_run(tenant: TenantState, firing: Firing) -> None:
    for step in firing.steps:
        if step.job_id and not step.ended and not tenant.catalog.runs.must_stop(step.job_id):
            # It may have just ended.
            with suppress(RefusedError):
                wait.ask_to_stop(tenant, step.flow_id, step.job_id)


def _ended(firing: Firing, now: datetime, why: str = "", cut_as: Status = "cancelled") -> Firing:
    """`why` is for the flows that are left."""
    cut = not firing.steps or not all(step.ended for step in firing.steps)
    steps = [
        step if step.ended else step.model_copy(update={"status": "skipped", "message": why}) for step in firing.steps
    ]
    found = {step.status for step in steps} | ({cut_as} if cut and why else set())
    status = next((each for each in ("failed", "cancelled", "warning") if each in found), "succeeded")
    message = _outcome(steps) or why[:1].upper() + why[1:]
    return firing.model_copy(update={"status": status, "steps": steps, "finished_when": now, "message": message})


def _save(tenant: TenantState, kept: Kept, firing: Firing) -> bool:
    if firing.ended:
        # First, so that a kill between the two loses no alert.
        notices.ended(tenant, firing)
    saved = stores.firings(tenant).save(kept, firing) is not None
    if firing.ended:
        tenant.catalog.site.notifier.notify(FIRINGS)
        if saved and tenant.serving:
            level = logging.INFO if firing.status == "succeeded" else logging.WARNING
            owner = f"schedule:{firing.schedule_id}" if firing.schedule_id else "batch"
            log.log(level, "%s: %s", owner, _for_the_log(firing))
    return saved


def _waits(firing: Firing) -> bool:
    return any(step.status in UNENDED for step in firing.steps)


def _once(firing: Firing, index: int) -> str:
    return f"{notices.firing_name(firing)}:{index}"


def _with_step(firing: Firing, index: int, step: Step) -> Firing:
    step = step.model_copy(update={"tag": firing.steps[index].tag})
    return firing.model_copy(update={"steps": [*firing.steps[:index], step, *firing.steps[index + 1 :]]})


def step_of(run: RunRecord) -> Step:
    shared = {name: getattr(run, name) for name in ("flow_id", "context", "status", "job_id", "message", "caveats")}
    return Step(**shared, warnings=[each for each in run.warnings if not each.accepted])


def _outcome(steps: list[Step]) -> str:
    """How a firing's flows ended, in words. It names them by their ids only, so anyone may read it."""
    loaded = sum(step.status in ("succeeded", "warning") for step in steps)
    parts = [_("{count} of {total} flows loaded.", count=loaded, total=len(steps))]
    for status, text in (
        ("failed", _("Failed: {flows}.")),
        ("cancelled", _("Cancelled: {flows}.")),
        ("skipped", _("Skipped: {flows}.")),
        ("warning", _("With warnings: {flows}.")),
    ):
        if flows := dict.fromkeys(f"flow:{step.flow_id}" for step in steps if step.status == status):
            parts.append(text.format(flows=", ".join(flows)))
    return " ".join(parts) if steps else ""


def _for_the_log(firing: Firing) -> str:
    """One line, with what each flow that did not end green has to say."""
    troubles = (
        " ".join([f"flow:{step.flow_id}:", *(f"[{each.code}]" for each in step.warnings), step.message])
        for step in firing.steps
        if step.status in ("failed", "warning")
    )
    return " ".join(" ".join([_("Firing {id} ended.", id=firing.id), firing.message, *troubles]).split())
