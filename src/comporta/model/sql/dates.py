"""Works out a term's value for one sample row, in which every column holds the same instant.

That tells what a bound lets through, and to which period a column is truncated, however either is spelt.
A value is None where it cannot be told.
"""

import calendar
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from operator import add, eq, ge, gt, le, lt, mod, mul, ne, sub, truediv
from typing import Any, NamedTuple

from comporta.model.contexts import MONTHS_IN
from comporta.model.errors import DataError
from comporta.model.sql.syntax import UNITS
from comporta.model.sql.terms import Term
from comporta.model.variables import PLACEHOLDER, placeholders, print_value, typed_value

STAND_INS = frozenset({"coalesce", "nvl", "isnull", "ifnull"})
CHOICES = STAND_INS | {"least", "greatest", "minvalue", "maxvalue"}
"""The functions that give one of their arguments."""
_COMPARE = {"=": eq, "<>": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
_ARITHMETIC = {"+": add, "-": sub, "*": mul, "/": truediv, "%": mod}
_FIELDS = {"yyyy": "%Y", "rrrr": "%Y", "yy": "%y", "mm": "%m", "dd": "%d"}
_FIELDS |= {"hh24": "%H", "hh": "%H", "mi": "%M", "ss": "%S"}
_LAYOUTS = {4: "%Y", 6: "%Y%m", 7: "%Y-%m", 8: "%Y%m%d", 10: "%Y-%m-%d"}
_STYLES = {112: "%Y%m%d", 23: "%Y-%m-%d", 103: "%d/%m/%Y", 111: "%Y/%m/%d", 102: "%Y.%m.%d"}
_STYLES |= dict.fromkeys((20, 21, 120, 121, 126), "%Y-%m-%d %H:%M:%S")
_DAY_ZERO = datetime(1900, 1, 1)
"""SQL Server's, as in DATEDIFF(month, 0, x)."""


class Sample(NamedTuple):
    instant: datetime
    variables: Mapping[str, Any]
    now: datetime | None = None


class Interval(NamedTuple):
    months: int = 0
    rest: timedelta = timedelta()


_BUCKETS = {Interval(count): unit for unit, count in MONTHS_IN.items()}
_BUCKETS |= {Interval(0, timedelta(7)): "week", Interval(0, timedelta(1)): "day"}


class Printed(str):
    """A variable's text, which remembers its date since a format such as dd/MM/yyyy cannot be read back."""

    instant: datetime | None = None


def value(term: Term, sample: Sample) -> Any:
    try:
        return None if term.is_huge else _value(term, sample)
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, RecursionError, DataError, re.error):
        # The term does something that has no meaning for a date.
        return None


def instant(term: Term, sample: Sample) -> datetime | None:
    try:
        return _time(value(term, sample))
    except (TypeError, ValueError, OverflowError):
        return None


def compare(op: str, left: Any, right: Any) -> bool | None:
    kinds = {datetime if isinstance(each, datetime) else isinstance(each, str) for each in (left, right)}
    try:
        if datetime in kinds:
            left, right = _time(left), _time(right)
        elif len(kinds) > 1:
            left, right = float(left), float(right)
        return bool(_COMPARE[op](left, right)) if left is not None and right is not None else None
    except (TypeError, ValueError):
        return None


def truncated(time: datetime, unit: str) -> datetime:
    day = time.replace(hour=0, minute=0, second=0, microsecond=0)
    if unit in MONTHS_IN:
        return day.replace(month=day.month - (day.month - 1) % MONTHS_IN[unit], day=1)
    if unit == "week":
        return day - timedelta(day.weekday())
    return time - (time - day) % timedelta(**{unit + "s": 1})


def _moved(time: datetime, count: float, unit: str) -> datetime:
    return _add(time, _interval(count, unit))


def _value(term: Term, sample: Sample) -> Any:
    if term.op in ("column", "instant"):
        return sample.instant
    if term.op in ("text", "variable"):
        return _printed(term.name, sample.variables)
    if term.op == "number":
        return float(term.name)
    if term.op == "call" and not term.args:
        is_day = term.name in ("today", "current_date", "curdate")
        return None if not (term.reads_clock and sample.now) else truncated(sample.now, "day") if is_day else sample.now
    if term.op == "call" and term.name in CHOICES:
        # A fixed floor or ceiling holds in every run, and a column that has a value needs no stand-in.
        given = [value(each, sample) for each in term.args if each.columns or each.variables & sample.variables.keys()]
        choose = {"least": min, "minvalue": min, "greatest": max, "maxvalue": max}.get(term.name)
        return choose(map(_time, given)) if choose else given[0]
    if term.op == "case":
        return _case(term.args, sample)
    args = [_value(each, sample) for each in term.args]
    if None in args:
        return None
    match term.op, args:
        case "query" | "desc", [only]:
            return only
        case "union", [first, *others]:
            return first if all(each == first for each in others) else None
        case "cast", [only]:
            return _cast(only, term.name)
        case "interval", [amount]:
            return _interval(amount, term.name)
        case "||", _:
            return "".join(map(_text, args))
        case "call", _:
            return _call(term.name, args)
    return _calculate(term.op, *args)


def _case(args: tuple[Term, ...], sample: Sample) -> Any:
    if len(args) == 1:
        return _value(args[0], sample)
    test, then, *others = args
    holds = compare(test.op, *(_value(each, sample) for each in test.args)) if test.op in _COMPARE else None
    return None if holds is None else _value(then, sample) if holds else _case(tuple(others), sample)


def _printed(text: str, variables: Mapping[str, Any]) -> str:
    places = list(placeholders(text))
    shown = iter([print_value(place.name, variables[place.name], place.format) for place in places])
    found = Printed(PLACEHOLDER.sub(lambda _place: next(shown), text))
    time = typed_value("", variables[places[0].name], UTC) if len(places) == 1 and places[0].start == 0 else None
    if isinstance(time, datetime):
        pattern, rest = places[0].format or "yyyy-MM-dd", text[places[0].end :]
        if pattern.startswith("unix") or ("d" in pattern and "H" in pattern and not rest):
            found.instant = time if "s" in pattern or "x" in pattern else truncated(time, "minute")
        elif places[0].format and all(field in pattern for field in "yMd") and not re.search("[Hh:]", pattern):
            found.instant = datetime.fromisoformat(f"{time.date()}{rest}").replace(tzinfo=None)
    return found


def _time(given: Any) -> datetime:
    if isinstance(given, datetime):
        return given
    if isinstance(given, Printed) and given.instant:
        return given.instant
    text = _text(given).strip()
    if found := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(.*)", text):
        text = f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}{found[4]}"
    elif found := re.fullmatch(r"0?1[-/.](\d\d?)[-/.](\d{4})", text):
        text = f"{found[2]}-{found[1]:0>2}-01"
    return datetime.fromisoformat(text).replace(tzinfo=None)


def _text(given: Any) -> str:
    if isinstance(given, datetime):
        return str(given).removesuffix(" 00:00:00")
    return f"{given:.0f}" if isinstance(given, float) else str(given)


def _cast(given: Any, type: str) -> Any:
    if type == "date":
        return truncated(_time(given), "day")
    if "time" in type and type != "time":
        return _time(given)
    if type == "interval":
        return _interval(given, "")
    if "char" in type or type in ("text", "string"):
        return _text(given)
    return given if type == "zone" else given if isinstance(given, Printed) else float(given) // 1


def _interval(amount: Any, unit: str) -> Interval:
    if not unit:
        parts = re.findall(r"([-+]?[\d.]+)([a-z]+)", amount.lower().replace(" ", ""))
        if re.search(r"\d:", amount) or not parts:
            raise ValueError(amount)
        found = [_interval(count, UNITS[name]) for count, name in parts]
        return Interval(sum(each.months for each in found), sum((each.rest for each in found), timedelta()))
    if unit in MONTHS_IN:
        return Interval(int(float(amount)) * MONTHS_IN[unit])
    return Interval(0, timedelta(**{unit + "s": float(amount)}))


def _add(time: datetime, step: Interval, sign: int = 1) -> datetime:
    year, month = divmod(time.year * 12 + time.month - 1 + sign * step.months, 12)
    day = min(time.day, calendar.monthrange(year, month + 1)[1])
    return time.replace(year=year, month=month + 1, day=day) + sign * step.rest


def _calculate(op: str, left: Any, right: Any) -> Any:
    if op in "+*" and isinstance(left, float | Interval) and isinstance(right, datetime | Interval):
        left, right = right, left
    if isinstance(left, Interval) and op == "*":
        return Interval(int(left.months * right), left.rest * right)
    if op in "+-" and (isinstance(right, Interval) or (isinstance(left, datetime) and isinstance(right, float))):
        return _add(_time(left), right if isinstance(right, Interval) else _interval(right, "day"), int(op + "1"))
    if op == "+" and isinstance(left, str) and isinstance(right, str):
        return left + right
    return _ARITHMETIC[op](left, right) if isinstance(left, float) and isinstance(right, float) else None


def _pattern(text: str) -> str:
    """Any database's format of a date, as strftime's."""
    if "%" in text:
        return text.replace("%i", "%M").replace("%s", "%S").replace("%F", "%Y-%m-%d")
    text = re.sub(r"(?<=HH:)mm", "mi", text).lower()
    found = re.sub("|".join(_FIELDS), lambda field: _FIELDS[field[0]], text)
    if re.search(r"(?<!%)[a-z]", found):
        raise ValueError(text)
    return found


def _formatted(*args: Any) -> str:
    time, pattern = args if isinstance(args[0], datetime) or "%" not in args[0] else args[::-1]
    return _time(time).strftime(_pattern(pattern))


def _parsed(given: Any, pattern: str | None = None) -> datetime:
    if pattern and not isinstance(given, Printed) and re.fullmatch(r"(?i)yyyy[-/]?mm|mm[-/]?yyyy", pattern):
        # A column of months holds the sample's instant too.
        with suppress(ValueError):
            return truncated(_time(given), "month")
    if pattern is None or isinstance(given, datetime) or (isinstance(given, Printed) and given.instant):
        return _time(given)
    return datetime.strptime(_text(given), _pattern(pattern))


def _part(name: str, time: Any) -> float:
    time = _time(time)
    others = {"quarter": (time.month + 2) // 3, "week": time.isocalendar().week, "isodow": time.isoweekday()}
    others |= {"dow": time.isoweekday() % 7, "dayofmonth": time.day}
    others |= {"epoch": int((time - datetime(1970, 1, 1)).total_seconds())}
    name = UNITS.get(name.lower(), name.lower())
    return float(others[name] if name in others else getattr(time, name))


def _unit_and_rest(args: tuple[Any, ...]) -> tuple[str, list[Any]]:
    """The unit among a call's arguments, by default a day, and the others. Databases differ on where it stands."""
    units = [each for each in args if isinstance(each, str) and each.lower() in UNITS]
    return UNITS[units[0].lower()] if units else "day", [each for each in args if each not in units]


def _trunc(*args: Any) -> datetime:
    unit, [time] = _unit_and_rest(args)
    return truncated(_time(time), unit)


def _shift(sign: int, *args: Any) -> datetime:
    unit, (one, other) = _unit_and_rest(args)
    amount, time = (one, other) if isinstance(one, float | Interval) else (other, one)
    step = amount if isinstance(amount, Interval) else _interval(amount, unit)
    return _add(_DAY_ZERO + timedelta(time) if isinstance(time, float) else _time(time), step, sign)


def _difference(unit: str, zero: Any, time: Any) -> float:
    start, time = _DAY_ZERO + timedelta(zero) if isinstance(zero, float) else _time(zero), _time(time)
    if (unit := UNITS[unit]) in MONTHS_IN:
        return float(((time.year - start.year) * 12 + time.month - start.month) // MONTHS_IN[unit])
    return float((time - start) // timedelta(**{unit + "s": 1}))


def _last_day(time: Any, unit: Any = "month") -> datetime:
    time, unit = (_moved(_time(time), unit, "month"), "month") if isinstance(unit, float) else (_time(time), unit)
    return _moved(truncated(time, unit), 1, unit) - timedelta(1)


def _as_interval(step: Any) -> Any:
    return _interval(step, "") if isinstance(step, str) else step


def _bin(step: Any, time: Any, origin: Any) -> datetime:
    return _time(time) - (_time(time) - _time(origin)) % timedelta(seconds=_as_interval(step).rest.total_seconds())


def _date(given: Any, *modifiers: str) -> datetime:
    """A call of `date` or `datetime`, with SQLite's modifiers."""
    time = _time(given)
    for word in modifiers:
        time = truncated(time, word[9:]) if word.startswith("start of ") else _add(time, _interval(word, ""))
    return time


def _cut(given: Any, start: float, count: float) -> str | None:
    """A part of a text. For a column that holds its date as text, the part's length tells the layout."""
    if isinstance(given, datetime):
        return given.strftime(_LAYOUTS[int(count)]) if start == 1 else None
    return str(given)[int(start) - 1 : int(start + count) - 1]


_CALLS: dict[str, Any] = {
    "date|to_days": lambda *args: truncated(_date(*args), "day"),
    "datetime|timestamp": _date,
    "min|max|any_value": lambda only: only,
    "to_date|to_timestamp(_tz)?|str_to_date|strptime|from_unixtime": _parsed,
    "parse_(date|datetime|timestamp)": lambda pattern, given: _parsed(given, pattern),
    "to_char|date_format|format|strftime|format_(date|datetime|timestamp)": _formatted,
    "convert": lambda time, style, width=30: _time(time).strftime(_STYLES[style])[: int(width)],
    "trunc|(date|datetime|timestamp)_?trunc": _trunc,
    "(date|datetime|timestamp)_?add|adddate": lambda *args: _shift(1, *args),
    "(date|datetime|timestamp)_sub|subdate": lambda *args: _shift(-1, *args),
    "add_months": lambda time, count: _moved(_time(time), count, "month"),
    "datediff": _difference,
    "time_bucket": lambda step, time: truncated(_time(time), _BUCKETS[_as_interval(step)]),
    "date_bin": _bin,
    "first_day": _trunc,
    "last_day|eomonth": _last_day,
    "extract|date_?part": _part,
    "make_date|datefromparts": lambda year, month, day: datetime(int(year), int(month), int(day)),
    "mdy": lambda month, day, year: datetime(int(year), int(month), int(day)),
    "makedate": lambda year, day: datetime(int(year), 1, 1) + timedelta(day - 1),
    "weekday": lambda time: float(_time(time).weekday()),
    "concat": lambda *args: "".join(map(_text, args)),
    "replace": lambda given, old, new: given.replace(old, new),
    "nullif": lambda given, other: given if other == "" else None,
    "lpad": lambda given, width, fill: _text(given).rjust(int(width), fill),
    "left": lambda given, count: _cut(given, 1, count),
    "substr(ing)?": _cut,
}


def _call(name: str, args: list[Any]) -> Any:
    if name == "date" and len(args) == 3 and isinstance(args[0], float):
        name = "make_date"
    found = next((call for names, call in _CALLS.items() if re.fullmatch(names, name)), None)
    return found(*args) if found else _part(name, *args)
