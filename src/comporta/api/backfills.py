"""Backfills. The tenant plans one and checks it at its end; in between, the caller runs each slice."""

# mypy: disable-error-code="empty-body"

from pydantic import Field

from comporta.api.operations import Area, operation
from comporta.api.records import RunRecord
from comporta.api.requests import Asked
from comporta.api.runs import RunRequest, Watch
from comporta.model.backfills import MOST_SLICES, Backfill
from comporta.model.refs import Ref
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
        """The request for one slice's run."""
        return RunRequest(context=context, **{name: value for name, value in self if name != "restart"})

    def audit_subjects(self) -> list[Ref]:
        return [Ref("flow", self.flow_id)]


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

    def audit_subjects(self) -> list[Ref]:
        return self.request.audit_subjects()


class Backfills(Area):
    @operation("runs.plan_backfill", "POST /backfills/plan", "editor", "backfills.plan:plan", long=True)
    def plan(self, asked: BackfillRequest, watch: Watch) -> BackfillPlan:
        """Its slices, and those that are finished. Run each of the others in turn, with the plan's `backfill`."""

    @operation("runs.finish_backfill", "POST /backfills/finish", "editor", "backfills.plan:finish", long=True)
    def finish(self, asked: BackfillEnding, watch: Watch) -> None:
        """Refused unless every slice still stands. After it, a plan for the same days skips none."""
