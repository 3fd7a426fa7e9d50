"""The window that a Temporal run really reads, and the days that it leaves unread."""

from dataclasses import replace
from datetime import date, timedelta

from comporta.api.records import RunWarning
from comporta.model.contexts import OPEN, Window
from comporta.model.days import between, merged, never_loaded, stretched, whole_periods
from comporta.model.i18n import _
from comporta.model.writer_state import Days
from comporta.tenant.orders import Order

_MOST_NAMED = 3


def with_window(order: Order, days: Days) -> Order:
    """Stretched if it rolls, and over whole periods if the flow's rows stand for those."""
    context = order.context
    if context.window == OPEN or order.traits.by_period:
        return order
    window = stretched(context, days) if context.rolling and order.action == "load" else context.window
    return replace(order, context=replace(context, window=whole_periods(window, order.traits.grain)))


def history_warnings(order: Order, days: Days, window: Window) -> list[RunWarning]:
    """`days` are those before the run."""
    if not order.window_column or order.request.backfill:
        return []
    if not order.traits.by_period:
        gaps = never_loaded(days, days.begins or OPEN.first, window)
        advice = _("Load them with 'flow backfill', or once with --context Total.")
    else:
        gaps = _missed_periods(order, days, window)
        advice = _("The flow computes each period by itself, so load each with its own context.")
        advice = _("The flow gives only today's state, so they cannot be loaded.") if order.traits.snapshot else advice
    if not gaps:
        return []
    named = [_("all before {day}", day=gap.after) if gap.first == OPEN.first else str(gap) for gap in gaps]
    shown = ", ".join(["…"] * (len(named) > _MOST_NAMED) + named[-_MOST_NAMED:])
    message = _("days that are not loaded, or not to their end: {days}. {advice}", days=shown, advice=advice)
    return [RunWarning(code="history-missing", message=message)]


def _missed_periods(order: Order, days: Days, window: Window) -> list[Window]:
    eve = window.first - timedelta(days=1)
    if not (earlier := between(days.loaded, date.min, eve)):
        return []
    if order.traits.snapshot:
        # Nothing can fill a gap, so it is told once.
        return never_loaded(days, earlier[-1].last, window) if days.loaded[-1].last <= eve else []
    unfinished = between(days.unfinished, earlier[0].first, eve) if order.context.rolling else []
    return merged([*never_loaded(days, earlier[0].first, window), *unfinished])
