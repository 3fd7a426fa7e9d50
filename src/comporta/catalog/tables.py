"""Records when each table's old files were last deleted."""

from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from comporta.catalog.database import Database
from comporta.catalog.schema.core import vacuums


@dataclass(frozen=True)
class Vacuums:
    database: Database
    tenant: int

    def last(self, table: int) -> datetime:
        return datetime.fromtimestamp(self.database.value(sa.select(vacuums.c.at).where(self._of(table))) or 0, UTC)

    def note(self, table: int, at: datetime) -> None:
        with self.database.write(durable=False) as connection:
            connection.execute(vacuums.delete().where(self._of(table)))
            connection.execute(vacuums.insert().values(tenant_id=self.tenant, table_id=table, at=at.timestamp()))

    def _of(self, table: int) -> sa.ColumnElement[bool]:
        return sa.and_(vacuums.c.tenant_id == self.tenant, vacuums.c.table_id == table)
