"""Schedules at work: their firings, past and to come."""

# mypy: disable-error-code="empty-body"

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from comporta.api.operations import Area, operation
from comporta.api.records import UNENDED, Caveat, RunWarning, Status
from comporta.api.requests import Before, PathId
from comporta.api.resources import CachedJson, Stored
from comporta.api.runs import Watch
from comporta.model.marks import Marked
from comporta.model.values import Body, Value

Cause = Literal["trigger", "catch-up", "cdc", "manual"]
KEPT = 500
"""Firings of each schedule."""
NO_SCHEDULE = 0
"""Stands for the schedule in a batch: a firing of flows that a user chose."""
MOST_COMING = 100
ComingCount = Annotated[int, Field(ge=1, le=MOST_COMING)]


class ScheduleFlow(Value):
    flow_id: int
    context: str | None = None
    tag: str | None = None
    """The tag by which the schedule takes it."""


class ListedFlow(ScheduleFlow):
    entry: int
    """The position of its entry in the schedule's flows, from 0."""


class Step(ScheduleFlow, Marked):
    """One flow of a firing."""

    status: Status | Literal["pending", "skipped"] = "pending"
    job_id: int | None = None
    """None for a flow that has no run: it is pending, was skipped, or could not start."""
    message: str = ""
    warnings: list[RunWarning] = []
    caveats: list[Caveat] = []
    """Of its run."""

    @property
    def ended(self) -> bool:
        return self.status not in ("pending", *UNENDED)


class FiringSummary(Value):
    id: int
    cause: Cause
    status: Status
    """A firing is queued while an earlier one of its schedule has not ended."""
    late: bool
    due_when: datetime
    """Of a catch-up, the first time that was missed."""
    finished_when: datetime | None = None


class Firing(FiringSummary):
    schedule_id: int
    """0 for flows that were run together from the web app."""
    fired_when: datetime
    started_when: datetime | None = None
    requested_by: str | None = None
    coalesced: int = 0
    """The firings that came while this one waited, and for which it stands."""
    message: str = ""
    steps: list[Step] = []

    @property
    def ended(self) -> bool:
        return self.status not in UNENDED


class ScheduleState(CachedJson):
    id: int
    nome: str
    ativo: bool
    timezone: str
    next_when: datetime | None
    """None if it is paused, or has no flows or no times."""
    overdue: bool
    """That time is well past: no server is running."""
    running: bool
    last: FiringSummary | None
    """The last firing that ended."""
    poll_failure: str | None
    """Why a CDC trigger's query is failing."""
    flows: list[ListedFlow] = []
    """What a firing would run now, with each tag's flows in its place."""


class Coming(Value):
    ativo: bool
    timezone: str
    times: list[datetime]
    """With the offset of that zone."""
    poll_seconds: list[int]
    """Of each CDC trigger."""
    flows: list[ListedFlow] = []
    """What a firing would run now, with each tag's flows in its place."""


class Schedules(Area):
    # fmt: off
    @operation("schedules.list_schedule_states", "GET /schedules", "viewer", "schedules.operations:states")
    def states(self) -> list[ScheduleState]: ...

    @operation("schedules.show_next_firings", "GET /schedules/{schedule_id}/next", "viewer",
               "schedules.operations:coming")
    def coming(self, schedule_id: PathId, count: ComingCount = 5) -> Coming: ...

    @operation("schedules.preview_firings", "POST /schedules/next", "viewer",
               "schedules.operations:preview", body="ComingRequest", only_looks=True)
    def preview(self, body: Body, count: int, schedule_id: PathId = 1) -> Coming:
        """The next times and the flows of a schedule that is not saved. `scheduleId` only names it in findings."""

    @operation("schedules.pause_schedule", "POST /schedules/{schedule_id}/pause", "editor",
               "schedules.operations:pause")
    def pause(self, schedule_id: PathId) -> Stored: ...

    @operation("schedules.resume_schedule", "POST /schedules/{schedule_id}/resume", "editor",
               "schedules.operations:resume")
    def resume(self, schedule_id: PathId) -> Stored: ...

    # The method waits for the firing's end; the route does not.
    @operation("schedules.fire_schedule", "POST /schedules/{schedule_id}/firings", "editor", "schedules.operations:run")
    def run(self, schedule_id: PathId, watch: Watch) -> Firing:
        """Fires it now, paused or not. If a firing is waiting already, that one is given back."""

    @operation("schedules.list_firings", "GET /schedules/{schedule_id}/firings", "viewer",
               "schedules.operations:firings")
    def firings(
        self, schedule_id: PathId, before: Before = None, limit: Annotated[int, Field(ge=1, le=KEPT)] = 20
    ) -> list[Firing]:
        """The newest first."""
