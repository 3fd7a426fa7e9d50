"""Which source columns an output column comes from. Names are compared in any letter case."""

import logging
import re
from collections.abc import Iterator
from typing import NamedTuple

from comporta.lint.texts import Text
from comporta.model.sql.operands import Row, Span
from comporta.model.variables import PLACEHOLDER

Alias = tuple[str, frozenset[str]]
"""A name, and the columns that it is made of."""

_NOT_COLUMNS = frozenset(
    {"CASE", "WHEN", "THEN", "ELSE", "END", "AND", "OR", "NOT", "IS", "NULL", "AS", "AT", "FROM", "INTERVAL"}
    | {"WITH", "WITHOUT", "TIME", "ZONE"}
)


class Column(NamedTuple):
    table: str
    """The name before its dot, if it has one."""
    name: str

    def __str__(self) -> str:
        return f"{self.table}.{self.name}" if self.table else self.name


def columns_in(row: Row, span: Span) -> frozenset[Column]:
    return frozenset(
        Column(row.tokens[index - 2].bare if row.key(index - 1) == "." else "", token.bare)
        for index in range(span[0], span[1] + 1)
        if (token := row.tokens[index]).kind in ("word", "name")
        and token.key not in _NOT_COLUMNS
        and row.key(index + 1) not in ("(", ".")
        and row.key(index - 1) not in ("::", "AS")
    )


def is_namesake(row: Row, select: int, column: Column, names: frozenset[str]) -> bool:
    """Whether the SELECT at that index makes `names` from another table's column of this name, and not from this."""
    items = [item for item in _items(row, select) if row.tokens[item[1]].bare in names]
    tables = {each.table for item in items for each in columns_in(row, item) if each.name == column.name}
    if not (column.table and tables) or tables & {column.table, ""}:
        return False
    # A join may make the two one, as in `a.day = b.day`.
    text = " ".join(token.bare for token in row.tokens)
    name = re.escape(column.name)
    return not re.search(rf"\. {name} = \S+ \. {name}\b|\busing \([^)]* {name} |\bnatural\b", text)


def origins(column: str, texts: list[Text]) -> frozenset[str]:
    """The column's own name, and every name from which any query of the flow makes it."""
    aliases = [alias for text in texts if text.dialect for alias in _parsed(text) or _by_tokens(text.row)]
    names = frozenset({column.casefold()})
    while more := {part for name, parts in aliases if name in names for part in parts} - names:
        names |= more
    return names


def _parsed(text: Text) -> list[Alias] | None:
    """None where sqlglot does not know the dialect, or cannot read the query."""
    if not (text.dialect and text.dialect.sqlglot):
        return None
    import sqlglot
    from sqlglot import expressions as sql

    def parts(expression: sqlglot.Expr) -> frozenset[str]:
        return frozenset(column.name.casefold() for column in expression.find_all(sql.Column))

    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    try:
        tree = sqlglot.parse_one(PLACEHOLDER.sub("0", text.content), dialect=text.dialect.sqlglot)
        aliases = [(alias.alias.casefold(), parts(alias)) for alias in tree.find_all(sql.Alias)]
        # The branches of a union, and a list such as `AS t(a, b)`, name columns by their place.
        for union in tree.find_all(sql.SetOperation):
            for first, other in zip(union.selects, union.expression.selects, strict=False):
                aliases.append((first.alias_or_name.casefold(), parts(other)))
        for query in tree.find_all(sql.CTE, sql.Subquery):
            for name, item in zip(query.alias_column_names, getattr(query.this, "selects", ()), strict=False):
                aliases.append((name.casefold(), parts(item)))
    except (sqlglot.errors.SqlglotError, RecursionError, AttributeError):
        return None
    return aliases


def _by_tokens(row: Row) -> Iterator[Alias]:
    """Each item of a SELECT goes by its last word; after a UNION, also by that of the first branch."""
    first_branch: list[str] = []
    for start in (index for index in range(len(row.tokens)) if row.key(index) == "SELECT"):
        items = list(_items(row, start))
        names = [row.tokens[last].bare for _first, last in items]
        if "UNION" not in (row.key(start - 1), row.key(start - 2)):
            first_branch = names
        for place, item in enumerate(items):
            parts = frozenset(column.name for column in columns_in(row, item))
            yield from ((name, parts) for name in (names[place], *first_branch[place : place + 1]))


def _items(row: Row, select: int) -> Iterator[Span]:
    position = select
    while row.key(position) == ("SELECT" if position == select else ","):
        end = row.walk(position + 1, 1, frozenset({",", "FROM", "UNION", ";"}))
        yield position + 1, end - 1
        position = end
