"""Arithmetic on the days that a windowed flow has read, so that a rolling window leaves no gap."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta, tzinfo

from comporta.model.contexts import OPEN, Context, Window, period_of
from comporta.model.writer_state import Days

_DAY = timedelta(days=1)
_LATE = timedelta(hours=1)
"""A day's last rows may commit after its midnight."""


def open_day(now: datetime, zone: tzinfo) -> date:
    """The first day that may still gain rows."""
    return (now - _LATE).astimezone(zone).date()


def merged(windows: Iterable[Window]) -> list[Window]:
    result: list[Window] = []
    for window in sorted(windows, key=lambda each: each.first):
        if result and window.first <= result[-1].after:
            result[-1] = Window(first=result[-1].first, last=max(result[-1].last, window.last))
        else:
            result.append(window)
    return result


def between(windows: Iterable[Window], first: date, last: date) -> list[Window]:
    cut = (Window(first=max(each.first, first), last=min(each.last, last)) for each in windows)
    return [each for each in cut if each.first <= each.last]


def without(windows: list[Window], others: Iterable[Window]) -> list[Window]:
    for other in others:
        windows = between(windows, date.min, other.first - _DAY) + between(windows, other.after, date.max)
    return merged(windows)


def after_reading(days: Days, window: Window, today: date) -> Days:
    """The days once the window is read. `today`, the first open day, and all after it stay unfinished."""
    unfinished = merged([*without(days.unfinished, [window]), Window(first=today, last=OPEN.last)])
    return days.model_copy(update={"loaded": merged([*days.loaded, window]), "unfinished": unfinished})


def with_period(days: Days, window: Window, since: date) -> Days:
    """The days with this window among their periods, less those that ended before `since` and cannot be redone."""
    kept = [each for each in days.periods if without([each], [window])]
    return days.model_copy(update={"periods": [each for each in (*kept, window) if each.last >= since]})


def stretched(context: Context, days: Days) -> Window:
    """A rolling window, stretched back to the first day that is unfinished."""
    first = min([context.window.first, *(each.first for each in days.unfinished)])
    whole_months = context.text == "Temporal:Month:Previous"
    return Window(first=first.replace(day=1) if whole_months else first, last=context.window.last)


def whole_periods(window: Window, grain: str) -> Window:
    """The window widened to whole weeks, months, quarters or years, for rows that each stand for one."""
    if window == OPEN:
        return window
    return Window(first=period_of(window.first, grain).first, last=period_of(window.last, grain).last)


def never_loaded(days: Days, since: date, window: Window) -> list[Window]:
    """The days from `since` to the day before the window that no run loaded."""
    return without(between([OPEN], since, window.first - _DAY), days.loaded)
