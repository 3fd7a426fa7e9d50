"""The Schedules of a remote tenant."""

from dataclasses import dataclass

from comporta.api.resources import Stored
from comporta.api.runs import Watch
from comporta.api.schedules import Coming, ComingRequest, Firing, ScheduleState
from comporta.client.link import Link
from comporta.client.wait import follow_firing
from comporta.model.values import Body


@dataclass(frozen=True)
class RemoteSchedules:
    link: Link
    base: str
    """The tenant's path."""

    def states(self) -> list[ScheduleState]:
        return self.link.get(f"{self.base}/schedules", list[ScheduleState])

    def coming(self, id: int, count: int, body: Body | None = None) -> Coming:
        if body is None:
            return self.link.get(f"{self.base}/schedules/{id}/next", Coming, count=count)
        return self.link.post(
            f"{self.base}/schedules/next", Coming, ComingRequest(body=body, count=count), scheduleId=id
        )

    def firings(self, id: int, limit: int, before: int | None = None) -> list[Firing]:
        return self.link.get(f"{self.base}/schedules/{id}/firings", list[Firing], limit=limit, before=before)

    def set_active(self, id: int, active: bool) -> Stored:
        return self.link.post(f"{self.base}/schedules/{id}/{'resume' if active else 'pause'}", Stored)

    def run(self, id: int, watch: Watch) -> Firing:
        firing = self.link.post(f"{self.base}/schedules/{id}/firings", Firing)
        return follow_firing(self.link, self.base, firing, watch)
