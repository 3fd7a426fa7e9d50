"""What a database module provides."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar, runtime_checkable

from comporta.api.jobs import SourceTable
from comporta.columnar.stream import Stream
from comporta.columnar.workbench import Workbench
from comporta.model.contexts import Window
from comporta.model.errors import SourceError, TransientError
from comporta.model.i18n import _
from comporta.model.shape import Shape
from comporta.model.sql_tokens import Dialect

if TYPE_CHECKING:
    from comporta.columnar.outputs import NulledDates

C = TypeVar("C", bound=Shape)


@dataclass(frozen=True)
class Visit:
    """The terms of one connection."""

    credential: str
    password: str | None
    timeout: float | None
    """Seconds that a query may take."""
    home: Path
    """Where relative paths start."""
    bench: Workbench
    warn: Callable[[str, str], None] = lambda _code, _message: None
    log: Callable[[str], None] = lambda _line: None
    retries: int = 0
    window: Window | None = None
    """The days by which the query cuts its rows, if it does."""
    snapshot: str | None = None
    """What the source's `lead` gave. The connection is to see the rows that the leader sees."""
    nulled: NulledDates | None = None
    """Counts the dates that do not exist, where several connections' are told as one."""
    sizing: Callable[[Stream, list[int], Workbench], Stream] | None = None
    """Stands in for `sized_decimals`, where several connections' decimals need one size."""


class Connection(Protocol):
    """Read-only, in the tenant's time zone. Leaving it stops whatever it still runs."""

    def server(self) -> str:
        """The product and its version."""

    def query(self, sql: str, limit: int | None = None) -> Stream: ...

    def tables(self) -> list[SourceTable]: ...


@runtime_checkable
class Nesting(Protocol):
    """A connection to a database in which a query may give other types or values from inside another."""

    def nests(self, sql: str, outer: str) -> bool:
        """Whether `outer`, which selects all of `sql`, is read just as that is. Neither runs."""


@dataclass(frozen=True)
class Source(Generic[C]):
    name: str
    """A credential's `type`."""
    node: str
    """The kind of its extractor."""
    title: str
    dialect: Dialect
    config: type[C]
    connect: Callable[[C, Visit], AbstractContextManager[Connection]]
    """Imports its driver when called, not before."""
    uses_password: bool = True
    count_up_to: str | None = "SELECT count(*) FROM (SELECT 1 AS n FROM {table} LIMIT {limit}) q"
    """A query that counts a table's first rows, for where the catalogue has no estimate."""
    lead: Callable[[C, Visit], AbstractContextManager[tuple[Connection, str]]] | None = None
    """As `connect`, and names a snapshot that others can share while it is open. Without it, only a key is split."""
    is_local: Callable[[C], bool] = lambda _config: False
    """Whether it needs files of this machine, so that a cluster cannot read it."""


@dataclass(frozen=True)
class Service(Generic[C]):
    """A type of credential that is no database."""

    name: str
    config: type[C]
    check: Callable[[C, str | None, Workbench], str]
    """Given the password, tries the service, and names it."""
    uses_password: bool = True


def in_workspace(*paths: str | None) -> bool:
    return any(path and not Path(path).is_absolute() for path in paths)


def driver(module: str, package: str, extra: str) -> Any:
    """Imports it."""
    try:
        return import_module(module)
    except ImportError as error:
        missing = isinstance(error, ModuleNotFoundError)
        command = f"{sys.executable} -m pip install {package}"
        advice = _("Install it with: {command}", command=command)
        raise SourceError(
            _(
                "the driver {package}, of the extra {extra}, cannot be loaded: {reason}.",
                package=package,
                extra=extra,
                reason=error,
            ),
            advice if missing else _("Install the system library that it names."),
        ) from None


def cannot_connect(visit: Visit, reason: str, transient: bool) -> SourceError:
    cause = _("cannot connect with the credential {key}: {reason}", key=visit.credential, reason=reason)
    advice = _("Check that the server is up, and the credential's host, port, database, login and password.")
    return TransientError(cause, advice, visit.retries) if transient else SourceError(cause, advice)


def broke_off(visit: Visit, reason: str, transient: bool = True) -> SourceError:
    cause = _("the source {key} broke off: {reason}", key=visit.credential, reason=reason)
    advice = _("Check the server and the network, then run again.")
    return TransientError(cause, advice, visit.retries) if transient else SourceError(cause, advice)


def not_one_query() -> SourceError:
    return SourceError(_("the SQL is not one query."), _("Write a single SELECT; a source is only ever read."))


def timed_out(visit: Visit) -> SourceError:
    return SourceError(
        _("the query ran past its Timeout of {seconds:g} s.", seconds=visit.timeout),
        _("Raise Timeout, or ask for fewer rows."),
    )
