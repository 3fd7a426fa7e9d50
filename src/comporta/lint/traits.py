"""What a flow's text tells about how it may be run, compared and read again."""

import re
from collections.abc import Collection
from datetime import date, datetime, timedelta
from typing import Literal, NamedTuple

from comporta.lint.outputs import Output, outputs, overlap
from comporta.lint.texts import Text
from comporta.model import amounts
from comporta.model.contexts import OPEN, Window
from comporta.model.flow import Flow
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.sql.cuts import CURSOR, MONTH, WINDOW, Cut, cuts, passes, start_of, window_values
from comporta.model.sql.dates import Sample, value
from comporta.model.sql.terms import COMPARISONS, Grouping, Term
from comporta.model.variables import Placeholder
from comporta.nodes.registry import node_kinds

Grain = Literal["day", "week", "month", "quarter", "year"]

_CODE = frozenset({"PythonProcessor", "PythonConfigurator", "CSharpProcessor"})
_OF_THE_RUN = frozenset({"LoadContext", "LastDataPoint"})
_SAME_PERIOD: dict[Grain, tuple[date, date]] = {
    "year": (date(2026, 1, 1), date(2026, 12, 31)),
    "quarter": (date(2026, 10, 1), date(2026, 12, 31)),
    "month": (date(2026, 10, 1), date(2026, 10, 31)),
    "week": (date(2026, 10, 5), date(2026, 10, 11)),
}
_IN_A_NAME = re.compile(r"""(?:\b(?:FROM|JOIN)\s+|[\w"`\]]\.)["`\['\w./-]*$""", re.IGNORECASE)
_IN_A_CALL = re.compile(r"\b(?:FROM|JOIN)\s+(?:TABLE\s*\(\s*)?[\w.$]+\s*\([^()]*(?:\([^()]*)?$", re.IGNORECASE)
_A_START = re.compile(
    r"since|from|start|after|min|gte?\b|ini|desde|partir|(?<![a-z])de(?![a-z])|>|\bge\b", re.IGNORECASE
)


class Traits(NamedTuple):
    by_period: bool = False
    """It computes each period by itself, so a Total run would give other rows than its windows do."""
    snapshot: bool = False
    """It is by period and reads the source as it is now, so a past period cannot be computed again."""
    grain: Grain = "day"
    """The period to which the window column is truncated."""
    cursor_grain: Grain | None = None
    """The period to whose start the cursor column is truncated, if it is. A run then starts at such a start."""
    clock_columns: frozenset[str] = frozenset()
    """Casefolded: the columns whose value is only the clock or chance. Never the window's or the cursor's."""
    clock_derived: frozenset[str] = frozenset()
    """Those, and the columns that merely depend on the clock or on the run's caller."""
    costly: bool = False
    """Reading again may cost money or act on the world."""
    has_code: bool = False
    appends_all: bool = False
    """It appends whatever its source has at each run, so the source does not hold the table's past."""


def traits_of(flow: Flow, resources: ResourceSet, given: Collection[str] = ()) -> Traits:
    """The flow's traits. `given` are the variables that the run's caller sets."""
    found, kinds = outputs(Ref("flow", 0), flow, resources), {node.kind for node in flow.nodes.processors}
    windowed = [each for each in found if each.variables == WINDOW]
    periodic = list(filter(by_period, windowed))
    own = (flow.load_type_column or "").casefold() if flow.load_kind.partial else None
    columns = [(name, term) for each in found for name, term in each.rows.named.items() if name != own]
    derived = {name for name, term in columns if _varies(term)}
    uses_cursor = flow.nodes.mentions("LastDataPoint")
    # A row that the cursor reads again comes with this run's value, and is the same row.
    stamped = {name for name, term in columns if uses_cursor and term.variables & set(given)}
    return Traits(
        by_period=bool(periodic) or any(_names_one_period(each.reader.texts) for each in windowed[:1]),
        snapshot=any(not _reads_by_date(each) for each in periodic),
        grain=next((each for each in _SAME_PERIOD if each in {grain(one.column) for one in windowed}), "day"),
        cursor_grain=next(filter(None, map(cursor_grain, found)), None),
        clock_columns=frozenset(derived - {name for name, term in columns if not _only_varies(term)}),
        clock_derived=frozenset(derived | stamped),
        costly=any(kind.costly for kind in map(node_kinds().get, kinds) if kind),
        has_code=bool(kinds & _CODE),
        appends_all=any(each.writes.only_adds for each in found) and not uses_cursor,
    )


def reconcile_interval(flow: Flow, traits: Traits) -> timedelta | None:
    """How often a server reconciles the flow. None is never."""
    if not flow.load_kind.partial:
        return None
    if flow.reconcile is None:
        return None if traits.by_period or traits.costly or traits.appends_all else timedelta(days=1)
    return amounts.duration(str(flow.reconcile))


def grain(column: Term) -> Grain:
    def on(day: date) -> object:
        noon = datetime(day.year, day.month, day.day, 12)
        return value(column, Sample(noon, window_values(Window(first=day, last=day)), noon))

    if column.op == "union":
        return next((each for each in _SAME_PERIOD if each in map(grain, column.args)), "day")
    other = on(date(2024, 3, 15))
    for name, (first, last) in _SAME_PERIOD.items():
        if on(first) == on(last) not in (None, other, on(last + timedelta(1))):
            return name
    return "day"


def cursor_grain(output: Output) -> Grain | None:
    if output.variables != CURSOR:
        return None
    morning, evening = (value(output.column, Sample(datetime(2026, 10, 6, hour), {})) for hour in (8, 20))
    is_start = isinstance(morning, date) and morning == evening and morning.toordinal() <= date(2026, 10, 6).toordinal()
    return grain(output.column) if is_start else None


def by_period(output: Output) -> bool:
    if output.variables != WINDOW:
        return False
    is_today = any(each.reads_clock and not each.columns for each in output.column.parts("union"))
    return (
        is_today
        or any(term.variables & WINDOW for term in output.rows.named.values())
        or any(key.variables & WINDOW for step in output.rows.groupings for key in step.keys)
        or any(_is_as_of(output, found) or _is_one_period(whole) for whole, found in output.filters)
    )


def _is_as_of(output: Output, found: list[Cut]) -> bool:
    """Whether rows are read up to a date with no start, as for a balance, and do not each keep that date."""
    starts = [each for each in found if each.op not in ("<", "<=")]
    for cut in (each for each in found if each.op in ("<", "<=")):
        if any(output.meets(cut.columns, each.columns) for each in starts) or _is_before_own(output, cut):
            continue
        sums = [step for step in _sums(output) if any(cut.term in each.walk() for each in step.rows.conditions)]
        if any(not output.meets(cut.columns, step.key_columns) for step in sums):
            return True
        if not output.writes.needs_key and output.sides and not output.meets(cut.columns, output.column.columns):
            return True
    return False


def _is_before_own(output: Output, cut: Cut) -> bool:
    """Whether the cut is on a date before the row's own, such as a price's first day. It then only spares work."""
    tests = (each for each in output.rows.conditions if each.op in ("<", "<=", ">", ">="))
    pairs = (each.args if each.op[0] == "<" else each.args[::-1] for each in tests)
    own = output.column.columns
    return any(overlap(low.columns, cut.columns) and overlap(high.columns, own) for low, high in pairs)


def _sums(output: Output) -> list[Grouping]:
    """The groupings, less running totals, which come out the same under any end."""
    steps = output.rows.groupings
    return [step for step in steps if step.kind != "window" or not step.order or step.order[0].op == "desc"]


def _is_one_period(condition: Term) -> bool:
    """Whether it matches one period only, as `to_char(day, 'YYYYMM') = '{StartDate:yyyyMM}'` does."""
    first = start_of(MONTH.first)
    if (in_total := passes(condition, Sample(first, window_values(OPEN)))) is None:
        return any(each.op == "=" and each.columns and each.variables & WINDOW for each in condition.parts("and"))
    return not in_total and (
        bool(passes(condition, Sample(first, window_values(MONTH))))
        or any(cut.op == "=" or "EndDate" not in condition.variables for cut in cuts(condition, WINDOW))
    )


def _reads_by_date(output: Output) -> bool:
    tests = (each for term in output.rows.named.values() for each in term.walk() if each.op in COMPARISONS)
    summed = (each for each in tests if any(each in term.walk() for step in _sums(output) for term in step.terms))
    return bool(output.filters) or any(each.columns and each.variables & WINDOW for each in summed)


def _varies(term: Term) -> bool:
    return term.varies or bool(term.variables & _OF_THE_RUN)


def _only_varies(term: Term) -> bool:
    return all(_varies(each) and not each.columns for each in term.parts("union"))


def _names_one_period(texts: list[Text]) -> bool:
    """Whether a window variable names one period's table, file or address, as in `vendas_{StartDate:yyyyMM}`."""
    places = [(text, place) for text in texts for place in text.places if place.name in WINDOW]
    one_end = len({place.name for _text, place in places}) == 1
    return any(_names_one(text, place, one_end) for text, place in places)


def _names_one(text: Text, place: Placeholder, one_end: bool) -> bool:
    before = text.content[: place.start]
    if text.dialect:
        is_part = re.search(r"\b(?:EXTRACT|SUBSTRING|TRIM|DISTINCT)\b[^()]*\(?[^()]*FROM[^()]*$", before, re.IGNORECASE)
        is_name = _IN_A_NAME.search(before) and not (is_part and before.endswith("'"))
        return bool(is_name or (one_end and _IN_A_CALL.search(before)))
    if text.where[-1] == "Path":
        return True
    if text.node is None or text.node.kind != "HTTPRequest" or not one_end:
        return False
    parameter = re.split(r"[?&,{]", before)[-1].rsplit("/", 2)[-2:] if before else [str(text.where[-1])]
    return place.name == "EndDate" or not _A_START.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", " ".join(parameter)))
