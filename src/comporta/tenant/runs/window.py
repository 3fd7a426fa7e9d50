"""The window that a Temporal run really reads, and the days that it leaves unread."""

from dataclasses import replace
from datetime import date, timedelta

from comporta.api.records import RunWarning
from comporta.model.contexts import OPEN, Window
from comporta.model.days import between, merged, never_loaded, stretched, whole_periods
from comporta.model.i18n import _
from comporta.model.writer_state import Days
from comporta.tenant.runs.request import RunSpec

_MOST_NAMED = 3


def with_window(spec: RunSpec, days: Days) -> RunSpec:
    """Widens the window over unfinished days if it rolls, and to whole periods if the rows stand for those."""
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
        advice = _("Load them with 'flow backfill', or once with --context Total.")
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
