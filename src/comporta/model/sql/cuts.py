"""The conditions by which a window or a cursor cuts a query's rows, and what they let through."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time
from typing import Any, NamedTuple

from comporta.model.contexts import OPEN, Window
from comporta.model.sql.dates import Sample, compare, instant, truncated, value
from comporta.model.sql.terms import COMPARISONS, Column, Term
from comporta.model.variables import EndOfDay

WINDOW = frozenset({"StartDate", "EndDate"})
CURSOR = frozenset({"LastDataPoint"})


class Cut(NamedTuple):
    """One test of rows against a variable, as in `subject op bound`."""

    term: Term
    subject: Term | None
    """None where it is not known, as for a parameter of an API."""
    op: str
    """A comparison; `in` for a test against a subquery that is cut; empty for any other."""
    bound: Term

    @property
    def columns(self) -> frozenset[Column]:
        return self.subject.columns if self.subject else frozenset()


def cuts(condition: Term, names: frozenset[str], negated: bool = False) -> Iterator[Cut]:
    """Those of a condition that use any of these variables."""
    if condition.op in ("and", "or", "not"):
        for each in condition.args:
            yield from cuts(each, names, negated != (condition.op == "not"))
    elif condition.op in COMPARISONS and condition.variables & names:
        left, right = condition.args
        op = (
            {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "<>", "<>": "="}[condition.op]
            if negated
            else condition.op
        )
        if left.variables & names and not right.variables & names:
            left, right, op = right, left, COMPARISONS[op]
        if left.variables & names or right.columns:
            yield Cut(condition, Term("list", args=(left, right)), "", right)
        elif left.columns:
            yield Cut(condition, left, op, right)
    elif condition.variables & names:
        yield Cut(condition, condition if condition.columns else None, "", condition)
    elif any(cuts_within(condition, names)):
        inner = [each.relation for each in condition.walk() if each.relation]
        terms = (condition, *(each for rows in inner for each in rows.conditions))
        own = {table for rows in inner for table in rows.tables}
        outer = frozenset(column for each in terms for column in each.columns if not column.tables & own)
        yield Cut(condition, Term("list", columns=outer), "in", condition)


def cuts_within(term: Term, names: frozenset[str]) -> Iterator[Cut]:
    """Those of its subqueries."""
    for rows in (each.relation for each in term.walk() if each.relation):
        for condition in rows.conditions:
            yield from cuts(condition, names)


def window_values(window: Window) -> dict[str, Any]:
    context = "Total" if window == OPEN else f"Temporal:Range:{window}"
    return {"StartDate": window.first, "EndDate": EndOfDay(window.last), "LoadContext": context}


def start_of(day: date) -> datetime:
    return datetime.combine(day, time())


def passes(condition: Term, sample: Sample) -> bool | None:
    """Whether a row gets past what the condition asks of the variables. Its other tests are left out."""
    if condition.op in ("and", "or", "not"):
        found = [passes(each, sample) for each in condition.args if _depends(each, sample)]
        if condition.op == "not":
            return None if None in found else not any(found)
        decisive = condition.op == "or"
        return decisive if decisive in found else None if None in found or not found else not decisive
    if condition.op not in COMPARISONS:
        return None
    left, right = condition.args
    op = condition.op
    if right.columns and not left.columns:
        left, right, op = right, left, COMPARISONS[op]
    ours, theirs = value(left, sample), value(right, sample)
    is_day = (bound := instant(right, sample)) is not None and bound == truncated(bound, "day")
    if isinstance(ours, datetime) and is_day and (op == "=" or (op == "<=" and ends_window(right, sample))):
        # The run widens a bound that ends on the last day, and only a column of days is tested with =.
        ours = truncated(ours, "day")
    return compare(op, ours, theirs)


def ends_window(bound: Term, sample: Sample) -> bool:
    """Whether it is the first instant of the window's last day, and is written with no time of day."""
    end = sample.variables.get("EndDate")
    is_timed = any(":" in each.name.rpartition("}")[2] for each in bound.walk() if each.op == "text")
    return isinstance(end, EndOfDay) and instant(bound, sample) == start_of(end.day) and not is_timed


def _depends(condition: Term, sample: Sample) -> bool:
    names = frozenset(sample.variables)
    return bool(condition.variables & names) or any(cuts_within(condition, names))


def without_cuts(condition: Term, names: frozenset[str]) -> Term | None:
    """What a condition asks when the cursor is empty, or the window open. None is nothing."""
    if condition.op not in ("and", "or"):
        return None if condition.variables & names or any(cuts_within(condition, names)) else condition
    found = [without_cuts(each, names) for each in condition.args]
    kept = tuple(filter(None, found))
    if not kept or (condition.op == "or" and None in found):
        return None
    return kept[0] if len(kept) == 1 else replace(condition, args=kept, variables=frozenset())
