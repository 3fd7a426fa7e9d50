"""Which part of the source a run really reads: a Temporal run's window, or one slice of a large table's proof."""

from dataclasses import replace
from datetime import date, timedelta, tzinfo
from decimal import Decimal
from math import floor, isfinite
from typing import Any

from comporta.api.jobs import Part
from comporta.api.records import RunWarning
from comporta.columnar.stream import find_column
from comporta.model.contexts import OPEN, Window
from comporta.model.days import between, merged, never_loaded, stretched, whole_periods
from comporta.model.flow import SINK
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.writer_state import Days, Proving
from comporta.nodes.dependencies import row_inputs
from comporta.tenant.runs.attempt import Attempt
from comporta.tenant.runs.request import RunSpec
from comporta.warehouse.filters import beyond, day_of, in_share
from comporta.warehouse.rowset import RowSet

_MOST_NAMED = 3
_SAMPLE_ROWS, _SAMPLE_FILES = 4000, 40


def with_window(spec: RunSpec, days: Days) -> RunSpec:
    """Widens the run's window: a rolling one over unfinished days, and any to whole periods if rows sum those up."""
    context = spec.context
    if context.window == OPEN or spec.traits.by_period:
        return spec
    window = stretched(context, days) if context.rolling and spec.action == "load" else context.window
    return replace(spec, context=replace(context, window=whole_periods(window, spec.traits.grain)))


def history_warnings(spec: RunSpec, days: Days, window: Window) -> list[RunWarning]:
    """Warns of days that were never loaded. `days` is the state before the run."""
    if not spec.flow.window_column or spec.request.backfill:
        return []
    if not spec.traits.by_period:
        gaps = never_loaded(days, days.begins or OPEN.first, window)
        advice = advise(
            _("Load them with 'flow backfill', or once with --context Total."),
            _("Load them with one Total run."),
            "run",
            context="Total",
        )
        advice += " " + advise(
            _("If only recent days are wanted, list history-missing in the flow's accept_warnings."),
            _("If only recent days are wanted, accept history-missing in the flow's settings."),
        )
    else:
        gaps = _missed_periods(spec, days, window)
        advice = _("The flow computes each period by itself, so load each with its own context.")
        advice = _("The flow gives only today's state, so they cannot be loaded.") if spec.traits.snapshot else advice
    if not gaps:
        return []
    named = [_("all before {day}", day=gap.after) if gap.first == OPEN.first else str(gap) for gap in gaps]
    shown = ", ".join(["…"] * (len(named) > _MOST_NAMED) + named[-_MOST_NAMED:])
    message = _("days that are not loaded, or not to their end: {days}. {advice}", days=shown, advice=advice)
    return [RunWarning(code="history-missing", message=message)]


def _missed_periods(spec: RunSpec, days: Days, window: Window) -> list[Window]:
    eve = window.first - timedelta(days=1)
    if not (earlier := between(days.loaded, date.min, eve)):
        return []
    if spec.traits.snapshot:
        # Nothing can fill a gap, so it is told once.
        return never_loaded(days, earlier[-1].last, window) if days.loaded[-1].last <= eve else []
    unfinished = between(days.unfinished, earlier[0].first, eve) if spec.context.rolling else []
    return merged([*never_loaded(days, earlier[0].first, window), *unfinished])


def next_part(attempt: Attempt, proving: Proving | None) -> tuple[Part, float] | None:
    """The next slice, and the fraction of the rows that is proved after it. None if the table is proved whole."""
    spec, wanted = attempt.spec, attempt.spec.request.part
    if wanted is None or (wanted >= 1 and not proving) or spec.traits.by_period:
        return None
    with attempt.host.holder.hold(spec.table_refs):
        rows = max((in_share(spec.tenant.snapshot(each.id).rows, each.share) for each in spec.targets), key=len)
        values = _sample(rows, part_column(spec), attempt.runtime.zone)
    if spec.flow.window_column:
        grain = spec.traits.grain
        values = [whole_periods(Window(first=day, last=day), grain).first for day in values if isinstance(day, date)]
    low = proving.through if proving else None
    if not values or (low is not None and type(low) is not type(values[0])):
        return None
    later = [value for value in values if low is None or value >= low]
    high = next((value for value in later[round(wanted * len(values)) :] if value > later[0]), None)
    if low is None and high is None:
        return None
    part = Part(low=low, high=high, column=part_column(spec) if spec.flow.by_versions else "")
    return part, sum(high is None or value < high for value in values) / len(values)


def part_column(spec: RunSpec) -> str:
    """The column by which a proof is sliced. With row versions it is the first of the key, if no node can change it."""
    graph, firsts = spec.flow.nodes, {each.key[0].upper() for each in spec.targets if each.key}
    if not spec.flow.by_versions:
        return spec.flow.load_type_column or ""
    is_direct = all(each.kind in (SINK, "Union") or not row_inputs(graph, each) for each in graph.processors)
    return firsts.pop() if len(firsts) == 1 and is_direct else ""


def _sample(rows: RowSet, name: str, zone: tzinfo) -> list[Any]:
    """A sorted sample of the column, as days or whole numbers. Empty for a column of text."""
    if (column := find_column(name, rows.schema.names)) is None:
        return []
    batches = rows.sample(_SAMPLE_ROWS, _SAMPLE_FILES).stream([column]).batches
    values = [value for batch in batches for value in batch[0].to_pylist()]
    days = [day_of(value, zone) for value in values if isinstance(value, date)]
    numbers = [floor(value) for value in values if isinstance(value, int | float | Decimal) and isfinite(value)]
    return sorted(day for day in days if day and OPEN.first < day < OPEN.last) or sorted(numbers)


def days_of(part: Part) -> Window:
    return Window(first=part.low or OPEN.first, last=part.high - timedelta(days=1) if part.high else OPEN.last)


def in_part(rows: RowSet, name: str, part: Part, zone: tzinfo) -> RowSet:
    if (column := find_column(name, rows.schema.names)) is None:
        return rows
    if part.low is not None:
        rows = beyond(rows, column, part.low, zone, inclusive=True)
    return rows if part.high is None else rows - beyond(rows, column, part.high, zone, inclusive=True)
