"""Running many flows at once, and trying a schedule's alerts."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from comporta.api.requests import PathId
from comporta.api.schedules import Firing
from comporta.model.refs import Ref
from comporta.model.values import Value
from comporta.server.guard import Editor, Viewer
from comporta.server.long_calls import long_call
from comporta.server.parameters import TENANT
from comporta.tenant.alerts.delivery import Tried, try_alert
from comporta.tenant.alerts.mail import mail_server
from comporta.tenant.schedules import batches

router = APIRouter(tags=["schedules"])


class BatchRequest(Value):
    flow_ids: list[PathId] = Field(min_length=1, max_length=5000)
    context: str | None = Field(None, max_length=100)
    """For the flows that it fits. The others load as their type says."""
    window: str | None = Field(None, max_length=100)
    """For the other Temporal flows that have rows. One that has none is loaded whole."""


class AlertChannels(Value):
    mail: bool
    """The server has a mail server to send through."""


@router.post(TENANT + "/batches", status_code=202)
def start_batch(tenant: Editor, asked: BatchRequest, request: Request) -> Firing:
    """Runs the flows once, each after those that feed it. It is followed and cancelled as any firing is."""
    request.state.subjects = [Ref("flow", id) for id in asked.flow_ids]
    return batches.start(tenant.state, asked.flow_ids, asked.context, asked.window)


@router.get(TENANT + "/batches")
def list_batches(tenant: Viewer, limit: Annotated[int, Query(ge=1, le=20)] = 5) -> list[Firing]:
    """The newest first."""
    return batches.latest(tenant.state, limit)


@router.get(TENANT + "/alert-channels")
def show_alert_channels(tenant: Viewer) -> AlertChannels:
    return AlertChannels(mail=mail_server() is not None)


@router.post(TENANT + "/schedules/{schedule_id}/test-alert", response_model=list[Tried])
async def send_test_alert(tenant: Editor, schedule_id: PathId, request: Request) -> Response:
    """Sends one at once to all whom the saved schedule names."""
    request.state.subjects = [Ref("schedule", schedule_id)]
    return await long_call(request, lambda _watch: try_alert(tenant.state, schedule_id, []))
