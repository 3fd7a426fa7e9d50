"""The catalog's database: connections, transactions and migration."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from comporta.catalog.tables import REVISION
from comporta.model.errors import ComportaError
from comporta.model.i18n import _


class Database:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._idle: list[sa.Connection] = []
        self._writing = threading.Lock()
        url = sa.URL.create("sqlite", database=str(file))
        self._engine = sa.create_engine(url, connect_args={"timeout": 60}, max_overflow=-1)
        sa.event.listen(self._engine, "connect", _set_up)
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        self._engine.dispose()

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        try:
            with self._connection() as connection:
                yield connection
        except sa.exc.DatabaseError as error:
            raise ComportaError(
                _("the catalog {path} failed: {error}.", path=self._file, error=error.orig),
                _("Check the disk's free space and the file's permissions; if it is damaged, restore a backup."),
            ) from error

    @contextmanager
    def _connection(self) -> Iterator[sa.Connection]:
        """Kept whole between uses: taking one from the pool costs as much as a small query."""
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._engine.connect()
        try:
            yield connection
            connection.rollback()
        except BaseException:
            connection.close()
            raise
        self._idle.append(connection)

    @contextmanager
    def write(self, durable: bool = True) -> Iterator[sa.Connection]:
        """What is not `durable` may be lost to a power cut, with all after it, until the next write that is."""
        # SQLite itself would have this process's threads sleep and try again.
        with self._writing, self.read() as connection:
            if connection.info.get("durable", True) != durable:
                connection.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                connection.info["durable"] = durable
            # Taking the lock later could fail at once rather than wait.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def _migrate(self) -> None:
        """Alembic is slow to import, so it is asked only when there is something to do."""
        with self.read() as connection:
            known = connection.dialect.has_table(connection, "alembic_version")
            revision = connection.scalar(sa.text("SELECT version_num FROM alembic_version")) if known else None
        if revision == REVISION:
            return
        if revision is not None and revision > REVISION:
            raise ComportaError(
                _("the catalog {path} was written by a newer Comporta.", path=self._file), _("Upgrade Comporta.")
            )
        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", "comporta.catalog:migrations")
        with self.write() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


def _set_up(connection: Any, _record: object) -> None:
    connection.isolation_level = None
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
