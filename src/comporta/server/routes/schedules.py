"""Firings, which a server queues and its callers then follow, and the list of schedules from their cached JSON."""

from functools import partial

from fastapi import APIRouter, Request, Response

from comporta.api.parameters import PathId, Serial
from comporta.api.schedules import Firing
from comporta.catalog.schedules.firings import FIRINGS
from comporta.model.refs import Ref
from comporta.server.guard import Editor, Viewer
from comporta.server.long_calls import long_poll
from comporta.server.parameters import TENANT, Wait
from comporta.server.routes.operations import Admitted, route
from comporta.tenant.schedules import requests, status

router = APIRouter()
_FIRING = TENANT + "/firings/{firing_id}"


@route(router, "list_schedule_states")
def list_schedule_states(tenant: Admitted) -> Response:
    listed = b",".join(each.json_text for each in tenant.schedules.states())
    return Response(b"[%b]" % listed, media_type="application/json")


@route(router, "fire_schedule", status_code=202)
def fire_schedule(tenant: Admitted, schedule_id: PathId) -> Firing:
    return requests.fire(tenant.state, schedule_id)


@router.get(_FIRING, tags=["schedules"])
async def show_firing(tenant: Viewer, firing_id: Serial, wait: Wait = 0) -> Firing:
    """With `wait`, it answers as soon as the firing has ended."""
    look = partial(status.firing, tenant.state, firing_id)
    return await long_poll(tenant.state.catalog.site.notifier, FIRINGS, wait, look, lambda firing: firing.ended)


@router.post(_FIRING + "/cancel", tags=["schedules"], status_code=202)
def cancel_firing(tenant: Editor, firing_id: Serial, request: Request) -> Firing:
    """Stops the run that is under way, and skips the flows after it."""
    firing = requests.cancel(tenant.state, firing_id)
    request.state.subjects = [Ref("schedule", firing.schedule_id)]
    return firing
