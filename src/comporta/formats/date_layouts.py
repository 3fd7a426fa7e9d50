"""Where the day, the month and the other fields stand in a shape of date."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from comporta.model.dotnet import FORMAT_PIECE, STANDARD_FORMATS

DAY_FIRST, MONTH_FIRST = "day first", "month first"
"""In place of a .NET format: any of the usual ways to write a date in that order."""
UNIX = {"unix": 6, "unixms": 3}
"""The digits that a count of each unit lacks to be one of microseconds."""
SERIAL = "excel"
"""A spreadsheet's count of days."""

_NAMES = (
    *("janeiro january", "fevereiro february", "março marco march", "abril april", "maio may", "junho june"),
    *("julho july", "agosto august", "setembro september sept", "outubro october", "novembro november"),
    "dezembro december",
)
_MONTHS = {
    form: month for month, names in enumerate(_NAMES, start=1) for name in names.split() for form in (name, name[:3])
}
_NAME = r"(?P<name>[^\W\d]{3,9})\.?"
_HALF = r"(?P<half>[ap])\.?(?:m\.?)?"
_ZONE = r"(?:(?P<utc>Z|UTC|GMT)|(?:UTC|GMT)?(?P<sign>[-+])(?P<zone_hour>99?)(?::?(?P<zone_minute>99))?)"
_CLOCK = (
    r"(?:(?:T|,?\s+(?:(?:-|às)\s+)?)(?P<hour>99?)[:h](?P<minute>99)(?::(?P<second>99)(?:[.,](?P<fraction>9{1,9}))?)?"
    rf"(?:\s*{_HALF})?(?:\s*{_ZONE})?)?"
)
_ANY_ORDER = (
    r"(?P<year>9999)(?P<gap>[-/.])(?P<month>99?)(?P=gap)(?P<day>99?)",
    rf"(?P<day>99?)(?:[-/ ]| de ){_NAME}(?:[-/ ]|, | de )(?P<year>9999|99)",
    rf"{_NAME} (?P<day>99?),? (?P<year>9999)",
)
# With another mark than a slash, three short numbers are more likely a code or a version.
_YEAR = r"(?P<year>9999|(?<=/)99)"
_ORDERED = {
    DAY_FIRST: rf"(?P<day>99?)(?P<gap>[-/.])(?P<month>99?)(?P=gap){_YEAR}(?P<ordered>)",
    MONTH_FIRST: rf"(?P<month>99?)(?P<gap>[-/])(?P<day>99?)(?P=gap){_YEAR}(?P<ordered>)",
}
_FIELDS = {"d": "day", "M": "month", "H": "hour", "h": "hour", "m": "minute", "s": "second"}
_NUMBERS = ("year", "month", "day", "hour", "minute", "second", "fraction", "zone_hour", "zone_minute")


class Layout(NamedTuple):
    spans: tuple[tuple[str, int, int], ...]
    """Each field that is written in digits, with its first byte and its length."""
    month: int
    """For a month that is not."""
    half: str
    """`a` or `p` on a 12-hour clock."""
    zone: int
    """The sign of the offset; 0 without one."""
    ordered: bool
    """Another order of day and month would fit the shape too."""


@lru_cache(maxsize=8192)
def layout_of(shape: str, format: str) -> Layout | None:
    shape = shape.replace("0", "9")
    found = next(filter(None, (pattern.fullmatch(shape) for pattern in _patterns(format))), None)
    if found is None:
        return None
    groups = found.groupdict()
    month = _MONTHS.get(groups["name"].lower()) if groups.get("name") else 1
    if month is None:
        return None
    spans = tuple(
        (name, len(shape[: found.start(name)].encode()), len(groups[name])) for name in _NUMBERS if groups.get(name)
    )
    zone = -1 if groups.get("sign") == "-" else int(bool(groups.get("sign") or groups.get("utc")))
    return Layout(spans, month, (groups.get("half") or "").lower(), zone, "ordered" in groups)


@lru_cache
def _patterns(format: str) -> list[re.Pattern[str]]:
    if format in _ORDERED:
        return [re.compile(day + _CLOCK, re.IGNORECASE) for day in (*_ANY_ORDER, _ORDERED[format])]
    # A spreadsheet's own dates arrive as ISO text, whatever format its text cells have.
    return [
        re.compile(each, re.IGNORECASE) for each in (_pattern(format), _ANY_ORDER[0].replace("[-/.]", "-") + _CLOCK)
    ]


def _pieces(format: str) -> Iterator[tuple[str, str]]:
    """Each is a field, such as `dd`, or else a literal."""
    for piece in FORMAT_PIECE.finditer(STANDARD_FORMATS.get(format, format)):
        quoted = re.sub(r"\\(.)", r"\1", piece["quoted"] or "")
        yield piece["field"] or piece["single"] or "", piece["escaped"] or piece["plain"] or quoted


def _pattern(format: str) -> str:
    pattern = ""
    for field, literal in _pieces(format):
        if field.startswith("F") and pattern.endswith(r"\."):
            pattern = pattern.removesuffix(r"\.") + rf"(?:\.{_field(field)})?"
        else:
            pattern += _field(field) if field else re.escape(re.sub("[0-9]", "9", literal))
    return pattern


def _field(field: str) -> str:
    letter, width = field[0], len(field)
    match letter:
        case "d" if width > 2:
            return r"[^\W\d]+(?:-feira)?\.?"
        case "M" if width > 2:
            return _NAME
        case "y":
            return "(?P<year>99)" if width <= 2 else "(?P<year>9999)"
        case "f" | "F":
            return f"(?P<fraction>9{{1,{width}}})"
        case "t":
            return _HALF
        case "z":
            return _ZONE
        case "K":
            return _ZONE + "?"
    return f"(?P<{_FIELDS[letter]}>99?)" if letter in _FIELDS else re.escape(field)


def is_readable(format: str) -> bool:
    """Whether a .NET format says enough to read a date by: a year and a month, and no field twice."""
    try:
        groups = _patterns(format)[0].groupindex
    except re.error:
        return False
    return "year" in groups and ("month" in groups or "name" in groups)


def order_of(format: str) -> str | None:
    """The order that a .NET format shows, unless it starts with the year."""
    letters = "".join(
        field[0] for field, _literal in _pieces(format) if field in ("d", "dd") or field[:1] in ("M", "y")
    )
    return {"dMy": DAY_FIRST, "Mdy": MONTH_FIRST}.get(letters)
