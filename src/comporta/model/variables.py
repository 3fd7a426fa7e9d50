"""The one mechanism that puts variables into text. A kind of field differs only in its `Landing`."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import Any

from comporta.model.dotnet import format_date, says_utc
from comporta.model.errors import DataError, RefusedError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.tidying import Tidying
from comporta.model.values import to_json

NAME = re.compile(r"[^\W\d]\w*")
PLACEHOLDER = re.compile(rf"\{{({NAME.pattern})(?::([^\s{{}}][^{{}}\n]*))?\}}")
_OFFSET = r"(?P<sign>[+-]|%2B)(?P<hours>0\d|1[0-4])(?:(?::|%3A)?(?P<minutes>[0-5]\d))?"
_ZONE_AFTER = re.compile(
    r"(?P<rest>(?:[T ]?(?:\{LastDataPoint:[^{}]+\}|[:.]?\d\d[\d:.]*(?![\d:.]))|:){0,6})"
    rf"(?: ?(?:UTC|GMT)?{_OFFSET}|[Zz]| ?UTC| ?GMT)(?![\w:])"
)
"""`rest` is the part of the time that is written outside the braces, or in further ones."""
_ZONE_WITHIN = re.compile(rf"[msfF0]\W?{_OFFSET}\W?\Z")
SYSTEM = frozenset(
    {"StartDate", "EndDate", "LastDataPoint", "LoadType", "LoadTypeField", "LoadContext"}
    | {"FlowId", "TenantId", "FlowHash", "RunMode"}
)


@dataclass(frozen=True)
class EndOfDay:
    """The last instant of a day, which prints as that day."""

    day: date


@dataclass(frozen=True)
class EmptyCursor:
    numeric: bool | None = None
    """None while the table does not tell the column's type."""
    stand_in: Any = None
    """What a Configurator made of the empty cursor, under a name of its own."""


@dataclass(frozen=True)
class MissingSecret:
    """A secret variable whose value was never pushed, as in a fresh clone."""


@dataclass(frozen=True)
class Deferred:
    """A variable that stays as written until the source is reached, as `{Changed}` does."""


class BoundSecret:
    """A secret variable with `hosts`. Only code that checks where it goes takes out its value.

    It is no dataclass, so that nothing prints or serializes it.
    """

    def __init__(self, name: str, hosts: list[str], value: Any) -> None:
        self.name, self.hosts, self.value = name, hosts, value

    def misused(self) -> RefusedError:
        if not self.hosts:
            return RefusedError(
                _("the secret {name} was given for a credential, so it cannot be used here.", name=self.name),
                _("Name that credential, or keep a secret for this use in another variable."),
            )
        hosts = ", ".join(self.hosts)
        return RefusedError(
            _("the secret {name} is bound to {hosts}, so it cannot be used here.", name=self.name, hosts=hosts),
            _("It works in an HTTPRequest's URL, Query, Headers, Body and Auth, and as a connection URL or its login."),
        )


@dataclass(frozen=True)
class Placeholder:
    start: int
    end: int
    name: str
    format: str | None
    raw: bool
    zone: tzinfo | None = None
    """The zone that is written out after the time, as in `{LastDataPoint:s}Z`."""

    def shifted(self, value: Any) -> Any:
        """A zoned cursor, moved to the zone that the text says it is in."""
        is_zoned = self.name == "LastDataPoint" and isinstance(value, datetime) and value.tzinfo
        return value.astimezone(self.zone) if is_zoned and self.zone else value


@dataclass
class Rendering:
    """The variables at hand, and what was seen while putting them into one node's options."""

    values: Mapping[str, Any]
    zones: Mapping[str, tzinfo] = field(default_factory=dict)
    """Of the variables that show no zone and yet are known to be on the tenant's clock, as a window's days are."""
    used: set[str] = field(default_factory=set)
    unknown: list[str] = field(default_factory=list)
    unsafe_bounds: list[str] = field(default_factory=list)
    """Inclusive bounds on EndDate that could not be made to cover the whole last day."""
    in_sql: set[str] = field(default_factory=set)
    """The variables that were put into SQL text."""
    essence: list[str] = field(default_factory=list)
    """The texts as written, less what cannot change their meaning."""
    tidying: Tidying = field(default_factory=Tidying)
    """Of the extractor whose query is written, by the names that its conditions use."""


Landing = Callable[[str, Rendering], str]
Escape = Callable[[Placeholder, str], str]


def placeholders(text: str) -> Iterator[Placeholder]:
    for found in PLACEHOLDER.finditer(text):
        pattern = found[2] or ""
        raw = pattern == "raw" or pattern.endswith(":raw")
        pattern = pattern[:-4] if raw else pattern
        yield Placeholder(found.start(), found.end(), found[1], pattern or None, raw, _zone(pattern, text, found.end()))


def _zone(pattern: str, text: str, end: int) -> tzinfo | None:
    """The zone that closes the time of which the pattern prints all or a part."""
    after = _ZONE_AFTER.match(text, end) if pattern else None
    whole = pattern + (after["rest"] if after else "")
    is_timed = pattern == "s" or re.search(r"HH|mm|ss|\d:\d", whole)
    if not (is_timed and (written := _ZONE_WITHIN.search(pattern) or after)):
        return None
    offset = timedelta(hours=int(written["hours"] or 0), minutes=int(written["minutes"] or 0))
    return timezone(-offset if written["sign"] == "-" else offset)


def looks_like_variable(text: str, place: Placeholder) -> bool:
    """False for braces of another syntax: a struct such as `{a:1}`, or a regular expression's `\\p{L}`."""
    other_syntax = place.format and not re.search(r"^unix(ms)?$|^[A-Za-z]$|yy|YY|MM|dd|DD|HH|mm", place.format)
    return not other_syntax and not text.endswith(("\\p", "\\P", "\\x"), 0, place.start)


def substitute(
    text: str, rendering: Rendering, escape: Escape, live: Callable[[Placeholder], bool] = lambda _place: True
) -> str:
    """Put in the variables, in one pass: no value is searched for more. Places that are not `live` stay as written."""
    pieces, position = [], 0
    for place in filter(live, placeholders(text)):
        if place.name not in rendering.values:
            if looks_like_variable(text, place):
                rendering.unknown.append(place.name)
            continue
        rendering.used.add(place.name)
        if isinstance(rendering.values[place.name], Deferred):
            continue
        value = place.shifted(rendering.values[place.name])
        printed = print_value(place.name, value, place.format, rendering.zones.get(place.name))
        pieces += [text[position : place.start], printed if place.raw else escape(place, printed)]
        position = place.end
    return "".join([*pieces, text[position:]])


def in_text(text: str, rendering: Rendering) -> str:
    """The landing of a field that has no syntax of its own."""
    rendering.essence.append(text)
    return substitute(text, rendering, lambda _place, printed: printed)


def as_written(text: str, rendering: Rendering) -> str:
    """The landing of a field whose node puts the variables in by itself."""
    rendering.essence.append(text)
    return text


def in_code(text: str, rendering: Rendering) -> str:
    """The landing of a script, which is given its variables as values and names them bare."""
    named = [name for name in NAME.findall(text) if name in rendering.values]
    for name in named:
        if isinstance(value := rendering.values[name], BoundSecret):
            raise value.misused()
    rendering.used.update(named)
    return as_written(text, rendering)


def typed_value(name: str, value: Any, zone: tzinfo) -> Any:
    """A variable as code gets it. Every date is a datetime, on the tenant's wall clock."""
    _require_usable(name, value)
    match value:
        case EmptyCursor() if value.stand_in is not None:
            return typed_value(name, value.stand_in, zone)
        case EmptyCursor():
            return 0 if value.numeric else datetime(1901, 1, 1)
        case datetime() if value.tzinfo:
            return value.astimezone(zone).replace(tzinfo=None)
        case EndOfDay() | date():
            return _instant(value)
    return value


def _require_usable(name: str, value: Any) -> None:
    """Raises for a secret that has no value, or that is bound to hosts."""
    if isinstance(value, MissingSecret):
        cause = _("the variable {name} has no value in this tenant.", name=name)
        raise DataError(
            cause,
            advise(
                _("Write its value in variables/tenant.yaml and push, or use: comporta variable set"),
                _("Give it a value among the tenant's variables."),
                "variables",
            ),
        )
    if isinstance(value, BoundSecret):
        raise value.misused()


def environment_note(name: str) -> str:
    """A sentence, with a leading space, on why an `ENV_` variable may be missing. Empty for other names."""
    if not name.startswith("ENV_"):
        return ""
    return " " + _(
        "On a server's built-in agent it exists only if the server was started with --allow-env {name}.",
        name=name.removeprefix("ENV_"),
    )


def print_value(name: str, value: Any, pattern: str | None = None, zone: tzinfo | None = None) -> str:
    _require_usable(name, value)
    if isinstance(value, EmptyCursor) and value.stand_in is not None:
        value = value.stand_in
    elif isinstance(value, EmptyCursor):
        value = 0 if value.numeric and pattern is None else date(1901, 1, 1)
    if value is None:
        return ""
    return plain(value) if pattern is None else _formatted(name, value, pattern, zone)


def listed(name: str, value: Any) -> list[Any]:
    """The items of a variable that stands for several: a Configurator's list, or text with commas."""
    _require_usable(name, value)
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value if isinstance(value, list) else [] if value is None else [value]


def plain(value: Any) -> str:
    match value:
        case bool():
            return str(value).lower()
        case float():
            return format(Decimal(repr(value)), "f")
        case Decimal():
            return format(value, "f")
        case EndOfDay():
            return value.day.isoformat()
        case datetime() if value.time() == time() and value.tzinfo is None:
            return value.date().isoformat()
        case datetime():
            return value.isoformat(sep=" ")
        case list():
            return ", ".join(map(plain, value))
        case dict():
            return to_json(value)
        case BoundSecret():
            raise value.misused()
    return str(value)


def _formatted(name: str, value: Any, pattern: str, zone: tzinfo | None) -> str:
    instant = _instant(value)
    if instant is None:
        raise DataError(
            _("the variable {name} is not a date, so the format {pattern} does not apply.", name=name, pattern=pattern),
            _("Remove the format, or give the variable a date such as 2026-08-11."),
        )
    if pattern in ("unix", "unixms"):
        elapsed = instant.replace(tzinfo=instant.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)
        return str(elapsed // timedelta(milliseconds=1 if pattern == "unixms" else 1000))
    if says_utc(pattern):
        # Any other time without a zone goes out as it came in. Where clocks go back, a day ends at the later hour.
        if zone and not instant.tzinfo and not isinstance(value, str):
            instant = instant.replace(tzinfo=zone, fold=isinstance(value, EndOfDay))
    elif name == "LastDataPoint" and instant.tzinfo:
        # Where clocks go back, a database reads a time without its offset as the later of two.
        twice = instant.replace(fold=1).astimezone(UTC) - instant.astimezone(UTC)
        instant = (instant.astimezone(UTC) - twice).astimezone(instant.tzinfo)
    try:
        return format_date(instant, pattern)
    except (ValueError, OverflowError):
        cause = _("{pattern}, on the variable {name}, is not a .NET date format.", name=name, pattern=pattern)
        raise DataError(cause, _("Write one such as yyyy-MM-dd HH:mm:ss.")) from None


def _instant(value: Any) -> datetime | None:
    match value:
        case EndOfDay():
            return datetime.combine(value.day, time.max)
        case datetime():
            return value
        case date():
            return datetime.combine(value, time())
        case str():
            with suppress(ValueError):
                return datetime.fromisoformat(value.strip())
    return None
