"""Marks the runs that are slices of an unfinished backfill, in their `once` column, so that it can resume."""

from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from comporta.api.records import RunRecord
from comporta.catalog.database import TenantStore
from comporta.catalog.schema.core import runs
from comporta.model.backfills import Backfill


class PastRun(NamedTuple):
    record: RunRecord
    definition: str | None
    """A digest that is equal for runs with the same queries and the same values in them."""


@dataclass(frozen=True)
class Slices(TenantStore):
    flow: int
    backfill: Backfill

    def mark(self, run: int) -> None:
        once = f"{self._prefix}{self.backfill.basis}:{run}"
        self.database.change(runs.update().where(self._of_flow, runs.c.id == run).values(once=once))

    def finished(self) -> dict[str, tuple[RunRecord, str]]:
        """By context: the last marked run that ended well, and its basis."""
        query = sa.select(runs.c.record, runs.c.once).where(self._marked, runs.c.status.in_(["succeeded", "warning"]))
        found = [(RunRecord.model_validate(record), once.split(":")[-2]) for record, once in self.database.rows(query)]
        return {each[0].context: each for each in sorted(found, key=lambda each: each[0].job_id)}

    def forget(self, but: list[int]) -> None:
        self.database.change(runs.update().where(self._marked, runs.c.id.not_in(but)).values(once=None))

    def runs_since(self, run: int) -> list[PastRun]:
        """That run and the flow's later ones, marked or not, less dry runs and verifies. The oldest first."""
        query = sa.select(runs.c.record, runs.c.definition).where(self._of_flow, runs.c.id >= run, runs.c.writing)
        rows = self.database.rows(query.order_by(runs.c.id))
        return [PastRun(RunRecord.model_validate(record), definition) for record, definition in rows]

    @property
    def _prefix(self) -> str:
        return f"backfill:{self.backfill.name}:"

    @property
    def _of_flow(self) -> sa.ColumnElement[bool]:
        return sa.and_(runs.c.tenant_id == self.tenant, runs.c.flow_id == self.flow)

    @property
    def _marked(self) -> sa.ColumnElement[bool]:
        return sa.and_(self._of_flow, runs.c.once.startswith(self._prefix))
