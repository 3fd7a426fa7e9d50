"""Which old runs, and which logs, may go. A run stays, with its log, while anything still rests on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial

import sqlalchemy as sa

from comporta.api.records import UNENDED
from comporta.catalog.database import TenantStore
from comporta.catalog.retention.batches import Batch, batches, pages
from comporta.catalog.retention.policy import Retentions
from comporta.catalog.runs.writers import Writers
from comporta.catalog.schema.alerts import freshness
from comporta.catalog.schema.core import run_lines, runs, writers
from comporta.catalog.schema.schedules import firings

_later = runs.alias("later")
_IS_LATER = sa.and_(_later.c.tenant_id == runs.c.tenant_id, _later.c.flow_id == runs.c.flow_id, _later.c.id > runs.c.id)
_SUCCESSORS = sa.select(_later.c.id).where(
    _IS_LATER,
    _later.c.agent_id == runs.c.agent_id,
    sa.or_(_later.c.status == "succeeded", _later.c.status == "warning", _later.c.status == runs.c.status),
    sa.or_(_later.c.writing, ~runs.c.writing),
    _later.c.record["action"].as_string() == runs.c.record["action"].as_string(),
)
# Not EXISTS, which PostgreSQL may turn into a join of all runs, for each page.
_SUPERSEDED = _SUCCESSORS.order_by(_later.c.id).limit(1).scalar_subquery().is_not(None)
"""Its writer has since ended the same action, as well or better."""
_NEXT_LOAD_TYPE = sa.select(_later.c.load_type).where(_IS_LATER, _later.c.load_type.is_not(None)).order_by(_later.c.id)
_SAME_LOAD_TYPE_FOLLOWS = sa.or_(
    runs.c.load_type.is_(None), runs.c.load_type == _NEXT_LOAD_TYPE.limit(1).scalar_subquery()
)
"""The last load under each load type stays, since it tells how the rows of the runs before it were loaded."""


@dataclass(frozen=True)
class OldRuns(TenantStore):
    undo_horizon: datetime
    """No run that ended before this can be taken back."""
    backfill_horizon: datetime
    """No backfill whose last slice is older is resumed."""
    needed: frozenset[int]
    """Runs that the caller knows to be needed."""

    def records(self, before: datetime) -> Iterator[Batch]:
        for found in self._expired(before):
            yield Batch(len(found), partial(self._delete, found))

    def lines(self, before: datetime) -> Iterator[Batch]:
        for found in self._expired(before, sa.exists().where(run_lines.c.run_id == runs.c.id)):
            yield from batches(self.database, run_lines.c.id, run_lines.c.run_id.in_(found))

    def _expired(self, before: datetime, *conditions: sa.ColumnElement[bool]) -> Iterator[list[int]]:
        """The runs that ended before that time, and that nothing needs."""
        old = sa.and_(self._own, runs.c.started_at < before, runs.c.holder.is_(None))
        if (last := self.database.value(sa.select(sa.func.max(runs.c.id)).where(old))) is None:
            return
        # The costly conditions are put to one page at a time: a database may work them out before it sorts.
        for page in pages(self.database, runs.c.id, *conditions, old, runs.c.id <= last):
            ends = sa.select(runs.c.id, runs.c.record["finishedWhen"].as_string())
            ends = ends.where(runs.c.id.in_(page), *self._not_in_use, _SUPERSEDED, _SAME_LOAD_TYPE_FOLLOWS)
            ended = {id for id, at in self.database.rows(ends) if not at or datetime.fromisoformat(at) < before}
            if found := sorted(ended - self._pinned):
                yield found

    @property
    def _own(self) -> sa.ColumnElement[bool]:
        return runs.c.tenant_id == self.tenant

    @cached_property
    def _not_in_use(self) -> list[sa.ColumnElement[bool]]:
        """Conditions that leave out the runs of an open firing, and a flow's runs since its open backfill began."""
        unended = firings.c.tenant_id == self.tenant, firings.c.status.in_(UNENDED)
        began = self.database.rows(sa.select(firings.c.schedule_id, firings.c.fired_when).where(*unended))
        first_slices = (
            sa.select(runs.c.flow_id, sa.func.min(runs.c.id))
            .where(self._own, runs.c.once.startswith("backfill:"))
            .group_by(runs.c.flow_id)
            .having(sa.func.max(runs.c.started_at) >= self.backfill_horizon)
        )
        rows = self.database.rows
        return [
            *(sa.or_(runs.c.schedule_id.is_distinct_from(id or None), runs.c.started_at < at) for id, at in began),
            *(sa.or_(runs.c.flow_id != flow, runs.c.id < first) for flow, first in rows(first_slices)),
        ]

    @cached_property
    def _pinned(self) -> set[int]:
        """The runs behind each writer's state and proof, each table's freshness, and each last read of a source."""
        states = Writers(self.database, self.tenant).all().values()
        proofs = [each for state in states for each in (state.proof, state.proving and state.proving.so_far) if each]
        column = self.database.column
        return {
            *self.needed,
            *(proof.job_id for proof in proofs),
            *column(sa.select(writers.c.run_id).where(writers.c.tenant_id == self.tenant)),
            *column(sa.select(freshness.c.loaded_by).where(freshness.c.tenant_id == self.tenant)),
            # SQLite would give the newest line's id out again.
            *column(sa.select(run_lines.c.run_id).order_by(run_lines.c.id.desc()).limit(1)),
            *self._full_reads(),
        }

    def _full_reads(self) -> Iterator[int]:
        """Each writer's last read of its whole source that stands, and that no undo can reach any more."""
        undos: dict[int, list[range]] = {}
        query = sa.select(runs.c.flow_id, runs.c.undoes, runs.c.id).where(self._own, runs.c.undoes > 0)
        for flow, undone, undo in self.database.rows(query):
            undos.setdefault(flow, []).append(range(undone, undo))
        reads = sa.select(runs.c.flow_id, runs.c.agent_id, sa.func.max(runs.c.id).label("id"))
        reads = reads.where(self._own, runs.c.read_all, runs.c.started_at < self.undo_horizon)
        reads = reads.group_by(runs.c.flow_id, runs.c.agent_id)
        for read in self.database.rows(reads):
            while read and (void := next((each for each in undos.get(read.flow_id, ()) if read.id in each), None)):
                same = runs.c.flow_id == read.flow_id, runs.c.agent_id == read.agent_id
                read = self.database.row(reads.where(*same, runs.c.id < void.start))
            if read:
                yield read.id

    def _delete(self, ids: list[int], connection: sa.Connection) -> None:
        undos = sa.select(runs.c.flow_id, runs.c.undoes, runs.c.id).where(runs.c.id.in_(ids), runs.c.undoes > 0)
        for flow, undone, undo in connection.execute(undos).all():
            # What an undo made void must not count again once its record is gone.
            void = self._own, runs.c.flow_id == flow, runs.c.id.between(undone, undo), runs.c.read_all
            connection.execute(runs.update().where(*void).values(read_all=False))
        connection.execute(run_lines.delete().where(run_lines.c.run_id.in_(ids)))
        connection.execute(runs.delete().where(runs.c.id.in_(ids)))
        Retentions(self.database, self.tenant).note_deleted(connection, max(ids))
