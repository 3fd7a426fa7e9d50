"""What becomes of the variables that a Configurator sets. The window and the cursor decide what a load replaces."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, datetime, time, tzinfo
from decimal import Decimal
from typing import Any

from comporta.model.contexts import Window
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.variables import EmptyCursor, EndOfDay, plain

_BOUNDS = ("StartDate", "EndDate", "LastDataPoint")
_EMPTY_TIME = datetime(1901, 1, 1)
_LIKE_A_DATE = re.compile(r"\d{4}-\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}|\b(19|20)\d{6}\b|\b1\d{9}(\d{3})?\b")


def refuse_bounds(given: Mapping[str, Any]) -> None:
    for name in _BOUNDS:
        if name in given:
            raise DataError(
                _("a Configurator with an input cannot set {name}, as other nodes have used it already.", name=name),
                _("Set it in a Configurator without inputs, or give the variable another name."),
            )


def with_bounds(
    given: Mapping[str, Any], before: Mapping[str, Any], zone: tzinfo, warn: Callable[[str, str], None]
) -> dict[str, Any]:
    """The variables, with the window as whole days and the cursor in the terms of the one that it replaces."""
    taken = dict(given)
    if "StartDate" in given:
        taken["StartDate"] = _day("StartDate", given["StartDate"], zone)
    if "EndDate" in given:
        taken["EndDate"] = EndOfDay(_day("EndDate", given["EndDate"], zone))
    window = window_of({**before, **taken})
    if window.first > window.last:
        raise DataError(_("the window {text} ends before it starts.", text=window), _("Put the earlier day first."))
    if "LastDataPoint" in given:
        old = before["LastDataPoint"]
        new = taken["LastDataPoint"] = _cursor(given["LastDataPoint"], old, zone)
        if _is_ahead(new, old):
            message = _(
                "the cursor was moved ahead, from {old} to {new}. Rows in between are not read.",
                old=plain(old),
                new=plain(new),
            )
            warn("cursor-skipped", message)
    return taken


def window_of(variables: Mapping[str, Any]) -> Window:
    return Window(first=variables["StartDate"], last=variables["EndDate"].day)


def moves_with_time(value: Any) -> bool:
    """Such a value is meant to differ from run to run, so it is no part of the flow's definition."""
    return bool(_LIKE_A_DATE.search(plain(value)))


def _moment(value: Any) -> datetime | None:
    if isinstance(value, str):
        with suppress(ValueError):
            return datetime.fromisoformat(value.strip())
    if isinstance(value, date):
        return value if isinstance(value, datetime) else datetime.combine(value, time())
    return None


def _day(name: str, value: Any, zone: tzinfo) -> date:
    moment = _moment(value)
    if moment is None or not 1 < moment.year < 9999:
        raise DataError(
            _("{name} was set to {value}, which cannot bound a window.", name=name, value=repr(plain(value))),
            _("Give it a date, or text such as 2026-08-11."),
        )
    return (moment.astimezone(zone) if moment.tzinfo else moment).date()


def _cursor(value: Any, old: Any, zone: tzinfo) -> Any:
    empty = old if isinstance(old, EmptyCursor) else EmptyCursor(_is_number(old))
    if value is None:
        return empty
    if isinstance(value, bool | list | dict):
        raise DataError(
            _("LastDataPoint was set to {value}, which cannot be a cursor.", value=plain(value)),
            _("Give it a time, a number or a text."),
        )
    moment = None if isinstance(old, str) else _moment(value)
    if old is empty:
        # A script is shown a stand-in for the empty cursor. Stepping back from that must still bring every row.
        still_empty = moment.replace(tzinfo=None) <= _EMPTY_TIME if moment else _is_number(value) and value <= 0
        return empty if still_empty else value
    if moment is None or not isinstance(old, date):
        return value
    if isinstance(old, datetime) and old.tzinfo:
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
    wall = moment.astimezone(zone).replace(tzinfo=None) if moment.tzinfo else moment
    return wall if isinstance(old, datetime) else wall.date()


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal)


def _is_ahead(new: Any, old: Any) -> bool:
    comparable = type(new) is type(old) or (_is_number(new) and _is_number(old))
    return comparable and not isinstance(old, EmptyCursor) and bool(new > old)
