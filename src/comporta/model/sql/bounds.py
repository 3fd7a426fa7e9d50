"""Edits to the comparisons that bound a load, so that they leave no row out."""

import re
from collections.abc import Callable, Iterator
from datetime import timedelta

from comporta.model.sql.operands import Row, Span
from comporta.model.sql.tokens import Dialect, tokens
from comporta.model.variables import (
    SYSTEM,
    EmptyCursor,
    EndOfDay,
    Placeholder,
    Rendering,
    placeholders,
    plain,
    print_value,
)

Edit = tuple[int, int, str]
_SORTS_AS_DAYS = re.compile(r"yyyy[-/.]?MM[-/.]?dd")
_A_DAY = re.compile(r"(?=.*d)(?=.*M)(?=.*y)[dMy/. -]+")


def open_empty_cursor(sql: str, dialect: Dialect, rendering: Rendering) -> str:
    """Send `x > {LastDataPoint}` as true while the cursor is empty: no stand-in value is below every row."""

    def edits(row: Row, index: int, place: Placeholder) -> list[Edit]:
        span = row.with_casts((index, index))
        if found := _open_between(row, span):
            rendering.used.add(place.name)
            return found
        if (comparison := _cursor_comparison(row, span)) is None:
            return []
        rendering.used.add(place.name)
        # The line breaks stay, so that the database's errors still name the user's lines.
        text = "(1=1" + "\n" * row.text(comparison).count("\n") + ")"
        return [(row.tokens[comparison[0]].start, row.tokens[comparison[1]].end, text)]

    for name in (name for name, value in rendering.values.items() if isinstance(value, EmptyCursor)):
        sql = _edit_each(sql, dialect, rendering, name, edits)
    return sql


def _open_between(row: Row, span: Span) -> list[Edit]:
    """`x BETWEEN {LastDataPoint} AND y` keeps only its upper bound."""
    first, last = span
    if row.key(first - 1) != "BETWEEN" or row.key(last + 1) != "AND":
        return []
    operand, upper = row.operand_before(first - 1), row.operand_after(last + 1)
    if not (operand and upper):
        return []
    end, x = row.tokens[upper[1]].end, row.text(operand)
    return [(row.tokens[operand[0]].start, row.tokens[last + 1].end, f"({x} IS NULL OR {x} <="), (end, end, ")")]


def _cursor_comparison(row: Row, span: Span) -> Span | None:
    first, last = span
    # The query may step the cursor back by itself: `x > ({LastDataPoint} - 100)`.
    while row.key(last + 1) == "-" and (amount := row.operand_after(last + 1)):
        first, last = row.with_casts((first, amount[1]))
    if row.key(first - 1) in (">", ">=") and row.closes_operand(last) and (left := row.operand_before(first - 1)):
        return left[0], last
    if row.key(last + 1) in ("<", "<=") and row.opens_operand(first) and (right := row.operand_after(last + 1)):
        return first, right[1]
    return None


def cover_last_day(sql: str, dialect: Dialect, rendering: Rendering) -> str:
    """Turn an inclusive bound on `{EndDate}` into an exclusive one on the next day."""
    end = rendering.values.get("EndDate")
    if not isinstance(end, EndOfDay):
        return sql

    def edits(row: Row, index: int, place: Placeholder) -> list[Edit]:
        span = row.with_casts((index, index))
        if not (_A_DAY.fullmatch(place.format) if place.format else row.tokens[index].kind != "variable"):
            return []
        # Text that does not sort as its days do is moved only where it becomes a date.
        movable = place.format is None or _SORTS_AS_DAYS.fullmatch(place.format) or span != (index, index)
        if movable and (found := _exclusive_bound(row, span)):
            rendering.used.add("EndDate")
            return [*found, (place.start, place.end, print_value("EndDate", end.day + timedelta(1), place.format))]
        if bound := _enclosing_bound(row, span) or _bound_by_alias(row, span):
            rendering.unsafe_bounds.append(row.text(bound))
        return []

    return _edit_each(sql, dialect, rendering, "EndDate", edits)


def note_copied_end(sql: str, rendering: Rendering) -> None:
    """In finished SQL, an inclusive bound on the last day that came through another variable, and so was not moved."""
    end = rendering.values.get("EndDate")
    if isinstance(end, EndOfDay) and any(
        str(end.day) in plain(rendering.values[name]) for name in rendering.used - SYSTEM
    ):
        rendering.unsafe_bounds += re.findall(rf"(?:<=|\bAND)\s*(?:DATE\s*)?'{end.day}'", sql, re.IGNORECASE)


def _exclusive_bound(row: Row, span: Span) -> list[Edit]:
    first, last = span

    def swap(index: int, text: str) -> Edit:
        return row.tokens[index].start, row.tokens[index].end, text

    if row.key(last + 1) == ">=" and row.opens_operand(first):
        return [swap(last + 1, ">")]
    if not row.closes_operand(last):
        return []
    if row.key(first - 1) == "<=":
        return [swap(first - 1, "<")]
    between = row.between_of(first - 1)
    if between is None or row.key(between + 1) in ("SYMMETRIC", "ASYMMETRIC"):
        return []
    negated = row.key(between - 1) == "NOT"
    operand = row.operand_before(between - negated)
    if operand is None:
        return []
    start, end = row.tokens[operand[0]].start, row.tokens[last].end
    return [
        (start, start, "NOT (" if negated else "("),
        *([swap(between - 1, "")] if negated else []),
        swap(between, ">="),
        swap(first - 1, f"AND {row.text(operand)} <"),
        (end, end, ")"),
    ]


def _enclosing_bound(row: Row, span: Span) -> Span | None:
    """The inclusive upper bound that holds `span`, unless the query itself moves the date."""
    while row.key(span[1] + 1) not in ("+", "||"):
        first, last = span
        if row.key(first - 1) == "<=" or row.between_of(first - 1) is not None:
            return span if row.key(last + 1) != "-" else None
        if row.key(last + 1) == ">=":
            return span
        if (around := row.brackets(span)) is None:
            return None
        span = row.with_casts(around)
    return None


def _bound_by_alias(row: Row, span: Span) -> Span | None:
    """`SELECT '{EndDate}' AS last_day`, where `last_day` is an inclusive bound further on."""
    alias = span[1] + 1 + (row.key(span[1] + 1) == "AS")
    if row.key(span[0] - 1) not in ("SELECT", ",") or alias >= len(row.tokens) or row.key(alias) in (",", ")", "FROM"):
        return None
    name = row.tokens[alias].text.casefold()
    uses = (index for index, token in enumerate(row.tokens) if index != alias and token.text.casefold() == name)
    bounds = (_enclosing_bound(row, row.with_casts((use - 2 * (row.key(use - 1) == "."), use))) for use in uses)
    return (span[0], alias) if any(bounds) else None


def _edit_each(
    sql: str, dialect: Dialect, rendering: Rendering, name: str, edits: Callable[[Row, int, Placeholder], list[Edit]]
) -> str:
    """One place at a time, read again after each, since one comparison may hold another."""
    while True:
        row = Row(sql, tokens(sql, dialect, rendering.values))
        found = next(filter(None, (edits(row, index, place) for index, place in _alone(row, name))), None)
        if found is None:
            return sql
        for start, end, text in sorted(found, reverse=True):
            sql = sql[:start] + text + sql[end:]


def _alone(row: Row, name: str) -> Iterator[tuple[int, Placeholder]]:
    """The tokens that are this variable and nothing else, bare or in quotes."""
    places = {place.start: place for place in placeholders(row.sql) if place.name == name}
    for index, token in enumerate(row.tokens):
        quotes = re.fullmatch(r"""([eEnN]?'|"|\$\w*\$|)\{[^{}]*\}('|\1)""", token.text)
        if quotes and token.kind != "name" and (place := places.get(token.start + quotes.end(1))):
            yield index, place
