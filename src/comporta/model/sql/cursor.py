"""Edits the comparisons with the cursor, so that ties and rows without a cursor are read again."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from comporta.model.sql.operands import Row, Span
from comporta.model.sql.tokens import Dialect, tokens
from comporta.model.variables import Rendering, placeholders

_FILTERS = frozenset({"WHERE", "HAVING", "ON", "QUALIFY"})
_CLAUSES = _FILTERS | {"SELECT", "FROM", "JOIN", "BY", "WHEN", "THEN", "ELSE"}
_COMPARES = frozenset({">", ">=", "<", "<=", "BETWEEN"})


class _Comparison(NamedTuple):
    whole: Span
    operator: int
    operand: Span


def read_again(sql: str, dialect: Dialect, rendering: Rendering) -> str:
    """Send `x > {LastDataPoint}` as `(x >= … OR x IS NULL)`, where it picks rows."""
    if "{LastDataPoint" not in sql:
        return sql
    row = Row(sql, tokens(sql, dialect, rendering.values))
    clauses: dict[int, list[_Comparison]] = defaultdict(list)
    for comparison in dict.fromkeys(_comparisons(row)):
        if (clause := _filter_around(row, comparison.whole)) is not None:
            clauses[clause].append(comparison)
    edits = []
    has_zeros = dialect.sqlglot == "mysql" and isinstance(rendering.values.get("LastDataPoint"), date)
    for comparisons in clauses.values():
        # In `created > … OR changed > …`, a row has a cursor if either has a value.
        operands = dict.fromkeys(_one_line(row, each.operand) for each in comparisons)
        nulls = " AND ".join(_is_null(operand, has_zeros) for operand in operands)
        for (first, last), operator, _operand in comparisons:
            start, end = row.tokens[first].start, row.tokens[last].end
            edits += [(start, "("), (end, f" OR {nulls})")]
            edits += [(row.tokens[operator].end, "=")] if row.key(operator) in (">", "<") else []
    for place, text in sorted(edits, reverse=True):
        sql = sql[:place] + text + sql[place:]
    return sql


def _is_null(operand: str, has_zeros: bool) -> str:
    """MySQL's zero date arrives as null, and is not null to the server."""
    is_column = re.fullmatch(r"[\w$.`]+", operand)
    return f"({operand} IS NULL OR {operand} < '0001-01-01')" if has_zeros and is_column else f"{operand} IS NULL"


def _comparisons(row: Row) -> Iterator[_Comparison]:
    """Those that have the cursor, or something made of it, as their lower side."""
    for place in (each for each in placeholders(row.sql) if each.name == "LastDataPoint"):
        index = next((at for at, token in enumerate(row.tokens) if token.start <= place.start < token.end), None)
        span = None if index is None else (index, index)
        while span:
            before = row.walk(span[0] - 1, -1, _COMPARES | _CLAUSES | {"AND", "OR", ",", "=", "NOT"})
            after = row.walk(span[1] + 1, 1, _COMPARES | _CLAUSES | {"AND", "OR", ",", "="})
            if row.key(before) in _COMPARES or row.key(after) in _COMPARES:
                yield from _lower_side(row, before, after)
                break
            span = None if row.key(before) in _CLAUSES else row.brackets(span)


def _lower_side(row: Row, before: int, after: int) -> Iterator[_Comparison]:
    if row.key(before) in (">", ">=", "BETWEEN"):
        upper = after if row.key(before) == "BETWEEN" else before
        operand, value = row.operand_before(before), row.operand_after(upper)
        if operand and value and "{LastDataPoint" not in row.text(operand):
            yield _Comparison((operand[0], value[1]), before, operand)
    elif row.key(after) in ("<", "<="):
        value, operand = row.operand_before(after), row.operand_after(after)
        if operand and value and "{LastDataPoint" not in row.text(operand):
            yield _Comparison((value[0], operand[1]), after, operand)


def _filter_around(row: Row, span: Span) -> int | None:
    """The WHERE or the like in which it stands with only AND, OR and bare brackets around it."""
    while row.key(span[0] - 1) != "NOT":
        start = row.walk(span[0] - 1, -1, _CLAUSES)
        if row.key(start) in _FILTERS:
            # FILTER (WHERE …) picks what to count, not what to read.
            return None if row.key(start - 1) == "(" else start
        around = row.brackets(span) if row.key(start) == "(" else None
        if around is None or around[0] != start:
            return None
        span = around
    return None


def _one_line(row: Row, span: Span) -> str:
    """Without comments or line breaks, so that the database's errors still name the user's lines."""
    text = row.tokens[span[0]].text
    for index in range(span[0] + 1, span[1] + 1):
        text += " " * (row.tokens[index].start > row.tokens[index - 1].end) + row.tokens[index].text
    return text
