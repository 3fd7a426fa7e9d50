"""Schedules: how they stand, when they fire, and their firings."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from comporta.api.resources import Stored
from comporta.api.schedules import KEPT, MOST_COMING, Coming, ComingRequest, Firing, ScheduleState
from comporta.catalog.schedules.firings import FIRINGS
from comporta.model.refs import MAX_ID, Ref
from comporta.server.audit import only_looks
from comporta.server.guard import Editor, Viewer
from comporta.server.long_calls import long_poll
from comporta.server.parameters import (
    TENANT,
    Before,
    PathId,
    PathSerial,
    Wait,
)
from comporta.tenant.schedules import requests, status

router = APIRouter(tags=["schedules"])
_SCHEDULE = TENANT + "/schedules/{schedule_id}"
_FIRING = TENANT + "/firings/{firing_id}"


@router.get(TENANT + "/schedules", response_model=list[ScheduleState])
def list_schedule_states(tenant: Viewer) -> Response:
    listed = b",".join(each.json_text for each in tenant.schedules.states())
    return Response(b"[%b]" % listed, media_type="application/json")


@router.get(_SCHEDULE + "/next")
def show_next_firings(
    tenant: Viewer, schedule_id: PathId, count: Annotated[int, Query(ge=1, le=MOST_COMING)] = 5
) -> Coming:
    return tenant.schedules.coming(schedule_id, count)


@router.post(TENANT + "/schedules/next", dependencies=[Depends(only_looks)])
def preview_firings(
    tenant: Viewer, asked: ComingRequest, schedule_id: Annotated[int, Query(alias="scheduleId", ge=1, le=MAX_ID)] = 1
) -> Coming:
    """The next times of a schedule that is not saved. Nothing is stored; `scheduleId` only names it in findings."""
    return tenant.schedules.coming(schedule_id, asked.count, asked.body)


@router.post(_SCHEDULE + "/pause")
def pause_schedule(tenant: Editor, schedule_id: PathId) -> Stored:
    return tenant.schedules.set_active(schedule_id, False)


@router.post(_SCHEDULE + "/resume")
def resume_schedule(tenant: Editor, schedule_id: PathId) -> Stored:
    return tenant.schedules.set_active(schedule_id, True)


@router.post(_SCHEDULE + "/firings", status_code=202)
def fire_schedule(tenant: Editor, schedule_id: PathId) -> Firing:
    """Fires it now, paused or not. If a firing is waiting already, that one is given back."""
    return requests.fire(tenant.state, schedule_id)


@router.get(_SCHEDULE + "/firings")
def list_firings(
    tenant: Viewer, schedule_id: PathId, before: Before = None, limit: Annotated[int, Query(ge=1, le=KEPT)] = 20
) -> list[Firing]:
    """The newest first."""
    return tenant.schedules.firings(schedule_id, limit, before)


@router.get(_FIRING)
async def show_firing(tenant: Viewer, firing_id: PathSerial, wait: Wait = 0) -> Firing:
    """With `wait`, it answers as soon as the firing has ended."""
    look = partial(status.firing, tenant.state, firing_id)
    return await long_poll(tenant.state.catalog.site.notifier, FIRINGS, wait, look, lambda firing: firing.ended)


@router.post(_FIRING + "/cancel", status_code=202)
def cancel_firing(tenant: Editor, firing_id: PathSerial, request: Request) -> Firing:
    """Stops the run that is under way, and skips the flows after it."""
    firing = requests.cancel(tenant.state, firing_id)
    request.state.subjects = [Ref("schedule", firing.schedule_id)]
    return firing
