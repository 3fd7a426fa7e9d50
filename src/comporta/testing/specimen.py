"""What the source suite is told of a database."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeVar

import pytest

T = TypeVar("T")
TABLE = "comporta_suite"
"""The suite drops and makes this table."""
_USUAL_TYPES = {
    "integer": "INTEGER",
    "text": "VARCHAR(80)",
    "char": "CHAR(4)",
    "decimal": "DECIMAL(12, 2)",
    "date": "DATE",
    "timestamp": "TIMESTAMP",
}


@dataclass(frozen=True)
class Specimen:
    """A database in which the suite may write. A test that needs what is left out is skipped."""

    type: str
    """The credential's."""
    config: dict[str, Any]
    """The credential's."""
    execute: Callable[[str], object]
    """Runs a statement as a login that may write, and commits."""
    password: str | None = None
    """The credential's."""
    _: KW_ONLY
    types: Mapping[str, str] = field(default_factory=dict)
    """Its names for integer, text, char, decimal, date and timestamp where they are not standard, and for instant."""
    literals: Mapping[str, str] = field(default_factory=dict)
    """How `execute` is to write a date, timestamp or instant, such as "DATE '{}'". By default, in quotes."""
    text_literal: Callable[[str], str] = lambda text: "'" + text.replace("'", "''") + "'"
    """How `execute` is to write any text."""
    fraction_digits: int = 6
    """The digits of a second that its timestamp keeps."""
    values: Sequence[tuple[str, str, str, Any]] = ()
    """A column's type and a literal of it, then the Delta type and the value that must arrive."""
    slow_query: str | None = None
    """A query that takes a minute or more."""
    running: Callable[[], int] | None = None
    """How many slow queries the server is running."""
    cut: Callable[[], object] | None = None
    """Has the server end the connection that runs the slow query."""
    writes: Sequence[str] = ()
    """Besides the usual ones, queries that would change the table, which has an integer id."""
    wrong: Sequence[tuple[dict[str, Any], str]] = ()
    """Changes to `config`, or to the password, that must fail at once, each with words of the server's reason."""
    has_keys: bool = True
    """It has primary keys and indexes."""

    def create(self, **columns: str) -> None:
        """Makes the table, given each column's kind or its own declaration."""
        kinds = {**_USUAL_TYPES, **self.types}
        # Not every database has IF EXISTS.
        with suppress(Exception):
            self.execute(f"DROP TABLE {TABLE}")
        declared = ", ".join(f"{name} {kinds.get(kind, kind)}" for name, kind in columns.items())
        self.execute(f"CREATE TABLE {TABLE} ({declared})")

    def insert(self, *rows: Sequence[str | int | None]) -> None:
        """Inserts rows whose values are SQL literals."""
        for row in rows:
            values = ", ".join("NULL" if each is None else str(each) for each in row)
            self.execute(f"INSERT INTO {TABLE} VALUES ({values})")

    def literal(self, kind: str, text: str) -> str:
        return self.literals.get(kind, "'{}'").format(text)


def needed(what: T | None) -> T:
    if not what:
        pytest.skip("the specimen does not provide it")
    return what
