"""What a run leaves behind."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field, computed_field

from comporta.api.files import Column
from comporta.model.codes import is_doubt
from comporta.model.marks import Marked
from comporta.model.values import Value

Status = Literal["queued", "running", "succeeded", "warning", "failed", "cancelled"]
UNENDED: list[Status] = ["queued", "running"]
Action = Literal["load", "sweep", "verify", "repair", "undo", "publish", "reconcile"]
Caveat = Literal["undone", "forced", "accepted"]
"""What a run's status does not tell: it was taken back, its brake was lifted, or it went on over a doubt."""


class RunWarning(Marked):
    code: str
    message: str
    accepted: bool = False
    """The request or the flow's `accept_warnings` names the code, so it leaves the run green."""
    doubt: bool = Field(default_factory=lambda given: is_doubt(given["code"]))
    """Rows would be lost, doubled or wrong. Unless it is accepted, it stops the run."""


class NodeFigures(Value):
    id: str
    kind: str
    rows: int
    duration: int
    """Milliseconds in this node, less those in its inputs."""
    columns: list[Column] = []
    """Of a node that tells types from its rows."""


class Counts(Value):
    inserted: int = 0
    updated: int = 0
    deleted: int = 0
    unchanged: int = 0
    """Arrived, and were in the table already."""
    duplicates: int = 0
    """Arrived, and lost to another arriving row with the same key."""


class TableFigures(Counts):
    id: int
    nome: str
    version: int | None
    """The Delta version that holds the result; None while the table has none."""
    rows: int
    """In the table after the run."""
    identical: bool = False
    """The rows that it counts as replaced were equal to those that arrived, so nothing was committed."""

    @property
    def changed_rows(self) -> bool:
        return bool(self.inserted or self.updated or self.deleted) and not self.identical


class Sample(Value):
    """A few of the rows that a dry run would change, that verify found wrong, or that a doubt is about."""

    table_id: int
    change: str
    doubt: str | None = Field(default=None, exclude_if=lambda code: code is None)
    """Its code, where `change` is "doubted"."""
    columns: list[str]
    types: list[str]
    rows: list[dict[str, Any]]
    before: list[dict[str, Any]] = []
    """For rows that change: each as it is stored."""


class Month(Value):
    table_id: int
    column: str
    month: str | None
    missing: int
    extra: int
    different: int


class Commit(Value):
    """A version of a table, and what made it."""

    version: int
    at: datetime
    action: str
    job_id: int | None = None
    flow_id: int | None = None
    agent_id: int | None = None
    undoes: int | None = None
    inserted: int | None = 0
    updated: int | None = 0
    deleted: int | None = 0
    """The counts are None for a viewer who may not see every row."""
    rows: int | None = None
    caveats: list[Caveat] = []
    """Of its run."""

    @property
    def changed_rows(self) -> bool:
        return bool(self.inserted or self.updated or self.deleted)


class TableSize(Value):
    """The room that a table takes, with its history."""

    table_id: int
    live_bytes: int
    """In the files of its current rows."""
    retained_bytes: int
    """In all its other files: earlier rows and the log."""


class Upkeep(Value):
    files_merged: int = 0
    files_written: int = 0
    files_deleted: int = 0
    bytes_freed: int = 0


class RunRecord(Counts, Marked):
    job_id: int
    flow_id: int
    agent_id: int
    action: Action = "load"
    context: str
    status: Status
    dry_run: bool = False
    schedule_id: int | None = None
    requested_by: str | None = None
    """The user who asked a server for it."""
    started_when: datetime
    finished_when: datetime | None = None
    duration: int | None = None
    rows_in: int = 0
    rows_out: int = 0
    discarded: int = 0
    erased: int = 0
    """Arrived, and were left out by an erasure."""
    message: str = ""
    warnings: list[RunWarning] = []
    nodes: list[NodeFigures] = []
    tables: list[TableFigures] = []
    missing: int | None = None
    """Of a sweep, the source's keys that the table lacks; of a verify or a reconcile, its rows."""
    extra: int | None = None
    different: int | None = None
    missing_columns: list[str] = []
    """Of a verify or a reconcile: those that the source gives and the table lacked."""
    months: list[Month] = []
    undoes: int | None = None
    """The run that an undo took back."""
    undone_by: int | None = None
    """The undo that took this run back."""
    forced: bool = False
    """It was asked for with the brake lifted."""
    braked: bool = False
    """The brake stopped it, so `force` would let it through."""
    variables: list[str] = []
    """The names that its caller gave values to. A value may be a secret, so none is kept."""
    samples: list[Sample] = []
    """Given to the caller, and not kept with the record."""
    withheld: bool = Field(default=False, exclude_if=lambda withheld: not withheld)
    """The caller may not see all of a table of its flow, so it has no message, counts or log of its own."""

    @property
    def ended(self) -> bool:
        return self.status not in UNENDED

    @computed_field  # type: ignore[prop-decorator]
    @property
    def success(self) -> bool:
        return self.status in ("succeeded", "warning")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def caveats(self) -> list[Caveat]:
        accepted = any(each.doubt and each.accepted for each in self.warnings)
        facts: dict[Caveat, object] = {"undone": self.undone_by, "forced": self.forced, "accepted": accepted}
        return [caveat for caveat, holds in facts.items() if holds]
