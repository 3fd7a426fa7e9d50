"""What a user asks of schedules."""

from datetime import UTC, datetime

from comporta.api.resources import Stored
from comporta.api.runs import Watch
from comporta.api.schedules import Coming, Firing, ScheduleState
from comporta.model.values import Body
from comporta.tenant.schedules import requests, status
from comporta.tenant.schedules.steps import close_abandoned
from comporta.tenant.state import TenantState


def states(tenant: TenantState) -> list[ScheduleState]:
    if not tenant.serving:
        close_abandoned(tenant, datetime.now(UTC))
    return status.states(tenant)


def coming(tenant: TenantState, id: int, count: int) -> Coming:
    return status.coming(tenant, id, count, None, datetime.now(UTC))


def preview(tenant: TenantState, body: Body, count: int, id: int) -> Coming:
    return status.coming(tenant, id, count, body, datetime.now(UTC))


def firings(tenant: TenantState, id: int, before: int | None, limit: int) -> list[Firing]:
    return status.firings(tenant, id, limit, before)


def run(tenant: TenantState, id: int, watch: Watch) -> Firing:
    from comporta.tenant.alerts.delivery import deliver

    firing = requests.fire_here(tenant, id, watch)
    # There may be no server to send its alerts.
    deliver(tenant)
    return firing


def pause(tenant: TenantState, id: int) -> Stored:
    return requests.set_active(tenant, id, False)


def resume(tenant: TenantState, id: int) -> Stored:
    return requests.set_active(tenant, id, True)
