"""Puts a query inside another, which asks for a plain number where the server would send a doubtful value.

A TIMESTAMP comes as the session's clock reads, which is the same for two instants when summer time ends.
A BIT comes as its bytes or as digits, by the query's plan, and nothing tells which.
An integer that MariaDB computes comes in the bytes of the type that it expected, even if it needs more.
"""

from comporta.model.sql.operands import Row
from comporta.model.sql.tokens import tokens
from comporta.sources.mysql.columns import BIT, TIMESTAMP, UNSIGNED_FLAG
from comporta.sources.mysql.source import MYSQL
from comporta.sources.mysql.wire import Column

ALL_ROWS = 2**64 - 1
_AS_NUMBER = {
    TIMESTAMP: "IF({0} IS NULL, NULL, CAST(COALESCE(UNIX_TIMESTAMP({0}), 0) * 1000000 AS SIGNED)) AS {0}",
    BIT: "CAST({0} AS UNSIGNED) AS {0}",
}
_WIDENED = "CAST({0} + 10000000000 AS SIGNED) - 10000000000 AS {0}"
"""A cast alone would keep the narrow type."""
_TINY, _INT, _NARROW = 1, 3, (1, 2, 3, 9)
_COMPUTED_FLAG = 128
"""BINARY, which no stored integer has."""


def undersized(sql: str, columns: list[Column]) -> list[Column]:
    """The integers that MariaDB may size wrongly: a DIV by a fraction, and a YEAR that meets an unsigned TINYINT."""
    divides = any(token.key == "DIV" for token in tokens(sql, MYSQL, ()))
    narrow = (each for each in columns if each.computed and each.code in _NARROW)
    return [each for each in narrow if divides or _may_be_year(each)]


def computed_within(columns: list[Column]) -> list[Column]:
    """The integers of those types that a view or an inner query computes, in a way that cannot be seen."""
    hidden = (each for each in columns if not each.computed and each.flags & _COMPUTED_FLAG)
    return [each for each in hidden if each.code == _INT or _may_be_year(each)]


def _may_be_year(column: Column) -> bool:
    return column.code == _TINY and bool(column.flags & UNSIGNED_FLAG) and column.length > 3


def wrapped(sql: str, columns: list[Column], widened: list[Column], merged: bool) -> str:
    """The query inside an outer one. Unless they may be `merged`, the server keeps the inner rows in a table."""
    forms = [_WIDENED if each in widened else _AS_NUMBER.get(each.code, "{0}") for each in columns]
    items = (form.format("`" + each.name.replace("`", "``") + "`") for form, each in zip(forms, columns, strict=True))
    row = Row(sql, tokens(sql, MYSQL, ()))
    outermost = set(map(row.key, row.outermost()))
    # A limit keeps them apart. Without one, an inner query's order is dropped.
    apart = "ORDER" in outermost or not merged
    limit = f"LIMIT {ALL_ROWS}" if apart and not outermost & {"LIMIT", "FETCH"} else ""
    return f"SELECT {', '.join(items)} FROM ({sql}\n{limit}) AS q"
