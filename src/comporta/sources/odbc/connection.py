"""A pyodbc connection, on what the ODBC standard promises."""

import re
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa

from comporta.api.jobs import SourceTable
from comporta.columnar.types import WALL_TIME
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.sources.dbapi.connection import DbapiConnection, Trouble
from comporta.sources.dbapi.fields import Field, decimal_field, text_field
from comporta.sources.dbapi.threaded import CONNECT_SECONDS
from comporta.sources.odbc.catalogue import Hints, list_tables
from comporta.sources.odbc.restrictions import check_connection_string
from comporta.sources.source import C, Driver
from comporta.sources.visit import Visit

_TYPES = {
    str: pa.string(),
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    date: pa.date32(),
    datetime: WALL_TIME,
    bytes: pa.binary(),
    bytearray: pa.binary(),
}
_READ_ONLY = 1
_PASSING = ("08", "40", "53300", "55P03", "57P0", "HYT")
"""The starts of SQLSTATEs."""
# Drivers give 08001 for whatever keeps them out.
_LASTING = re.compile(
    r"password|authenticat|login failed|access denied|pg_hba|does not exist|unknown database|cannot open database"
    r"|translate host|unknown.* host|no such host|not known|certificate|senha|não existe",
    re.IGNORECASE,
)
_NO_DRIVER = re.compile(r"\bIM00[23]\b|\bIM014\b|Can't open lib")


class OdbcConnection(DbapiConnection[C]):
    driver: Driver

    def __init__(self, config: C, visit: Visit) -> None:
        super().__init__(config, visit)
        self.pyodbc = self.driver.load()
        # A pooled connection would outlive its place under the credential's cap.
        self.pyodbc.pooling = False
        # It raises the last two for a value that Python has no place for.
        self.errors = (self.pyodbc.Error, ValueError, ArithmeticError)
        self.product = ""

    @abstractmethod
    def connection_string(self) -> str: ...

    def session(self) -> list[str]:
        """Statements that pin the session."""
        return []

    def hints(self) -> Hints:
        return Hints()

    def connect(self) -> Any:
        text = self.connection_string()
        check_connection_string(text, self.pyodbc.drivers(), self.visit)
        return self.pyodbc.connect(text, autocommit=True, timeout=CONNECT_SECONDS)

    def begin(self) -> None:
        connection = self.connection
        self.product = connection.getinfo(self.pyodbc.SQL_DBMS_NAME)
        # Newer releases would have the driver round a decimal to the scale that it described.
        if hasattr(connection, "decimal_mode"):
            connection.decimal_mode = "text"
        for statement in self.session():
            self.rows(statement)
        # A driver of plain files has neither.
        with suppress(self.pyodbc.Error):
            connection.set_attr(self.pyodbc.SQL_ATTR_ACCESS_MODE, _READ_ONLY)
        with suppress(self.pyodbc.Error):
            connection.autocommit = False

    def server(self) -> str:
        return f"{self.product} {self.connection.getinfo(self.pyodbc.SQL_DBMS_VER)}"

    def tables(self) -> list[SourceTable]:
        hints = self.hints()
        self.cursor = self.connection.cursor()
        return list_tables(self._asked, hints)

    def _asked(self, function: str, needed: bool, arguments: Mapping[str, Any]) -> list[Any]:
        try:
            return list(getattr(self.cursor, function)(**arguments).fetchall())
        except self.pyodbc.Error as error:
            if needed or self.trouble(error).transient:
                raise
            return []

    def field(self, description: Any) -> Field:
        name, kind, _shown, _size, precision, scale, _nullable = description
        if kind is Decimal:
            # Drivers make up a scale for what has none, such as a sum.
            return decimal_field(name, None, None)
        if kind is int and precision > 19:
            return decimal_field(name, 20, 0)
        if kind is datetime and scale > 6:
            raise DataError(
                _("the column {column} has {count} digits of a second; a table holds 6.", column=name, count=scale),
                _("Cast it in the query: to a timestamp of 6 digits, or to text."),
            )
        return Field(name, _TYPES[kind]) if kind in _TYPES else text_field(name)

    def trouble(self, error: Exception) -> Trouble:
        state, words = error.args[:2] if isinstance(error, self.pyodbc.Error) and error.args[1:] else ("", error)
        reason = " ".join(re.sub(r"(\(-?\d+\) )?\(SQL\w+\)", "", str(words)).split())
        if _NO_DRIVER.search(reason):
            return Trouble(reason, advice=self.driver_advice())
        if not state or "not yet supported" in f"{state} {reason}":
            return Trouble(f"{state} {reason}".strip(), advice=_("Cast the column to text in the query."))
        return Trouble(reason, transient=state.startswith(_PASSING) and not _LASTING.search(reason))

    def driver_advice(self) -> str:
        names = ", ".join(self.pyodbc.drivers()) or _("none")
        return _("Install the ODBC driver, or correct its name or the DSN. This machine has: {names}.", names=names)

    def interrupt(self) -> None:
        self.cursor.cancel()
