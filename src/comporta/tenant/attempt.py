"""One attempt at a run: what its action is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from comporta.api.records import RunRecord, RunWarning
from comporta.catalog.runs import Lineage
from comporta.columnar.workbench import Workbench
from comporta.tenant.host import EmbeddedHost
from comporta.tenant.orders import Order
from comporta.warehouse.changes import Plan, Planner
from comporta.warehouse.snapshot import Snapshot

Snapshots = dict[int, Snapshot]


@dataclass
class Attempt:
    order: Order
    host: EmbeddedHost
    bench: Workbench
    record: RunRecord

    def note(self, **figures: Any) -> None:
        """Put in the record what is known so far; it stays there if the run fails."""
        self.record = self.record.model_copy(update=figures)

    def planner(self, snapshot: Snapshot) -> Planner:
        return Planner(snapshot, self.bench, self.host.staging, self.order.resources.partitioning(snapshot.table))


@dataclass(frozen=True)
class Planned:
    plans: dict[int, Plan]
    """By table. A table without one is neither checked nor changed."""
    message: str
    warnings: list[RunWarning] = field(default_factory=list)
    lineage: Lineage | None = None


Planning = Callable[[Order, Snapshots], Planned | None]
"""The half of an action that runs while its tables are held. None means that the run must start again."""

Action = Callable[[Attempt], Planning]
"""Runs the job, if the action has one."""
