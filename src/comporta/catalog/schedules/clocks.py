"""When each schedule is next due. Moving a clock on and recording its firing are one transaction."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from comporta.api.schedules import Firing, FiringSummary
from comporta.catalog.database import TenantStore, upsert
from comporta.catalog.schedules.firings import Firings, Kept
from comporta.catalog.schedules.polls import Polls
from comporta.catalog.schema.schedules import firings, schedule_clocks, schedule_polls


class Clock(NamedTuple):
    schedule_id: int
    version: int
    timing: str
    through: datetime
    due_at: datetime | None


class Setting(NamedTuple):
    """A clock as it was read, and as it is to be."""

    old: Clock | None
    new: Clock
    probes: Mapping[str, bool]
    """The probes of its CDC triggers, and whether each is to be polled."""


_COLUMNS = schedule_clocks.c
_OWN = _COLUMNS.tenant_id == sa.bindparam("tenant")
_ALL = sa.select(*(_COLUMNS[name] for name in Clock._fields)).where(_OWN)
_FIND = _ALL.where(_COLUMNS.schedule_id == sa.bindparam("schedule"))
_DUE = _ALL.where(_COLUMNS.due_at <= sa.bindparam("now")).order_by(_COLUMNS.due_at)
_FIRED = sa.select(firings.c.due_when).where(
    firings.c.tenant_id == sa.bindparam("tenant"),
    firings.c.schedule_id == sa.bindparam("schedule"),
    firings.c.due_when > sa.bindparam("now"),
    firings.c.cause.in_(["trigger", "catch-up"]),
)
_MARKS = sa.select(_COLUMNS.schedule_id, _COLUMNS.version, _COLUMNS.due_at, _COLUMNS.firing_id).where(_OWN)
_SUMMARIES = sa.select(*(firings.c[name] for name in FiringSummary.model_fields))
_AT_ONCE = 500


class Clocks(TenantStore):
    def all(self) -> dict[int, Clock]:
        return {row[0]: Clock(*row) for row in self._rows(_ALL)}

    def due(self, now: datetime) -> list[Clock]:
        return [Clock(*row) for row in self._rows(_DUE, now=now)]

    def marks(self) -> dict[int, tuple[int, datetime | None, int | None]]:
        """By schedule: the version that its clock was set by, when it is due, and its last firing that ended."""
        return {id: (version, due, firing) for id, version, due, firing in self._rows(_MARKS)}

    def summaries(self, ids: list[int]) -> dict[int, FiringSummary]:
        """Summaries of these firings. The caller has checked that they are this tenant's."""
        batches = (ids[start : start + _AT_ONCE] for start in range(0, len(ids), _AT_ONCE))
        rows = [row for batch in batches for row in self.database.rows(_SUMMARIES.where(firings.c.id.in_(batch)))]
        return {row.id: FiringSummary.model_validate(row._asdict()) for row in rows}

    def set(self, settings: Iterable[Setting], now: datetime) -> bool:
        """Sets the clocks, and returns False if any had changed since it was read, and so was left alone."""
        whole = True
        with self.database.write() as connection:
            for old, new, probes in settings:
                if self._swap(connection, old, new):
                    Polls(self.database, self.tenant).set(connection, new.schedule_id, probes, now)
                else:
                    whole = False
        return whole

    def strike(self, strokes: Iterable[tuple[Clock, Clock, Firing]]) -> list[Kept]:
        """Moves each clock from its old value to its new one and adds its firing, unless another server was first."""
        store = Firings(self.database, self.tenant)
        with self.database.write() as connection:
            return [store.add(connection, firing) for old, new, firing in strokes if self._swap(connection, old, new)]

    def fired_for(self, schedule: int, after: datetime) -> frozenset[datetime]:
        """The later times for which the schedule has already fired, as after the machine's clock was set back."""
        return frozenset(row.due_when for row in self._rows(_FIRED, schedule=schedule, now=after))

    def forget(self, schedule: int) -> None:
        """Deletes a removed schedule's clock, polls and ended firings."""
        with self.database.write() as connection:
            for table in (schedule_clocks, schedule_polls, firings):
                rows = table.delete().where(table.c.tenant_id == self.tenant, table.c.schedule_id == schedule)
                connection.execute(rows.where(firings.c.finished_when.is_not(None)) if table is firings else rows)

    def _swap(self, connection: sa.Connection, old: Clock | None, new: Clock) -> bool:
        row = connection.execute(_FIND, {"tenant": self.tenant, "schedule": new.schedule_id}).first()
        if (Clock(*row) if row else None) != old:
            return False
        upsert(connection, schedule_clocks, tenant_id=self.tenant, **new._asdict())
        return True
