"""Asking for runs and previews, and following them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from pydantic import Field

from comporta.api.cancellation import Cancellation
from comporta.api.executors import ExecutorName
from comporta.api.records import RunRecord, Status
from comporta.api.requests import Asked
from comporta.model.backfills import Backfill
from comporta.model.marks import Marked
from comporta.model.refs import Ref
from comporta.model.shape import Id
from comporta.model.values import Map, Value


class RunRequest(Asked):
    flow_id: Id
    context: str | None = None
    variables: dict[str, str] = {}
    agent_id: Id | None = None
    action: Literal["run", "verify", "repair", "undo"] = "run"
    dry_run: bool = False
    force: bool = False
    """Lift the brake."""
    accept: list[str] = []
    """Codes to accept in this run, beside the flow's `accept_warnings`."""
    automatic: bool = False
    """For a Reconcile: nobody asked for it by name, so it may not remove the past."""
    part: float | None = Field(default=None, gt=0, le=1)
    """For a Reconcile: prove about this fraction of the rows, from where the last such run stopped."""
    executor: ExecutorName | None = None
    """Where the slices run. None is the tenant's setting."""
    version: int | None = None
    """Of the flow, as the caller saw it. It is a conflict if the flow has another."""
    undoes: int | None = None
    """For an undo: it is refused if it would take back another run than this."""
    backfill: Backfill | None = None
    """That this load is a slice of, as its plan gave it."""


class SweepTest(Marked):
    """What a sweep would do to one table."""

    table_id: int
    nome: str
    ok: bool
    message: str
    missing_columns: list[str]
    surplus_columns: list[str]
    keys: int
    rows: int
    """In the flow's share of the table."""
    deleted: int | None = None
    missing: int | None = None


class NodeRequest(Asked):
    flow_id: Id
    body: Map | None = None
    """The flow as it is being edited; by default, as it was pushed."""
    node: str
    context: str | None = None
    variables: dict[str, str] = {}
    limit: int = Field(100, ge=1, le=10**9)
    count_all: bool = False

    def audit_subjects(self) -> list[Ref]:
        return [Ref("flow", self.flow_id)]


class Progress(Value):
    step: Literal["waiting", "reading", "writing"]
    node: str | None = None
    rows: int = 0
    expected: int | None = None
    """What the node gave in the last run of this context."""


class RunState(Value):
    """A run as it is now."""

    record: RunRecord
    progress: list[Progress] = []
    """While it runs: the latest of each node, then the step that it is at."""


class RunFilter(Value):
    flow_id: int | None = None
    schedule_id: int | None = None
    status: list[Status] = []
    writing_only: bool = False
    """Leaves out dry runs and verifies."""
    before: int | None = None
    """A run's id: only those older than it."""
    limit: int = 20


class LogLine(Marked):
    id: int
    at: datetime
    text: str


@dataclass(frozen=True)
class Watch:
    """How the caller of a long call hears of its progress, and cancels it."""

    progress: Callable[[Progress], None] = lambda _progress: None
    cancellation: Cancellation = field(default_factory=Cancellation)

    def waiting(self, _lease: str = "") -> None:
        """Tells the caller that the work waits, as for a lease that is busy."""
        self.progress(Progress(step="waiting"))
