"""What is known of each copy of a table, so that nothing need connect to tell whether it is current."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from comporta.catalog.database import TenantStore, upsert
from comporta.catalog.schema.alerts import freshness
from comporta.catalog.schema.core import copies
from comporta.model.marks import Marked


class CopyRecord(Marked):
    address: str | None = None
    """A hash of where, and in what form, the rows were last delivered."""
    identity: str | None = None
    version: int | None = None
    """The newest version of the table whose rows the copy is known to have. Its own mark may be another."""
    delivered_when: datetime | None = None
    wholes_asked: int = 0
    wholes_sent: int = 0
    """Counts and not a flag, so that a delivery that was under way does not answer a later request."""
    failures: int = 0
    failing_since: datetime | None = None
    next_try_when: datetime | None = None
    problem: str | None = None

    @property
    def is_owed_whole(self) -> bool:
        return self.wholes_asked > self.wholes_sent


class CopyRecords(TenantStore):
    def of(self, table: int) -> dict[str, CopyRecord]:
        """By the copy's name. Those that the table no longer lists are among them."""
        query = sa.select(copies.c.name, copies.c.state).filter_by(tenant_id=self.tenant, table_id=table)
        return {name: CopyRecord.model_validate(state) for name, state in self.database.rows(query)}

    def change(self, table: int, name: str, update: Callable[[CopyRecord], dict[str, Any]]) -> None:
        place = {"tenant_id": self.tenant, "table_id": table, "name": name}
        with self.database.write() as connection:
            old = CopyRecord.model_validate(connection.scalar(sa.select(copies.c.state).filter_by(**place)) or {})
            upsert(connection, copies, **place, state=old.model_copy(update=update(old)).as_json())

    def table_version(self, table: int) -> int | None:
        """The table's version after the last run or chore that has ended."""
        query = sa.select(freshness.c.version).filter_by(tenant_id=self.tenant, table_id=table)
        version: int | None = self.database.value(query)
        return version
