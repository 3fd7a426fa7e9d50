"""The values that a run's steps share: the attempt that they are given, and the plans that they make."""

from dataclasses import dataclass, field
from typing import Any

from comporta.api.records import RunRecord, RunWarning
from comporta.catalog.runs.records import Lineage
from comporta.columnar.runtime import Runtime
from comporta.tenant.runs.host import EmbeddedHost
from comporta.tenant.runs.request import RunSpec
from comporta.tenant.tables.vectors import uses_vectors
from comporta.warehouse.changes import Plan, Planner
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.snapshot import Snapshot

Snapshots = dict[int, Snapshot]


@dataclass
class Attempt:
    spec: RunSpec
    host: EmbeddedHost
    runtime: Runtime
    record: RunRecord
    left_out: list[tuple[int, RowSet, RowSet]] = field(default_factory=list)
    """For each read from which erasures took rows: its table, those rows, and the others."""
    upstream: Snapshots = field(default_factory=dict)
    """The tables whose changes the flow follows, as they stood before it read them."""

    def note(self, **figures: Any) -> None:
        """Puts figures in the run's record, where they stay even if the run fails."""
        self.record = self.record.model_copy(update=figures)

    def planner(self, snapshot: Snapshot) -> Planner:
        resources, id = self.spec.resources, snapshot.table
        vectors = uses_vectors(self.host.tenant, resources, id)
        return Planner(snapshot, self.runtime, self.host.staging, resources.partitioning(id), vectors)


@dataclass(frozen=True)
class Planned:
    """What a run would do to its tables."""

    plans: dict[int, Plan]
    """By table. A table without one is neither checked nor changed."""
    message: str
    warnings: list[RunWarning] = field(default_factory=list)
    lineage: Lineage | None = None
