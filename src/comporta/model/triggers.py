"""What a trigger means, and when a schedule fires, also across changes of the clock. Instants are given in UTC."""

import calendar
import heapq
import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import count, groupby
from zoneinfo import ZoneInfo

from comporta.model.i18n import _
from comporta.model.schedules import Schedule, Trigger
from comporta.model.zones import zone_names

KEYS = {
    "Day": ("start_when",),
    "Week": ("period", "start_when"),
    "Month": ("period", "start_when"),
    "Hour": ("period", "start_when", "start_time", "end_time"),
    "Minute": ("period", "start_when", "start_time", "end_time"),
    "CDC": ("period", "config"),
    "Cron": ("expression",),
}
"""Those that each type reads."""
_PERIODS = {"Week": (0, 6), "Month": (1, 31), "Hour": (1, 8784), "Minute": (1, 527_040), "CDC": (1, 86_400)}
_TIME = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::00)?")
_CRON_FIELDS = {"minute": 0, "hour": 1, "day-of-month": 2, "month": 3, "day-of-week": 4}
"""By the names in cronsim's errors."""
_MINUTES_A_DAY = 24 * 60


def _readings(wall: datetime, zone: tzinfo) -> list[datetime]:
    """A wall time in UTC, by the offsets before and after a change of the clock. They are reversed if it is skipped."""
    return [wall.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1)]


def _wall(instant: datetime, zone: tzinfo) -> datetime:
    return instant.astimezone(zone).replace(tzinfo=None)


def _first_instant(wall: datetime, zone: tzinfo) -> datetime:
    """When the zone's clocks first show this time or, if they skip it, a later one."""
    one, other = _readings(wall, zone)
    if one <= other:
        return one
    seconds = range(int((one - other).total_seconds()))
    jump = bisect_left(seconds, wall, key=lambda second: _wall(other + timedelta(seconds=second), zone))
    return other + timedelta(seconds=jump)


@dataclass(frozen=True)
class Days:
    """A time of day: on every day, on one of the week or on one of the month."""

    at: time
    weekday: int | None = None
    """0 is Sunday."""
    monthday: int | None = None

    def after(self, instant: datetime, zone: tzinfo) -> datetime | None:
        today = _wall(instant, zone).date()
        days = filter(self._falls_on, (today + timedelta(days=ahead) for ahead in count()))
        return next(found for day in days if (found := _first_instant(datetime.combine(day, self.at), zone)) > instant)

    def _falls_on(self, day: date) -> bool:
        if self.monthday is not None:
            return day.day == min(self.monthday, calendar.monthrange(day.year, day.month)[1])
        return self.weekday in (None, day.isoweekday() % 7)


@dataclass(frozen=True)
class Grid:
    """Every so much real time from an anchor, within some hours of the day. These may span midnight."""

    anchor: datetime
    step: timedelta
    opens: time
    closes: time

    def after(self, instant: datetime, zone: tzinfo) -> datetime | None:
        found = self._point_after(instant)
        # By then it has been at every time of day that it can be at, in summer and in winter.
        hopeless = found + max(timedelta(days=800), self.step * _MINUTES_A_DAY)
        opens, closes = (each.hour * 60 + each.minute for each in (self.opens, self.closes))
        while found < hopeless:
            local = found.astimezone(zone)
            since_opening = (local.hour * 60 + local.minute - opens) % _MINUTES_A_DAY
            if since_opening <= (closes - opens) % _MINUTES_A_DAY:
                return found
            still_shut = found + timedelta(minutes=_MINUTES_A_DAY - since_opening - 1)
            steady = still_shut.astimezone(zone).utcoffset() == local.utcoffset()
            found = self._point_after(still_shut if steady else found)
        return None

    def _point_after(self, instant: datetime) -> datetime:
        return self.anchor + self.step * max(0, (instant - self.anchor) // self.step + 1)


@dataclass(frozen=True)
class Cron:
    expression: str
    hourly: bool
    """It names every hour, so it keeps to real time: twice in an hour that is repeated, never in a skipped one."""

    def after(self, instant: datetime, zone: tzinfo) -> datetime | None:
        from cronsim import CronSim

        now = _wall(instant, zone)
        first, second = _readings(now, zone)
        found: list[datetime] = []
        # In the first pass of a repeated hour, earlier times are yet to come again.
        for wall in CronSim(self.expression, (now - (second - first)).replace(fold=0)):
            coming = [each for each in self._instants(wall, zone) if each > instant]
            found += coming
            if coming and wall > now:
                break
        return min(found, default=None)

    def _instants(self, wall: datetime, zone: tzinfo) -> list[datetime]:
        if not self.hourly:
            return [_first_instant(wall, zone)]
        one, other = _readings(wall, zone)
        return [one, other] if one <= other else []


def faults(trigger: Trigger) -> Iterator[tuple[str, str]]:
    """Each key that keeps the trigger from meaning anything, and why."""
    keys = KEYS[trigger.type]
    if "period" in keys:
        least, most = _PERIODS[trigger.type]
        if trigger.period is None or not least <= trigger.period <= most:
            text = _("{type} needs a period from {least} to {most}.", type=trigger.type, least=least, most=most)
            yield "period", f"{text} {_('0 is Sunday.')}" if trigger.type == "Week" else text
    if "start_time" in keys:
        times = [key for key in ("start_time", "end_time") if getattr(trigger, key) not in (None, "")]
        if _instant(trigger.start_when) is None:
            yield "start_when", _("start_when must be an instant that ends in Z, such as 2026-01-01T00:00:00Z.")
    else:
        times = [key for key in keys if key == "start_when"]
    for key in times:
        if _time(getattr(trigger, key)) is None:
            yield key, _('{key} must be a time of day from 00:00 to 23:59, such as "03:00".', key=key)
    if "expression" in keys and isinstance(reason := _cron(trigger.expression or ""), str):
        yield "expression", reason


def timetable(trigger: Trigger) -> Days | Grid | Cron | None:
    """The times at which the trigger fires. None for CDC, which has no times, and for a trigger with faults."""
    if trigger.type == "CDC" or any(faults(trigger)):
        return None
    period = trigger.period or 0
    if trigger.type == "Cron":
        return found if isinstance(found := _cron(trigger.expression or ""), Cron) else None
    if trigger.type in ("Hour", "Minute") and (anchor := _instant(trigger.start_when)):
        step = timedelta(hours=period) if trigger.type == "Hour" else timedelta(minutes=period)
        return Grid(anchor, step, _time(trigger.start_time) or time.min, _time(trigger.end_time) or time.max)
    at = _time(trigger.start_when) or time.min
    return Days(at, period if trigger.type == "Week" else None, period if trigger.type == "Month" else None)


def times(trigger: Trigger, zone: tzinfo, after: datetime) -> Iterator[datetime]:
    table, found = timetable(trigger), after.astimezone(UTC)
    # The calendar ends with the year 9999.
    with suppress(OverflowError):
        while table and (coming := table.after(found, zone)):
            yield (found := coming)


def zone_of(schedule: Schedule, tenants: ZoneInfo) -> ZoneInfo:
    return ZoneInfo(schedule.timezone) if schedule.timezone and schedule.timezone in zone_names() else tenants


def due_times(schedule: Schedule, tenants: ZoneInfo, after: datetime) -> Iterator[datetime]:
    """The schedule's coming times in order, paused or not. Triggers that fall on one instant fire once."""
    zone = zone_of(schedule, tenants)
    merged = heapq.merge(*(times(trigger, zone, after) for trigger in schedule.triggers))
    return (instant for instant, _same in groupby(merged))


def _time(value: object) -> time | None:
    found = _TIME.fullmatch(value.strip()) if isinstance(value, str) else None
    return time(int(found[1]), int(found[2])) if found else None


def _instant(value: object) -> datetime | None:
    with suppress(ValueError, OverflowError):
        value = datetime.fromisoformat(value.strip()) if isinstance(value, str) else value
        if isinstance(value, datetime) and value.tzinfo:
            return value.astimezone(UTC).replace(microsecond=0)
    return None


def _cron(expression: str) -> Cron | str:
    """The timetable of a cron expression, or what is wrong with the expression."""
    from cronsim import CronSim, CronSimError

    advice = _('Write minute, hour, day, month and weekday, as in "30 3 * * 1-5".')
    if len(expression.split()) != 5 or len(expression) > 500:
        return f"{_('expression must have five fields.')} {advice}"
    try:
        return Cron(expression, hourly=len(CronSim(expression, datetime.now(UTC)).hours) == 24)
    except (CronSimError, ValueError) as error:
        field = _CRON_FIELDS.get(str(error).removeprefix("Bad "))
        wrong = expression if field is None else expression.split()[field]
        return f"{_('expression cannot have {text} there.', text=wrong)} {advice}"
