"""The Schedules of an embedded tenant."""

from dataclasses import dataclass
from datetime import UTC, datetime

from comporta.api.resources import Stored
from comporta.api.runs import Watch
from comporta.api.schedules import Coming, Firing, ScheduleState
from comporta.model.values import Body
from comporta.tenant.estate import Estate
from comporta.tenant.schedules import asking, looking, standing
from comporta.tenant.schedules.stepping import close_abandoned


@dataclass(frozen=True)
class EmbeddedSchedules:
    estate: Estate

    def states(self) -> list[ScheduleState]:
        if not self.estate.serving:
            close_abandoned(self.estate, datetime.now(UTC))
        return standing.states(self.estate)

    def coming(self, id: int, count: int, body: Body | None = None) -> Coming:
        return looking.coming(self.estate, id, count, body, datetime.now(UTC))

    def firings(self, id: int, limit: int, before: int | None = None) -> list[Firing]:
        return looking.firings(self.estate, id, limit, before)

    def run(self, id: int, watch: Watch) -> Firing:
        from comporta.tenant.alerts.delivering import deliver

        firing = asking.fire_here(self.estate, id, watch)
        # There may be no server to send its alerts.
        deliver(self.estate)
        return firing

    def set_active(self, id: int, active: bool) -> Stored:
        return asking.set_active(self.estate, id, active)
