"""Who is alive. Each holder keeps a lock that the system, or PostgreSQL, frees however its process ends."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock, Timeout

from comporta.catalog.database import CatalogError, Database


class FilePresence:
    """Tells who is alive by a locked file for each holder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @contextmanager
    def shown(self, name: str) -> Iterator[None]:
        with FileLock(self._lock(name)):
            yield

    def is_shown(self, name: str) -> bool:
        if not self._lock(name).exists():
            return False
        if (held := _is_held(self._lock(name))) is not None:
            return held
        try:
            # One at a time, or two that ask would take each other for the holder.
            with FileLock(self.folder.with_suffix(".lock")), FileLock(self._lock(name), blocking=False):
                return False
        except Timeout:
            return True

    def is_shown_to_all(self, name: str) -> bool:
        """Whether other machines can still see that this holder of our own is alive."""
        return True

    def forget(self, name: str) -> None:
        with suppress(OSError):
            self._lock(name).unlink()

    def close(self) -> None:
        pass

    def _lock(self, name: str) -> Path:
        return self.folder / f"{name}.lock"


def _is_held(lock: Path) -> bool | None:
    """Whether a process holds the lock file, or None on a system with no shared locks to ask with."""
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError), lock.open("rb", buffering=0) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
            return False
    return None


class PostgresPresence(FilePresence):
    """Advisory locks, all on one connection, since not every shared folder carries a file's lock to other machines.

    The files' locks count too: a holder whose connection is cut, as by a failover, may be in the middle of a commit.
    """

    def __init__(self, folder: Path, database: Database) -> None:
        super().__init__(folder)
        self._database = database
        self._connection: sa.Connection | None = None
        self._turn = threading.Lock()

    @contextmanager
    def shown(self, name: str) -> Iterator[None]:
        try:
            self._ask("pg_advisory_lock", name)
        except CatalogError:
            self._ask("pg_advisory_lock", name)
        try:
            with super().shown(name):
                yield
        finally:
            with suppress(CatalogError):
                self._ask("pg_advisory_unlock", name)

    def is_shown(self, name: str) -> bool:
        return self.is_shown_to_all(name) or super().is_shown(name)

    def is_shown_to_all(self, name: str) -> bool:
        return not self._database.value(sa.select(sa.func.pg_try_advisory_xact_lock_shared(_key(name))))

    def close(self) -> None:
        if self._connection:
            # Back in the pool, it would keep its locks.
            self._connection.invalidate()
            self._connection.close()
        self._connection = None

    def _ask(self, function: str, name: str) -> None:
        with self._turn, self._database.explaining_errors():
            try:
                if self._connection is None:
                    self._connection = self._database.connect().execution_options(isolation_level="AUTOCOMMIT")
                self._connection.execute(sa.select(getattr(sa.func, function)(_key(name))))
            except BaseException:
                self.close()
                raise


def _key(name: str) -> sa.ColumnElement[int]:
    return sa.func.hashtextextended(name, sa.cast(0, sa.BigInteger))
