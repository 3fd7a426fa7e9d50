"""What a run leaves behind."""

from datetime import datetime
from typing import Literal

from pydantic import computed_field

from comporta.model.values import Value

Status = Literal["queued", "running", "succeeded", "warning", "failed", "cancelled"]


class RunWarning(Value):
    code: str
    message: str
    accepted: bool = False
    """The flow's `accept_warnings` names the code, so it leaves the run green."""


class NodeFigures(Value):
    id: str
    kind: str
    rows: int
    duration: int
    """Milliseconds in this node, less those in its inputs."""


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


class RunRecord(Counts):
    job_id: int
    flow_id: int
    agent_id: int
    context: str
    status: Status
    dry_run: bool = False
    started_when: datetime
    finished_when: datetime | None = None
    duration: int | None = None
    rows_in: int = 0
    rows_out: int = 0
    discarded: int = 0
    message: str = ""
    warnings: list[RunWarning] = []
    nodes: list[NodeFigures] = []
    tables: list[TableFigures] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def success(self) -> bool:
        return self.status in ("succeeded", "warning")
