"""The Schedules of an embedded tenant."""

from dataclasses import dataclass
from datetime import UTC, datetime

from comporta.api.resources import Stored
from comporta.api.runs import Watch
from comporta.api.schedules import Coming, Firing, ScheduleState
from comporta.model.values import Body
from comporta.tenant.schedules import requests, status
from comporta.tenant.schedules import status as standing
from comporta.tenant.schedules.steps import close_abandoned
from comporta.tenant.state import TenantState


@dataclass(frozen=True)
class EmbeddedSchedules:
    tenant: TenantState

    def states(self) -> list[ScheduleState]:
        if not self.tenant.serving:
            close_abandoned(self.tenant, datetime.now(UTC))
        return standing.states(self.tenant)

    def coming(self, id: int, count: int, body: Body | None = None) -> Coming:
        return status.coming(self.tenant, id, count, body, datetime.now(UTC))

    def firings(self, id: int, limit: int, before: int | None = None) -> list[Firing]:
        return status.firings(self.tenant, id, limit, before)

    def run(self, id: int, watch: Watch) -> Firing:
        from comporta.tenant.alerts.delivery import deliver

        firing = requests.fire_here(self.tenant, id, watch)
        # There may be no server to send its alerts.
        deliver(self.tenant)
        return firing

    def set_active(self, id: int, active: bool) -> Stored:
        return requests.set_active(self.tenant, id, active)
