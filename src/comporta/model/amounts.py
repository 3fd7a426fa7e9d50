"""Durations and percentages as users write them: `10m`, `7d`, `50%`."""

import re
from datetime import timedelta
from decimal import Decimal

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def duration(text: str) -> timedelta | None:
    found = re.fullmatch(r"([0-9]{1,6}) ?([smhd])", text.strip())
    return timedelta(**{_UNITS[found[2]]: int(found[1])}) if found else None


def percentage(text: str) -> Decimal | None:
    found = re.fullmatch(r"([0-9]{1,3}(?:\.[0-9]+)?) ?%", text.strip())
    return Decimal(found[1]) if found and Decimal(found[1]) <= 100 else None


def lookback(value: str | int) -> timedelta | int | None:
    """A duration for a cursor of time, or a count for a numeric one."""
    text = str(value).strip()
    return int(text) if re.fullmatch(r"[0-9]{1,30}", text) else duration(text)
