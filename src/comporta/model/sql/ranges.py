"""A query cut into ranges of one column. Whatever the bounds are, each row is in exactly one range."""

import math
import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.sql.operands import Row
from comporta.model.sql.tokens import Dialect, Token, tokens, without_terminator

Number = int | float | Decimal
_OPENS_QUERY = ("SELECT", "VALUES", "TABLE", "FROM")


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
    """A column of the inner query. After a dot, no database takes a quoted name for a text."""
    if dialect.name_quotes and not (dialect.python_strings and re.search(r"[`\\\n]", column)):
        opening, closing = tuple(dialect.name_quotes)
        return f"q.{opening}{column.replace(closing, closing * 2)}{closing}"
    if not re.fullmatch(r"[^\W\d][\w$]*", column):
        raise DataError(
            _("SplitBy names the column {name}, which cannot be quoted for this database.", name=column),
            _("Give it another name with AS."),
        )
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
    """A midnight near a change of the clocks may not exist, or come twice."""
    midnight, step = datetime.combine(day, time()), timedelta(hours=3)
    return day if zone.utcoffset(midnight - step) == zone.utcoffset(midnight + step) else day + timedelta(days=1)


def conditions(column: str, bounds: list[str], floats: bool) -> list[str]:
    """Open at both ends. The nulls share a condition with the lowest values, since MySQL's zero date is both."""
    between = [f"{column} >= {low} AND {column} < {high}" for low, high in pairwise(bounds)]
    # In some databases a NaN is neither below nor above a number.
    last = f"NOT ({column} < {bounds[-1]})" if floats else f"{column} >= {bounds[-1]}"
    return [f"{column} < {bounds[0]} OR {column} IS NULL", *between, last]
