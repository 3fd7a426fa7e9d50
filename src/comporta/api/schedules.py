"""Schedules at work: their firings, past and to come."""

from datetime import datetime
from functools import cached_property
from typing import Literal, Protocol

from pydantic import Field

from comporta.api.records import UNENDED, RunWarning, Status
from comporta.api.requests import Asked
from comporta.api.resources import Stored
from comporta.api.runs import Watch
from comporta.model.values import Body, Map, Value

Cause = Literal["trigger", "catch-up", "cdc", "manual"]
KEPT = 500
"""Firings of each schedule."""
MOST_COMING = 100


class Step(Value):
    """One flow of a firing."""

    flow_id: int
    context: str | None = None
    status: Status | Literal["pending", "skipped"] = "pending"
    job_id: int | None = None
    """None for a flow that has no run: it is pending, was skipped, or could not start."""
    message: str = ""
    warnings: list[RunWarning] = []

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


class ScheduleState(Value):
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

    @cached_property
    def json_text(self) -> bytes:
        """Kept, since a server lists the same thousands again and again."""
        return self.model_dump_json().encode()


class ComingRequest(Asked):
    body: Map
    """A schedule as it is being edited. Only its timezone, triggers and ativo are read."""
    count: int = Field(5, ge=1, le=MOST_COMING)


class Coming(Value):
    ativo: bool
    timezone: str
    times: list[datetime]
    """With the offset of that zone."""
    poll_seconds: list[int]
    """Of each CDC trigger."""


class Schedules(Protocol):
    def states(self) -> list[ScheduleState]: ...

    def coming(self, id: int, count: int, body: Body | None = None) -> Coming:
        """`body` is the schedule as it is being edited."""

    def firings(self, id: int, limit: int, before: int | None = None) -> list[Firing]:
        """The newest first. `before` is a firing's id."""

    def run(self, id: int, watch: Watch) -> Firing:
        """Fire it now, paused or not, and wait for the end."""

    def set_active(self, id: int, active: bool) -> Stored: ...
