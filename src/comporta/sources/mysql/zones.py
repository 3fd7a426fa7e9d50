"""Whether the session can be given the tenant's zone by name."""

from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime
from typing import Any

from comporta.model.contexts import midnight
from comporta.sources.visit import Visit

_CONVERTED_DAYS = (date(1970, 1, 3), date(2038, 1, 17))
"""Outside them, CONVERT_TZ gives back what it got."""


def knows_zone(rows: Callable[[str], Sequence[Sequence[Any]]], visit: Visit) -> bool:
    """Whether the server knows the tenant's zone. Its zone tables may be empty or out of date."""
    zone, window = visit.zone, visit.window
    first, last = _CONVERTED_DAYS
    days = [day for day in (window.first, window.after) if first < day < last] if window else []
    instants = [datetime.now(UTC).replace(microsecond=0), *(midnight(day, zone).astimezone(UTC) for day in days)]
    clocks = ", ".join(f"CONVERT_TZ('{each:%Y-%m-%d %H:%M:%S}', '+00:00', '{zone.key}')" for each in instants)
    return list(rows(f"SELECT {clocks}")[0]) == [each.astimezone(zone).replace(tzinfo=None) for each in instants]
