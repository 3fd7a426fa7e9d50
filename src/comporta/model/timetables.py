"""The instants at which something recurs, also across changes of the clock. All instants given back are in UTC."""

import calendar
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import count

_MINUTES_A_DAY = 24 * 60


def _readings(wall: datetime, zone: tzinfo) -> list[datetime]:
    """By the offsets before and after a change of the clock: equal on any other day, reversed for a skipped time."""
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
        now = _wall(instant, zone)
        first, second = _readings(now, zone)
        found: list[datetime] = []
        # In the first pass of a repeated hour, earlier times are yet to come again.
        for wall in self._walls_after(now - (second - first)):
            coming = [each for each in self._instants(wall, zone) if each > instant]
            found += coming
            if coming and wall > now:
                break
        return min(found, default=None)

    def _walls_after(self, wall: datetime) -> Iterator[datetime]:
        from cronsim import CronSim

        return CronSim(self.expression, wall.replace(fold=0))

    def _instants(self, wall: datetime, zone: tzinfo) -> list[datetime]:
        if not self.hourly:
            return [_first_instant(wall, zone)]
        one, other = _readings(wall, zone)
        return [one, other] if one <= other else []


Timetable = Days | Grid | Cron
