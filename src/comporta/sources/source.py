"""What a database's package provides, and the parts that it builds that from."""

import re
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, Literal, Protocol, TypeVar, runtime_checkable

from pydantic import Field, field_validator, model_validator

from comporta.api.jobs import SourceTable
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.model.errors import SourceError
from comporta.model.i18n import _, later
from comporta.model.shape import Name, Shape, invalid
from comporta.model.sql.tokens import Dialect
from comporta.sources.copies import Copy
from comporta.sources.visit import Visit

C = TypeVar("C", bound=Shape)


class Connection(Protocol):
    """An open connection to a database. It must refuse, or take back, whatever would write."""

    def server(self) -> str:
        """The product and its version, for `credential test`."""

    def query(self, sql: str, limit: int | None = None) -> Stream:
        """The rows of one query, with their types also when there are none. Its variables have been put in.

        In a preview, `limit` tells how many rows are wanted; giving more does no harm.
        """

    def tables(self) -> list[SourceTable]:
        """What the login may read, for `credential schema` and `discover`."""


@runtime_checkable
class Nesting(Protocol):
    """A connection to a database in which a query may give other types or values from inside another."""

    def nests(self, sql: str, outer: str) -> bool:
        """Whether `outer`, which selects all of `sql`, is read just as that is. Neither runs."""


@runtime_checkable
class Isolating(Protocol):
    def isolation(self) -> str | None:
        """For `credential test`: whether queries read a snapshot. None where they always do."""


@runtime_checkable
class Steady(Connection, Protocol):
    """The connection of a `steady` source."""

    def switch(self, visit: Visit) -> None:
        """From now on, queries have this visit's timeout, window, sizing, warnings and log. The snapshot stays."""


@dataclass(frozen=True)
class Driver:
    """The Python package through which a source connects, where that is an optional install."""

    module: str
    package: str
    """Its name on PyPI."""
    extra: str
    """The extra of Comporta that installs it."""
    library: str | None = None
    """A system library that it needs, as an agent that lacks it reports it."""
    load_library: Callable[[Any], object] = lambda module: module
    """Given the module, raises if that library is missing. Most drivers raise as they are imported."""

    def load(self, module: str | None = None) -> Any:
        """Imports its module, or another that comes with it. The error says what to install."""
        try:
            return import_module(module or self.module)
        except ImportError as error:
            missing = isinstance(error, ModuleNotFoundError)
            advice = _("Install it with: {command}", command=f"{sys.executable} -m pip install {self.package}")
            facts = {"package": self.package, "extra": self.extra, "reason": error}
            raise SourceError(
                _("the driver {package}, of the extra {extra}, cannot be loaded: {reason}.", **facts),
                advice if missing else _("Install the system library that it names."),
            ) from None


@dataclass(frozen=True, kw_only=True)
class Source(Generic[C]):
    """A kind of database. A package adds one with an entry point in the group `comporta.sources`."""

    name: str
    """What a credential writes in its `type`."""
    node: str
    """The `kind` of its extractor, which Comporta makes."""
    title: str
    """The product's name, for people."""
    config: type[C]
    """The keys of a credential's `config`."""
    connect: Callable[[C, Visit], AbstractContextManager[Connection]]
    """Takes the config and a `Visit`. The context is left when the rows end, fail or are abandoned."""
    dialect: Dialect = Dialect()  # noqa: RUF009
    """How its SQL quotes text and reads times. By default, as the standard does."""
    uses_password: bool = True
    """If not, a new credential's file has no place for one."""
    is_local: Callable[[C], bool] = lambda _config: False
    """Whether this config needs files of this machine, so that a cluster cannot read it."""
    count_up_to: str | None = "SELECT count(*) FROM (SELECT 1 AS n FROM {table} LIMIT {limit}) q"
    """Counts a table's first rows, where `tables` gives no estimate. With None, `discover` counts nothing."""
    lead: Callable[[C, Visit], AbstractContextManager[tuple[Connection, str]]] | None = None
    """Not public. As `connect`, and names a snapshot that others can share. Without it, only a key is split."""
    steady: bool = False
    """Not public. One connection can take several queries, and show them one snapshot.

    Connect, or lead, with a visit that is `steady`. The connection is then `Steady`: call its `switch` with each
    extractor's visit before that one's `query`, and read each stream to its end before the next.
    """
    driver: Driver | None = None
    """Not public. An agent that lacks it takes no job that reads this source."""
    harmless_keys: tuple[str, ...] = ()
    """Not public. The keys of `config` that cannot lead to another server or weaken TLS.

    A change to any other key drops the stored password.
    """
    quotes_names: Callable[[Mapping[str, Any]], bool] = lambda _config: True
    """Not public. Whether a name may be quoted under this config, as it is written in the credential."""
    rowversions: bool = False
    """Not public. Its type `timestamp` is a counter of changes, and no time."""
    versions: Literal["hidden", "named"] | None = None
    """Not public. Its connection is `Versioned`. Every table has a hidden version, or the query names a column."""
    costly: bool = False
    """Not public. Its queries are billed, so a server does not reconcile its flows unasked."""
    open_copy: Callable[[C, Visit, str, str], AbstractContextManager[Copy]] | None = None
    """Not public. Takes the config, a visit, a table's name and its owner, and connects to write that table."""


def spoken_dialect(source: Source[Any], config: Mapping[str, Any], server: str) -> Dialect:
    """The dialect with the quotes that this server takes. In the wrong ones, a column loads as a constant text."""
    # Whichever source reaches it, as ODBC may.
    if re.search("MySQL|MariaDB", server):
        return replace(source.dialect, name_quotes="``")
    return source.dialect if source.quotes_names(config) else replace(source.dialect, name_quotes="")


@dataclass(frozen=True)
class Service(Generic[C]):
    """A type of credential that is no database."""

    name: str
    config: type[C]
    check: Callable[[C, str | None, Runtime], str]
    """Given the password, tries the service, and names it."""
    uses_password: bool = True
    harmless_keys: tuple[str, ...] = ()


def in_workspace(*paths: str | None) -> bool:
    return any(path and not Path(path).is_absolute() for path in paths)


def not_one_query() -> SourceError:
    return SourceError(_("the SQL is not one query."), _("Write a single SELECT; a source is only ever read."))


def port_field(default: int) -> Any:
    return Field(default, ge=1, le=65535, description=later("The server's port."), json_schema_extra={"x-common": True})


class DriverConfig(Shape):
    @field_validator("*")
    @classmethod
    def _has_no_nul(cls, value: Any) -> Any:
        """A driver would end its settings there, and lose those that follow, such as the TLS checks."""
        if isinstance(value, str) and "\0" in value:
            raise invalid(_("must not hold a NUL character."))
        return value


class ServerConfig(DriverConfig):
    """The `config` keys that most database servers share. A source sets the default of `port`."""

    hostname: Name = Field(
        description=later("The server's name or address. A file may also call it host."),
        examples=["localhost"],
        json_schema_extra={"x-alias": "host"},
    )
    port: int
    database: Name = Field(description=later("The database."), examples=["erp"])
    username: Name = Field(description=later("The login. One that may only read is best."), examples=["etl"])

    @model_validator(mode="before")
    @classmethod
    def _host_is_hostname(cls, data: Any) -> Any:
        if isinstance(data, dict) and "hostname" not in data:
            return {"hostname" if key == "host" else key: value for key, value in data.items()}
        return data
