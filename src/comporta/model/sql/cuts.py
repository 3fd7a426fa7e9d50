"""The conditions by which a window or a cursor cuts a query's rows, and what they let through."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import date, datetime, time
from typing import Any, NamedTuple

from comporta.model.contexts import OPEN, Window
from comporta.model.sql.dates import CHOICES, STAND_INS, Sample, compare, instant, truncated, value
from comporta.model.sql.terms import COMPARISONS, NEGATIONS, Column, Table, Term, tables_in
from comporta.model.variables import EndOfDay

WINDOW = frozenset({"StartDate", "EndDate"})
CURSOR = frozenset({"LastDataPoint"})
_PARTITIONS = ("_partition", "_table_suffix")
"""BigQuery's own columns, whose bounds only spare it work."""
MONTH = Window(first=date(2026, 10, 1), last=date(2026, 10, 31))
"""A sample window."""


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

    @property
    def tables(self) -> frozenset[Table]:
        return tables_in(self.columns)


def cuts(condition: Term, names: frozenset[str], negated: bool = False) -> Iterator[Cut]:
    """The tests in a condition that use any of these variables."""
    if condition.op in ("and", "or", "not"):
        for each in condition.args:
            yield from cuts(each, names, negated != (condition.op == "not"))
    elif condition.op in COMPARISONS and condition.variables & names:
        left, right = condition.args
        op = NEGATIONS[condition.op] if negated else condition.op
        if left.variables & names and not right.variables & names:
            left, right, op = right, left, COMPARISONS[op]
        if left.variables & names or right.columns:
            yield Cut(condition, Term("list", args=(left, right)), "", right)
        elif not all(each.name.startswith(_PARTITIONS) for each in left.columns):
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
    """The cuts in a term's subqueries."""
    for rows in (each.relation for each in term.walk() if each.relation):
        for condition in rows.conditions:
            yield from cuts(condition, names)


def window_values(window: Window) -> dict[str, Any]:
    context = "Total" if window == OPEN else f"Temporal:Range:{window}"
    return {"StartDate": window.first, "EndDate": EndOfDay(window.last), "LoadContext": context}


def start_of(day: date) -> datetime:
    return datetime.combine(day, time())


def passes(condition: Term, sample: Sample, only: Collection[Term] | None = None) -> bool | None:
    """Whether a row gets past what the condition asks of the variables, or past `only` those of its tests."""
    if condition.op in ("and", "or", "not"):
        found = [passes(each, sample, only) for each in condition.args if _counts(each, sample, only)]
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
    if op == "<=" and isinstance(ours, datetime) and capped_end(right, sample):
        return compare(op, truncated(ours, "day"), theirs)
    is_day = (bound := instant(right, sample)) is not None and bound == truncated(bound, "day")
    if isinstance(ours, datetime) and is_day and (op == "=" or (op == "<=" and ends_window(right, sample))):
        # The run widens a bound that ends on the last day, and only a column of days is tested with =.
        ours = truncated(ours, "day")
    return compare(op, ours, theirs)


def ends_window(bound: Term, sample: Sample) -> bool:
    """Whether it stands for the window's last day, with no time of day, and for nothing else."""
    end = sample.variables.get("EndDate")
    if not isinstance(end, EndOfDay) or is_timed(bound) or instant(bound, sample) != start_of(end.day):
        return False
    choices = (each for each in bound.walk() if each.op == "call" and each.name in CHOICES)
    if not all(each.name in STAND_INS and each.args and each.args[0].variables & WINDOW for each in choices):
        return False
    # In a window of one day, the first is also the last.
    return instant(bound, Sample(sample.instant, window_values(MONTH))) == start_of(MONTH.last)


def capped_end(bound: Term, sample: Sample) -> Term | None:
    """The argument of `least(last day, …)` that stands for the window's last day."""
    call = bound.uncast()
    if call.op != "call" or call.name not in ("least", "minvalue"):
        return None
    ends = [each for each in call.args if each.variables & WINDOW]
    return ends[0] if len(ends) == 1 and ends_window(ends[0], sample) else None


def is_timed(bound: Term) -> bool:
    return any(":" in each.name.rpartition("}")[2] for each in bound.walk() if each.op == "text")


def _counts(condition: Term, sample: Sample, only: Collection[Term] | None) -> bool:
    names = frozenset(sample.variables)
    if only is None:
        return bool(condition.variables & names) or any(cuts_within(condition, names))
    # A test of the variables alone, such as one of the context, holds for every column.
    tests = condition.parts("and", "or", "not")
    return any(each in only or (each.variables & names and not each.columns) for each in tests)


def is_needed(condition: Term, tests: list[Cut], instead: list[Cut]) -> bool:
    """Whether a row that fails `tests` is left out though it passes those `instead`."""
    failed, passed = {each.term for each in tests}, {each.term for each in instead}

    def fails(term: Term) -> bool:
        if term.op == "or":
            sides = [each for each in term.args if (failed | passed) & set(each.walk())]
            return bool(sides) and all(map(fails, sides))
        return any(map(fails, term.args)) if term.op in ("and", "not") else term in failed

    return fails(condition)


def without_cuts(condition: Term, names: frozenset[str]) -> Term | None:
    """What a condition asks when the cursor is empty, or the window open. None if it then asks nothing."""
    if condition.op not in ("and", "or"):
        return None if condition.variables & names or any(cuts_within(condition, names)) else condition
    found = [without_cuts(each, names) for each in condition.args]
    kept = tuple(filter(None, found))
    if not kept or (condition.op == "or" and None in found):
        return None
    return kept[0] if len(kept) == 1 else replace(condition, args=kept, variables=frozenset())
