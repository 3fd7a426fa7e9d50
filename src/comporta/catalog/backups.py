"""Copies a catalog's rows into another database, SQLite or PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import REGCLASS

from comporta.catalog.database import Database
from comporta.catalog.migrate import all_tables
from comporta.catalog.schema.access import tokens

PASSING = {"leases", "jobs", "file_pins", "login_tries", "setup_codes"}
"""Tables that a backup leaves out: their rows are short-lived, or belong to running processes."""

_BATCH = 2000


@contextmanager
def as_of_now(database: Database) -> Iterator[sa.Connection]:
    """A connection that sees no later write, and holds none up."""
    with database.read() as connection:
        if database.is_sqlite:
            connection.exec_driver_sql("BEGIN")
        else:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        # The moment is that of the first read.
        connection.exec_driver_sql("SELECT version_num FROM alembic_version").all()
        yield connection


def is_empty(connection: sa.Connection) -> bool:
    return not any(connection.execute(sa.select(1).select_from(table).limit(1)).first() for table in all_tables())


def copy_rows(source: sa.Connection, target: sa.Connection) -> None:
    """Copies every row into the target's tables, which must be empty."""
    for table in all_tables():
        if table.name not in PASSING:
            _copy_table(table, source, target)
        if table.autoincrement_column is not None and not table.autoincrement_column.foreign_keys:
            _number_after(table, target, _last_number(table, source))


def _copy_table(table: sa.Table, source: sa.Connection, target: sa.Connection) -> None:
    """Copies one table. JSON goes as text, since parsing would confuse its null with SQL's."""
    read: list[Any] = []
    written: dict[str, Any] = {}
    for column in table.c:
        is_json = isinstance(column.type, sa.JSON)
        read.append(sa.cast(column, sa.Text) if is_json else column)
        value = sa.bindparam(f"new_{column.name}", type_=sa.Text() if is_json else column.type)
        written[column.name] = sa.cast(value, sa.JSON) if is_json and not _is_sqlite(target) else value
    insert, names = table.insert().values(written), [f"new_{name}" for name in written]
    query = sa.select(*read).order_by(*table.primary_key).execution_options(yield_per=_BATCH)
    if table is tokens:
        # Not the sessions: one that was ended after the backup must not come back.
        query = query.where(tokens.c.tenant_id.is_not(None))
    with source.execute(query) as result:
        for rows in result.partitions():
            target.execute(insert, [dict(zip(names, row, strict=True)) for row in rows])


def _last_number(table: sa.Table, source: sa.Connection) -> int:
    """The highest id that the table ever gave out, even to a row since deleted."""
    if _is_sqlite(source):
        given = source.scalar(sa.text("SELECT seq FROM sqlite_sequence WHERE name = :name"), {"name": table.name})
    else:
        given = source.scalar(sa.select(sa.func.pg_sequence_last_value(sa.cast(_sequence(table), REGCLASS))))
    return max(given or 0, source.scalar(sa.select(sa.func.max(table.autoincrement_column))) or 0)


def _number_after(table: sa.Table, target: sa.Connection, last: int) -> None:
    if not last:
        return
    if not _is_sqlite(target):
        target.execute(sa.select(sa.func.setval(sa.cast(_sequence(table), REGCLASS), last)))
    elif table.dialect_options["sqlite"]["autoincrement"]:
        target.execute(sa.text("DELETE FROM sqlite_sequence WHERE name = :name"), {"name": table.name})
        target.execute(sa.text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), {"name": table.name, "last": last})


def _sequence(table: sa.Table) -> sa.ColumnElement[str]:
    assert table.autoincrement_column is not None
    return sa.func.pg_get_serial_sequence(table.name, table.autoincrement_column.name)


def _is_sqlite(connection: sa.Connection) -> bool:
    return connection.dialect.name == "sqlite"
