"""Cuts a query into ranges of one column, and tells from its text whether that is safe.

Whatever the bounds are, each row is in exactly one range. Each range runs the query anew.
"""

import math
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

from comporta.model.errors import DataError, RefusedError
from comporta.model.i18n import _
from comporta.model.sql.operands import Row, Span
from comporta.model.sql.terms import CHANCE
from comporta.model.sql.tokens import Dialect, Token, tokens, without_terminator

Number = int | float | Decimal
_OPENS_QUERY = ("SELECT", "VALUES", "TABLE", "FROM")
_UNITES = ("UNION", "INTERSECT", "EXCEPT", "MINUS")
_EXPRESSIONS = ("SELECT", "WHERE", "ON", "HAVING", "GROUP", "ORDER", "QUALIFY")
_CLAUSES = (*_EXPRESSIONS, *_UNITES, "WITH", "FROM", "JOIN", "APPLY")
_OPENINGS = ("SELECT", "WITH", "FROM")
_ASSIGNMENT = re.compile(r"@[\w.$`]+\s*:=")
_CHANCE = frozenset(map(str.upper, CHANCE))
_CLOCK_CALLS = ("NOW", "CLOCK_TIMESTAMP", "STATEMENT_TIMESTAMP", "TRANSACTION_TIMESTAMP")
_CLOCK_WORDS = ("CURRENT_TIMESTAMP", "LOCALTIMESTAMP", "CURRENT_TIME", "LOCALTIME")


@dataclass(frozen=True)
class Nested:
    """A query in the parts by which it stands inside another."""

    head: str
    """Its WITH, which some databases take only at the very start."""
    body: str
    order: list[Token]
    """What follows its ORDER BY, which `body` lacks."""
    tail: str
    """SQL Server's hints, which it takes only at the very end."""

    def select(self, items: str, condition: str = "", order: str = "") -> str:
        clauses = [condition and f"WHERE {condition}", order and f"ORDER BY {order}", self.tail]
        return " ".join([f"{self.head}SELECT {items} FROM ({self.body}\n) q", *filter(None, clauses)])

    def keeps_order(self, column: str) -> bool:
        """Whether ranges of the column, one after another, are in the query's order."""
        names = [token.bare for token in self.order if token.key != "ASC"]
        return names in ([], [column.casefold()])


def nested(sql: str, dialect: Dialect) -> Nested:
    sql = without_terminator(sql, dialect)
    row = Row(sql, tokens(sql, dialect, ()))
    outer = row.outermost()
    opening = (at for at in outer if row.key(at) in _OPENS_QUERY or (row.key(at - 1), row.key(at)) == (")", "("))
    first = next(opening, 0) if row.key(0) == "WITH" else 0
    hints = next((at for at in outer if (row.key(at), row.key(at + 1)) == ("OPTION", "(")), len(row.tokens))
    order = next((at for at in outer if row.key(at) == "ORDER" and row.key(at + 1) in ("BY", "SIBLINGS")), hints)
    places = [0, *(token.start for token in row.tokens[1:]), len(sql)]
    start = places[first]
    return Nested(sql[:start], sql[start : places[order]], row.tokens[order + 2 : hints], sql[places[hints] :])


def spelled(column: str, dialect: Dialect) -> str:
    """The name of a column of the inner query. After a dot, no database takes a quoted name for a text."""
    if dialect.name_quotes and not (dialect.python_strings and re.search(r"[`\\\n]", column)):
        opening, closing = tuple(dialect.name_quotes)
        return f"q.{opening}{column.replace(closing, closing * 2)}{closing}"
    if not re.fullmatch(r"[^\W\d][\w$]*", column):
        cause = _("SplitBy names the column {name}, which cannot be quoted for this database.", name=column)
        raise DataError(cause, _("Give it another name with AS."))
    return f"q.{column}"


def number_bounds(low: Number, high: Number, count: int) -> list[str]:
    """Literals that cut the span into `count` even ranges, or into fewer if it has fewer values."""
    cuts = [Fraction(low) + (Fraction(high) - Fraction(low)) * step / count for step in range(1, count)]
    if low == high:
        return []
    if isinstance(low, float) or isinstance(high, float):
        return list(dict.fromkeys(f"{float(cut):.14e}" for cut in cuts))
    # No finer than the column, so that the database need not widen it.
    scale = max(0, *(-int(Decimal(edge).as_tuple().exponent) for edge in (low, high)))
    digits = next((digits for digits in range(scale) if (Fraction(high) - Fraction(low)) * 10**digits >= count), scale)
    return list(dict.fromkeys(f"{Decimal(f'{math.ceil(cut * 10**digits)}e-{digits}'):f}" for cut in cuts))


def day_bounds(low: date, high: date, count: int, zone: tzinfo, dialect: Dialect) -> list[str]:
    days = {date.fromordinal(int(cut)) for cut in number_bounds(low.toordinal(), high.toordinal(), count)}
    return [dialect.day_literal.format(day) for day in sorted({_steady(day, zone) for day in days})]


def _steady(day: date, zone: tzinfo) -> date:
    """The day, or the next if its midnight is near a change of the clocks, and so may not exist or come twice."""
    midnight, step = datetime.combine(day, time()), timedelta(hours=3)
    return day if zone.utcoffset(midnight - step) == zone.utcoffset(midnight + step) else day + timedelta(days=1)


def conditions(column: str, bounds: list[str], floats: bool) -> list[str]:
    """A condition for each range. The lowest has the nulls too, since MySQL's zero date is both low and null."""
    between = [f"{column} >= {low} AND {column} < {high}" for low, high in pairwise(bounds)]
    # In some databases a NaN is neither below nor above a number.
    last = f"NOT ({column} < {bounds[-1]})" if floats else f"{column} >= {bounds[-1]}"
    return [f"{column} < {bounds[0]} OR {column} IS NULL", *between, last]


@dataclass(frozen=True)
class _Place:
    clause: str = ""
    scalar: bool = False
    """Inside a subquery that gives one value."""
    inner: bool = False
    """Inside any subquery."""
    bracketed: bool = False
    """The nearest brackets around it hold a query."""


def _places(row: Row) -> Iterator[tuple[int, _Place]]:
    stack = [_Place()]
    for index, token in enumerate(row.tokens):
        key, place = token.key, stack[-1]
        if key == "(":
            stack.append(_entered(row, index, place))
        elif key == ")" and len(stack) > 1:
            stack.pop()
        elif key in _CLAUSES and (row.key(index - 1), key) not in (("DISTINCT", "FROM"), ("DISTINCT", "ON")):
            stack[-1] = replace(place, clause=key)
        elif key == "," and place.clause == "ON":
            stack[-1] = replace(place, clause="FROM")
        yield index, stack[-1]


def _entered(row: Row, bracket: int, around: _Place) -> _Place:
    if row.key(bracket + 1) not in _OPENINGS:
        # Where ON ends at a comma, a function's arguments must not end it.
        clause = "WHERE" if around.clause == "ON" else around.clause
        return replace(around, clause=clause, bracketed=row.key(bracket + 1) == "(")
    before = bracket - 1
    while row.key(before) == "(":
        before -= 1
    scalar = around.clause in _EXPRESSIONS and row.key(before) not in ("IN", "ANY", "ALL", "SOME", "ARRAY")
    return _Place("", around.scalar or scalar, inner=True, bracketed=True)


def _limits(row: Row, index: int) -> bool:
    key, before, after = row.key(index), row.key(index - 1), row.key(index + 1)
    kind = row.tokens[index + 1].kind if index + 1 < len(row.tokens) else None
    counted = kind in ("number", "variable") or after == "("
    counted |= key == "LIMIT" and (kind == "string" or after in ("CAST", "+"))
    if key in ("TOP", "FIRST", "SKIP"):
        # FIRST(x) is an aggregate in some databases.
        is_call = after == "(" and row.key(row.walk(index + 2, 1) + 1) in (",", "AS", "FROM", "OVER")
        return counted and before in ("SELECT", "DISTINCT", "ALL") and not is_call
    if key == "ROWS":
        return counted and row.key(index + 2) not in ("PRECEDING", "FOLLOWING")
    return (
        (key in ("LIMIT", "OFFSET", "SAMPLE") and counted and before != "[")
        or (key, after) in (("FETCH", "FIRST"), ("FETCH", "NEXT"), ("USING", "SAMPLE"), ("SAMPLE", "BLOCK"))
        or (key, after) in (("DISTINCT", "ON"), ("SKIP", "LOCKED"))
        or key == "TABLESAMPLE"
    )


def _is_one_of(row: Row, index: int, functions: Container[str], *words: str) -> bool:
    """Whether the token calls one of the functions, or is one of the words."""
    return row.key(index) in words or (row.key(index) in functions and row.key(index + 1) == "(")


def _is_mere_value(row: Row, index: int, place: _Place, column: str) -> bool:
    """Whether the token is in the outermost select list, and not in the column that is split."""
    if place.inner or place.clause != "SELECT":
        return False
    ends = (at for at in row.outermost() if at > index and row.key(at) in (",", "FROM"))
    return row.tokens[next(ends, len(row.tokens)) - 1].bare != column.casefold()


def unsteady(row: Row, column: str) -> int | None:
    """The index of a word by which the query may choose other rows each time that it runs."""
    for index, place in _places(row):
        if _is_one_of(row, index, _CHANCE, "DBMS_RANDOM") and not _is_mere_value(row, index, place, column):
            return index
        # In MySQL's way to a running total, each row's value rests on the rows before it.
        if _ASSIGNMENT.match(row.sql, row.tokens[index].start):
            return index
        # Ties are numbered in any order.
        if not place.scalar and (_limits(row, index) or _is_one_of(row, index, ("ROW_NUMBER", "NTILE"), "ROWNUM")):
            return index
    return None


def orders_within(row: Row) -> bool:
    """Whether a query in brackets orders rows, which then often come out in that order."""
    return any(row.key(index) == "ORDER" and place.bracketed and not place.scalar for index, place in _places(row))


def reads_clock(row: Row, column: str) -> bool:
    """Whether the query chooses its rows by the clock, which a shared snapshot does not stop."""
    clocks = ((index, place) for index, place in _places(row) if _is_one_of(row, index, _CLOCK_CALLS, *_CLOCK_WORDS))
    return not all(_is_mere_value(row, index, place, column) for index, place in clocks)


def only_table(row: Row, column: str) -> list[str] | None:
    """The parts of the table's name, if the query reads one table and gives that table's column as it is."""
    outer = row.outermost()
    start = next((at for at in outer if row.key(at) == "FROM"), None)
    if row.key(0) != "SELECT" or start is None or any(row.key(at) in _UNITES for at in outer):
        return None
    commas = [0, *(at for at in outer if at < start and row.key(at) == ","), start]
    if not any(_gives(row, (first + 1, last - 1), column) for first, last in pairwise(commas)):
        return None
    end = next((at for at in outer if at > start and row.key(at) in ("WHERE", "ORDER", ";")), len(row.tokens))
    last = start + 1
    while row.key(last + 1) == ".":
        last += 2
    # SQL Server's WITH (NOLOCK) may follow the alias.
    rest = [at for at in outer if last < at < end and row.key(at) not in ("AS", "WITH") and row.key(at - 1) != "WITH"]
    if last >= end or len(rest) > 1 or any(row.key(at) == "(" for at in [start + 1, *rest]):
        return None
    return [token.bare for token in row.tokens[start + 1 : last + 1 : 2]]


def _gives(row: Row, item: Span, column: str) -> bool:
    first, last = item
    plain = first == last or (first + 2 == last and row.key(first + 1) == ".")
    return plain and row.tokens[last].bare in ("*", column.casefold())


def unsteady_error(word: str) -> RefusedError:
    text = _("SplitBy runs the query once for each range, and with {word} each may see other rows.")
    return RefusedError(text.format(word="@name :=" if word == "@" else word), _("Remove one of the two."))


def no_key_error(column: str, database: str) -> RefusedError:
    text = _(
        "SplitBy names {column}, which is no key column. {database} reads each range at a different moment, "
        "so a row whose {column} changes would be lost or come twice."
    )
    advice = _("Name a column of the loaded table's key or, in a query of one table, of that table's primary key.")
    return RefusedError(text.format(column=column, database=database), advice)
