"""A backfill's days, and the windows that they are cut into."""

import calendar
import re
from datetime import date, timedelta
from typing import Literal

from comporta.model.contexts import OPEN, Window
from comporta.model.errors import UsageError
from comporta.model.i18n import _, number
from comporta.model.values import Value

Period = Literal["day", "week", "month", "year"]
MOST_SLICES = 10_000


class Backfill(Value):
    """Whole days, both ends included."""

    first: date
    last: date
    by: Period = "month"
    basis: str | None = None
    """From the tenant's plan: a hash of all that decides the rows. A slice is refused under another."""

    @property
    def name(self) -> str:
        return f"{self.first}..{self.last}/{self.by}"

    def windows(self) -> list[Window]:
        """The calendar's periods, the first and the last cut to the backfill's days."""
        if self.first > self.last:
            raise UsageError(
                _("--from, {first}, is after --to, {last}.", first=self.first, last=self.last),
                _("Put the earlier day first."),
            )
        if self.first < OPEN.first or self.last > OPEN.last:
            raise UsageError(
                _("{day} is outside {window}.", day=self.first if self.first < OPEN.first else self.last, window=OPEN),
                _("Check the year. To load such days, run with --context Temporal:Range:YYYY-MM-DD..YYYY-MM-DD."),
            )
        windows, day = [], self.first
        while day <= self.last:
            windows.append(Window(first=day, last=min(end_of(self.by, day), self.last)))
            day = windows[-1].after
        if len(windows) > MOST_SLICES:
            raise UsageError(
                _(
                    "that makes {count} slices, and {most} is the most.",
                    count=number(len(windows)),
                    most=number(MOST_SLICES),
                ),
                _("Check the years, or give --by a longer period."),
            )
        return windows


def context_of(window: Window) -> str:
    return f"Temporal:Range:{window}"


def days_of(text: str, option: str) -> Window:
    """The day, month or year that the text names."""
    found = re.fullmatch(r"([0-9]{4})(?:-([0-9]{2})(?:-([0-9]{2}))?)?", text)
    try:
        first = date(*(int(part or 1) for part in found.groups())) if found else None
    except ValueError:
        first = None
    if not (found and first):
        raise UsageError(
            _("{option} is {text}, which is no date.", option=option, text=text),
            _("Write YYYY-MM-DD, YYYY-MM or YYYY."),
        )
    return Window(first=first, last=end_of("day" if found[3] else "month" if found[2] else "year", first))


def end_of(period: Period, day: date) -> date:
    match period:
        case "day":
            return day
        case "week":
            return day + timedelta(days=6 - day.weekday())
        case "month":
            return day.replace(day=calendar.monthrange(day.year, day.month)[1])
        case "year":
            return day.replace(month=12, day=31)
