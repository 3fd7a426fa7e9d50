"""What the tables share: their metadata, and types that behave alike in SQLite and PostgreSQL."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.schema import SchemaItem

metadata = sa.MetaData()
# SQLite never reuses a number only for this very type.
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


class Prose(sa.TypeDecorator[str]):
    """Text from outside, with what a database cannot hold escaped: NUL, and half a surrogate pair."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Any) -> str | None:
        return value and value.replace("\0", "\\0").encode(errors="backslashreplace").decode()


class Instant(sa.TypeDecorator[datetime]):
    """A time stored in UTC, since SQLite would drop its zone."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


def tenant_table(name: str, *parts: SchemaItem) -> sa.Table:
    """A table whose primary key begins with `tenant_id`."""
    tenant = sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), primary_key=True)
    return sa.Table(name, metadata, tenant, *parts)


def numbered_table(name: str, *parts: SchemaItem) -> sa.Table:
    """A table whose primary key is `id`, a number that is never given out twice."""
    return sa.Table(name, metadata, sa.Column("id", SERIAL, primary_key=True), *parts, sqlite_autoincrement=True)
