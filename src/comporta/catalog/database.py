"""The catalog's database, SQLite or PostgreSQL: connections, transactions and migration."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, cast

import sqlalchemy as sa

from comporta.model.disk import has_no_room
from comporta.model.errors import ComportaError, DiskFullError, UsageError, is_disk_full
from comporta.model.i18n import _

REVISION = "0009"
"""The catalog's format: the number of its last migration."""
_REVISION_QUERY = "SELECT version_num FROM alembic_version"
_IDLE = 8
_POOL = {"pool_size": _IDLE, "max_overflow": -1, "pool_use_lifo": True}
"""It never makes a caller wait for a connection."""
# So that a server that froze, or whose machine is gone, does not keep its locks.
_POSTGRESQL_SESSION = (
    "SET idle_in_transaction_session_timeout = '60s'; "
    "SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 4; "
    # Compiling a query takes longer than any of ours runs.
    "SET jit = off"
)
_CAN_SHRINK = "PRAGMA auto_vacuum = INCREMENTAL"
"""It takes hold in a file that is empty, or at the next VACUUM."""
_PAGES_AT_ONCE = 500
_LONGEST_WAL = 16 * 2**20

Parameters = Mapping[str, Any] | Sequence[Mapping[str, Any]] | None


class CatalogError(ComportaError):
    """The catalog could not be read or written."""


class Database:
    """A catalog's database. It has one writer at a time, so what a write transaction reads stays true until it ends."""

    def __init__(self, place: Path | str) -> None:
        """Opens a SQLite file or a PostgreSQL URL, and migrates it if it is older."""
        self.is_sqlite = isinstance(place, Path)
        self._writing = threading.Lock()
        self._closed = False
        self._engine, self._idle = _engine(place.absolute() if isinstance(place, Path) else place)
        url = self._engine.url
        self.name = str(place) if self.is_sqlite else url.set(drivername="postgresql", query={}).render_as_string()
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._closed = True
        with suppress(IndexError):
            while True:
                self._idle.pop().close()
        # Not the engine's own dispose, which would orphan the connections of another Database on the same place.
        self._engine.pool.dispose()

    def connect(self) -> sa.Connection:
        """Takes a connection that the caller keeps, and must close."""
        return self._engine.connect()

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Turns the driver's errors into a `CatalogError`."""
        try:
            yield
        except (sa.exc.DBAPIError, sqlite3.Error) as error:
            original = error.orig if isinstance(error, sa.exc.DBAPIError) else error
            advice = _("Check that PostgreSQL is up, and that the URL is right.")
            if self.is_sqlite:
                if is_disk_full(original) or has_no_room(Path(self.name).parent):
                    full = DiskFullError(Path(self.name).parent)
                    raise CatalogError(full.cause, full.advice) from error
                advice = _(
                    "Check the disk's free space and the file's permissions; if it is damaged, restore a backup."
                )
            reason = str(original).strip().partition("\n")[0].rstrip(".")
            raise CatalogError(
                _("the catalog {path} failed: {error}.", path=self.name, error=reason), advice
            ) from error

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with self.explaining_errors():
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self.connect()
            try:
                yield connection
            except BaseException:
                connection.close()
                raise
            else:
                if self.is_sqlite and len(self._idle) < _IDLE and _is_as_new(connection):
                    self._idle.append(connection)
                else:
                    connection.close()
            finally:
                if self._closed:
                    # Else the next catalog at this place would get a connection to a file that may be gone.
                    self.close()

    @contextmanager
    def write(self, durable: bool = True) -> Iterator[sa.Connection]:
        """A write transaction. If it is not `durable`, a power cut may lose it, until a durable one has followed."""
        with self._transaction(durable) as connection:
            # A newer Comporta may have migrated it since it was opened.
            self._refuse_newer(self._plain_value(connection, _REVISION_QUERY))
            yield connection

    def rows(self, query: sa.Executable, parameters: Parameters = None) -> Sequence[Any]:
        with self.read() as connection:
            return connection.execute(query, parameters).all()

    def row(self, query: sa.Executable, parameters: Parameters = None) -> Any:
        """The query's first row, or None."""
        return next(iter(self.rows(query, parameters)), None)

    def column(self, query: sa.Executable, parameters: Parameters = None) -> list[Any]:
        return [row[0] for row in self.rows(query, parameters)]

    def value(self, query: sa.Executable, parameters: Parameters = None) -> Any:
        """The first value of the query's first row, or None."""
        return next(iter(self.column(query, parameters)), None)

    def plain_value(self, sql: str) -> Any:
        """As `value`, but past SQLAlchemy, for a query that every piece of work asks many times."""
        with self.read() as connection:
            return self._plain_value(connection, sql)

    def _plain_value(self, connection: sa.Connection, sql: str) -> Any:
        run = _driver(connection).execute if self.is_sqlite else connection.exec_driver_sql
        return next((row[0] for row in run(sql).fetchall()), None)

    def change(self, statement: sa.Executable, parameters: Parameters = None, durable: bool = True) -> int:
        """Runs one statement in a transaction of its own, and returns how many rows it changed."""
        with self.write(durable) as connection:
            return connection.execute(statement, parameters).rowcount

    @contextmanager
    def _transaction(self, durable: bool) -> Iterator[sa.Connection]:
        # SQLite itself would have this process's threads sleep and try again.
        with self._writing, self.read() as connection:
            if self.is_sqlite:
                _begin_sqlite(connection, durable)
            else:
                hasty = "" if durable else ", set_config('synchronous_commit', 'off', true)"
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock(hashtext(current_schema()), 0){hasty}")
            yield connection
            connection.commit()

    def compact(self, tables: Iterable[sa.Table]) -> None:
        """Erases the traces of these tables' changed and deleted rows from the database's files."""
        with self.read() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql(_CAN_SHRINK)
                connection.exec_driver_sql("VACUUM")
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            else:
                names = ", ".join(table.name for table in tables)
                connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql(f"VACUUM FULL {names}")

    def shrink(self) -> bool:
        """Gives a few of a SQLite file's free pages back to the disk. False once there is no more to give."""
        if not self.is_sqlite:
            return False
        with self.write(durable=False) as connection:
            can = connection.exec_driver_sql("PRAGMA auto_vacuum").scalar()
            free = connection.exec_driver_sql("PRAGMA freelist_count").scalar_one() if can else 0
            # A page at a time, since Python's driver takes only the first step of a statement with no columns.
            for _page in range(min(free, _PAGES_AT_ONCE)):
                connection.exec_driver_sql("PRAGMA incremental_vacuum(1)")
        if free:
            self.rows(sa.text("PRAGMA wal_checkpoint(PASSIVE)"))
        return bool(free > _PAGES_AT_ONCE)

    def has_chores(self) -> bool:
        """Whether a migration left work that needs the site's key."""
        return bool(self.rows(sa.text("SELECT 1 FROM chores")))

    def _migrate(self) -> None:
        with self.read() as connection:
            if (revision := _revision(connection)) == REVISION:
                return
        self._refuse_newer(revision)
        from comporta.catalog.migrate import create, upgrade

        with self._transaction(durable=True) as connection:
            # Another process may have been first.
            if _revision(connection) is None:
                create(connection, REVISION)
            else:
                upgrade(connection, REVISION)
        if self.is_sqlite and not self.value(sa.text("PRAGMA auto_vacuum")):
            # Now, while no run waits. Without the room for it, the file only reuses its free pages.
            with suppress(CatalogError):
                self.compact([])

    def _refuse_newer(self, revision: str | None) -> None:
        if revision is not None and revision > REVISION:
            facts = {"path": self.name, "found": revision.lstrip("0"), "known": int(REVISION)}
            raise CatalogError(
                _(
                    "the catalog {path} was written by a newer Comporta: it has format {found}, and this one knows up "
                    "to {known}.",
                    **facts,
                ),
                _("Nothing was changed. Upgrade Comporta, or restore a backup that this version made."),
            )


@dataclass(frozen=True)
class TenantStore:
    """The base of the classes that read and write one tenant's rows."""

    database: Database
    tenant: int

    def _rows(self, query: sa.Executable, **parameters: Any) -> Sequence[Any]:
        """Runs a query, with this tenant as its parameter `tenant`."""
        return self.database.rows(query, {"tenant": self.tenant, **parameters})


def upsert(connection: sa.Connection, table: sa.Table, **row: Any) -> None:
    """Updates the row that has this primary key, or inserts it."""
    # In an update, a parameter that has a column's name sets that column.
    parameters = {f"of_{name}" if table.c[name].primary_key else name: value for name, value in row.items()}
    if not connection.execute(_update_by_key(table), parameters).rowcount:
        connection.execute(table.insert(), row)


@cache
def _update_by_key(table: sa.Table) -> sa.Update:
    return table.update().where(*(column == sa.bindparam(f"of_{column.name}") for column in table.primary_key))


def _revision(connection: sa.Connection) -> str | None:
    if not connection.dialect.has_table(connection, "alembic_version"):
        return None
    return connection.exec_driver_sql(_REVISION_QUERY).scalar()


@lru_cache(maxsize=4)
def _engine(place: Path | str) -> tuple[sa.Engine, list[sa.Connection]]:
    """One engine for each place, so that a catalog that is opened again reuses its compiled statements.

    SQLite's idle connections wait in the list: going through the pool costs more than most queries do.
    """
    if isinstance(place, Path):
        url, settings = sa.URL.create("sqlite", database=str(place)), {"timeout": 60}
    else:
        url, settings = _postgresql_url(place), {"connect_timeout": 10, "keepalives_idle": 20}
    engine = sa.create_engine(url, connect_args=settings, hide_parameters=True, **_POOL)
    sa.event.listen(engine, "connect", _set_up_sqlite if isinstance(place, Path) else _set_up_postgresql)
    return engine, []


def _postgresql_url(text: str) -> sa.URL:
    with suppress(sa.exc.ArgumentError, ValueError):
        if (url := sa.make_url(text)).drivername in ("postgresql", "postgres", "postgresql+psycopg"):
            return url.set(drivername="postgresql+psycopg")
    raise UsageError(
        _("the catalog's URL is not one of PostgreSQL."),
        _("A URL looks like postgresql://user:password@host:5432/database."),
    )


def _driver(connection: sa.Connection) -> sqlite3.Connection:
    """For the commonest statements, which SQLAlchemy would make five times dearer."""
    return cast(sqlite3.Connection, connection.connection.dbapi_connection)


def _is_as_new(connection: sa.Connection) -> bool:
    if connection.closed or connection.invalidated or _driver(connection).in_transaction:
        return False
    return connection.get_execution_options() == connection.engine.get_execution_options()


def _begin_sqlite(connection: sa.Connection, durable: bool) -> None:
    # Else SQLAlchemy would not know that there is something to commit.
    if not connection.in_transaction():
        connection.begin()
    if connection.info.get("durable", True) != durable:
        _driver(connection).execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        connection.info["durable"] = durable
    # Taking the lock later could fail at once rather than wait.
    _driver(connection).execute("BEGIN IMMEDIATE")


def _set_up_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None
    # Only in a new file: in another, it would wait for the writer.
    if connection.execute("PRAGMA page_count").fetchall() == [(0,)]:
        connection.execute(_CAN_SHRINK)
    connection.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; "
        f"PRAGMA journal_size_limit = {_LONGEST_WAL}"
    )


def _set_up_postgresql(connection: Any, _record: object) -> None:
    connection.execute(_POSTGRESQL_SESSION)
    connection.commit()
