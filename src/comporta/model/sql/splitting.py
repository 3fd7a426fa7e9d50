"""What a query's text tells of whether it may be read in ranges, each of which runs it anew."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.model.sql.operands import Row, Span

_UNITES = ("UNION", "INTERSECT", "EXCEPT", "MINUS")
_EXPRESSIONS = ("SELECT", "WHERE", "ON", "HAVING", "GROUP", "ORDER", "QUALIFY")
_CLAUSES = (*_EXPRESSIONS, *_UNITES, "WITH", "FROM", "JOIN", "APPLY")
_OPENINGS = ("SELECT", "WITH", "FROM")
_ASSIGNMENT = re.compile(r"@[\w.$`]+\s*:=")
_CHANCE = frozenset(
    {"RANDOM", "RAND", "RANDOM_NORMAL", "NEWID", "UUID", "UUID_SHORT", "UUIDV4", "UUIDV7", "GEN_RANDOM_UUID"}
    | {"GEN_UUID", "UUID_GENERATE_V4", "GENERATE_UUID", "SYS_GUID", "CRYPT_GEN_RANDOM"}
)
_CLOCK_CALLS = ("NOW", "CLOCK_TIMESTAMP", "STATEMENT_TIMESTAMP", "TRANSACTION_TIMESTAMP")
_CLOCK_WORDS = ("CURRENT_TIMESTAMP", "LOCALTIMESTAMP", "CURRENT_TIME", "LOCALTIME")


@dataclass(frozen=True)
class _Place:
    clause: str = ""
    scalar: bool = False
    """Inside a subquery that gives one value."""
    inner: bool = False
    """Inside any subquery."""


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
        return replace(around, clause="WHERE") if around.clause == "ON" else around
    before = bracket - 1
    while row.key(before) == "(":
        before -= 1
    scalar = around.clause in _EXPRESSIONS and row.key(before) not in ("IN", "ANY", "ALL", "SOME", "ARRAY")
    return _Place("", around.scalar or scalar, True)


def _limits(row: Row, index: int) -> bool:
    key, before, after = row.key(index), row.key(index - 1), row.key(index + 1)
    kind = row.tokens[index + 1].kind if index + 1 < len(row.tokens) else None
    counted = kind in ("number", "variable") or after == "("
    counted |= key == "LIMIT" and (kind == "string" or after in ("CAST", "+"))
    if key in ("TOP", "FIRST", "SKIP"):
        # FIRST(x) is an aggregate in some databases.
        is_call = after == "(" and row.key(row.walk(index + 2, 1, frozenset()) + 1) in (",", "AS", "FROM", "OVER")
        return counted and before in ("SELECT", "DISTINCT", "ALL") and not is_call
    if key == "ROWS":
        return counted and row.key(index + 2) not in ("PRECEDING", "FOLLOWING")
    return (
        (key in ("LIMIT", "OFFSET", "SAMPLE") and counted and before != "[")
        or (key, after) in (("FETCH", "FIRST"), ("FETCH", "NEXT"), ("USING", "SAMPLE"), ("SAMPLE", "BLOCK"))
        or (key, after) in (("DISTINCT", "ON"), ("SKIP", "LOCKED"))
        or key == "TABLESAMPLE"
    )


def _is_chance(row: Row, index: int) -> bool:
    key, called = row.key(index), row.key(index + 1) == "("
    return (key in _CHANCE and called) or key == "DBMS_RANDOM"


def _numbers_rows(row: Row, index: int) -> bool:
    """Ties are numbered in any order."""
    return row.key(index) == "ROWNUM" or (row.key(index) in ("ROW_NUMBER", "NTILE") and row.key(index + 1) == "(")


def _carries_over(row: Row, index: int) -> bool:
    """MySQL's way to a running total: each row's value rests on the rows before it."""
    return bool(_ASSIGNMENT.match(row.sql, row.tokens[index].start))


def _is_mere_value(row: Row, index: int, place: _Place, column: str) -> bool:
    """It is in the outermost select list, and not in the column that is split."""
    if place.inner or place.clause != "SELECT":
        return False
    ends = (at for at in row.outermost() if at > index and row.key(at) in (",", "FROM"))
    return row.tokens[next(ends, len(row.tokens)) - 1].bare != column.casefold()


def unsteady(row: Row, column: str) -> int | None:
    """The index of a word by which the query may choose other rows each time that it runs."""
    for index, place in _places(row):
        if (_is_chance(row, index) and not _is_mere_value(row, index, place, column)) or _carries_over(row, index):
            return index
        if not place.scalar and (_limits(row, index) or _numbers_rows(row, index)):
            return index
    return None


def orders_within(row: Row) -> bool:
    """Whether a query in brackets orders rows, which then often come out in that order."""
    brackets: list[int] = []
    for index, place in _places(row):
        if (key := row.key(index)) == "(":
            brackets.append(index)
        elif key == ")" and brackets:
            brackets.pop()
        elif key == "ORDER" and brackets and not place.scalar and row.key(brackets[-1] + 1) in (*_OPENINGS, "("):
            return True
    return False


def reads_clock(row: Row, column: str) -> bool:
    """To choose its rows. A shared snapshot does not stop the clock."""
    return any(
        (row.key(index) in _CLOCK_WORDS or (row.key(index) in _CLOCK_CALLS and row.key(index + 1) == "("))
        and not _is_mere_value(row, index, place, column)
        for index, place in _places(row)
    )


def only_table(row: Row, column: str) -> list[str] | None:
    """The parts of its name, if the query reads one table and gives that table's column as it is."""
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
    word = "@name :=" if word == "@" else word
    return RefusedError(
        _("SplitBy runs the query once for each range, and with {word} each may see other rows.", word=word),
        _("Remove one of the two."),
    )


def no_key_error(column: str, database: str) -> RefusedError:
    return RefusedError(
        _(
            "SplitBy names {column}, which is no key column. {database} reads each range at a different moment, "
            "so a row whose {column} changes would be lost or come twice.",
            column=column,
            database=database,
        ),
        _("Name a column of the loaded table's key or, in a query of one table, of that table's primary key."),
    )
