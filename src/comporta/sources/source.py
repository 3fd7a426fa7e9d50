"""What a database module provides."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from comporta.api.jobs import SourceTable
from comporta.columnar.stream import Stream
from comporta.columnar.workbench import Workbench
from comporta.model.errors import SourceError
from comporta.model.i18n import _
from comporta.model.shape import Shape
from comporta.model.sql_tokens import Dialect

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


class Connection(Protocol):
    """Read-only, in the tenant's time zone. Leaving it stops whatever it still runs."""

    def server(self) -> str:
        """The product and its version."""

    def query(self, sql: str, limit: int | None = None) -> Stream: ...

    def tables(self) -> list[SourceTable]: ...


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


@dataclass(frozen=True)
class Service(Generic[C]):
    """A type of credential that is no database."""

    name: str
    config: type[C]
    check: Callable[[C, str | None, Workbench], str]
    """Given the password, tries the service, and names it."""
    uses_password: bool = True


def not_one_query() -> SourceError:
    return SourceError(_("the SQL is not one query."), _("Write a single SELECT; a source is only ever read."))


def timed_out(visit: Visit) -> SourceError:
    return SourceError(
        _("the query ran past its Timeout of {seconds:g} s.", seconds=visit.timeout),
        _("Raise Timeout, or ask for fewer rows."),
    )
