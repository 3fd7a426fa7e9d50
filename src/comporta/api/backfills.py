"""Backfills. The tenant plans one and vouches for it at its end; in between, the caller runs each slice."""

from typing import Protocol

from pydantic import Field

from comporta.api.records import RunRecord
from comporta.api.requests import Asked
from comporta.api.runs import RunRequest, Watch
from comporta.model.backfills import MOST_SLICES, Backfill
from comporta.model.shape import Id
from comporta.model.values import Value


class BackfillRequest(Asked):
    flow_id: Id
    backfill: Backfill
    variables: dict[str, str] = {}
    agent_id: Id | None = None
    dry_run: bool = False
    restart: bool = False
    """Skip no slice."""

    def run(self, context: str) -> RunRequest:
        """Of one slice."""
        return RunRequest(context=context, **{name: value for name, value in self if name != "restart"})


class BackfillPlan(Value):
    backfill: Backfill
    """With its basis, for each slice's run to carry."""
    contexts: list[str]
    """Of all the slices, in the order in which they must run."""
    finished: list[RunRecord]
    """The runs of the first slices, as far as these may be skipped."""
    reason: str | None = None
    """Why the next slice, which had finished too, may not."""


class BackfillEnding(Asked):
    request: BackfillRequest
    job_ids: list[int] = Field(min_length=1, max_length=MOST_SLICES)
    """Each slice's run."""


class Backfills(Protocol):
    def plan(self, request: BackfillRequest, watch: Watch) -> BackfillPlan:
        """First waits for a slice that a server is still running. Slices that may not be skipped are forgotten."""

    def finish(self, ending: BackfillEnding, watch: Watch) -> None:
        """Refused unless every slice still stands. Then they are forgotten, so that asking again loads again."""
