"""Records when each table's old files were last deleted."""

from datetime import UTC, datetime

import sqlalchemy as sa

from comporta.catalog.database import TenantStore, upsert
from comporta.catalog.schema.core import vacuums


class Vacuums(TenantStore):
    def last(self, table: int) -> datetime:
        query = sa.select(vacuums.c.at).filter_by(tenant_id=self.tenant, table_id=table)
        return datetime.fromtimestamp(self.database.value(query) or 0, UTC)

    def note(self, table: int, at: datetime) -> None:
        with self.database.write(durable=False) as connection:
            upsert(connection, vacuums, tenant_id=self.tenant, table_id=table, at=at.timestamp())
