"""What a spreadsheet's number says under a format that makes it a date, a time, a code or money."""

import re
from datetime import datetime, timedelta
from functools import lru_cache

from comporta.formats.numbers import SURE_POINT

BUILT_IN = {
    **dict.fromkeys((14, 15, 16, 17, 22), "d/m/y"),
    **dict.fromkeys((18, 19, 20, 21, 45, 47), "h:mm"),
    46: "[h]:mm",
    **dict.fromkeys((5, 6, 7, 8, 42, 44), "$0"),
}
"""The formats of dates, times and money that a workbook names by number alone."""
_LITERAL = r'"[^"]*"|\\.|[_*].|\[(?![hms]+\])[^\]]*\]'
_DAY_ZERO = datetime(1899, 12, 30)
_DAYS_TO_1904 = 1462
_LEAP_DAY = 60
"""29 February 1900, which spreadsheets count and the calendar does not."""
_LONGEST_DURATION = 10_000
_LAST_DAY = 2_957_003
_AS_LONG_AS_A_CODE = 10**10


@lru_cache(maxsize=1024)
def meaning(format: str) -> str | None:
    """`date`, `clock`, `duration`, `code` or `money`. None if the format only dresses a number."""
    bare = re.sub(rf"{_LITERAL}|(?<=s)\.0+", "", format.lower()).split(";")[0]
    if re.search("[0#?]", bare):
        if re.search(r"(?<!\[)\$|\[\$[^-]|€", format):
            return "money"
        return "code" if re.fullmatch(r"[-/()# ]*(0[-/()# ]*){2,}", bare) and not re.search("[$%]", format) else None
    if "[" in bare:
        return "duration"
    if re.search("[dy]", bare):
        return "date"
    return "clock" if re.search("[hs]", bare) else "date" if "m" in bare else None


def shown(value: float, format: str, from_1904: bool) -> str | None:
    """None if the number is only a number."""
    kind = meaning(format)
    if kind == "money":
        return f"{value:.0f}{SURE_POINT}00" if _AS_LONG_AS_A_CODE <= value < 1e15 and value.is_integer() else None
    if kind == "code":
        return _code(int(value), format) if value >= 0 and value.is_integer() else None
    day = value + _DAYS_TO_1904 * from_1904
    if kind is None or not -_DAY_ZERO.toordinal() + 1 < day < _LAST_DAY + _DAYS_TO_1904 + 1:
        return None
    if kind == "duration" or 0 < value < 1 or (kind == "clock" and value < _LONGEST_DURATION):
        return duration_text(round(value * 86_400, 3))
    if day == 0 or int(day) == _LEAP_DAY:
        return "1900-02-29" if day else "1900-01-00"
    moment = _DAY_ZERO + timedelta(days=0 < day < _LEAP_DAY, milliseconds=round(day * 86_400_000))
    return str(moment.date() if value.is_integer() else moment)


def duration_text(seconds: float) -> str:
    minutes, rest = divmod(round(abs(seconds) * 1_000_000), 60_000_000)
    sign = "-" if seconds < 0 and (minutes or rest) else ""
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{str(timedelta(microseconds=rest))[5:]}"


def _code(value: int, format: str) -> str:
    """The digits fill the format from the right. One for both CPF and CNPJ has a section for each."""
    first, *others = format.split(";")
    if others and (bound := re.search(r"\[([<>])(=?)([0-9]+)\]", first)):
        holds = bool(bound[2]) if value == int(bound[3]) else (value < int(bound[3])) == (bound[1] == "<")
        first = first if holds else others[0]
    digits, text = str(value), ""
    pieces = re.findall(rf"{_LITERAL}|.", first)
    opening = next((place for place, piece in enumerate(pieces) if piece in "0#"), None)
    for place, piece in reversed(list(enumerate(pieces))):
        if piece in "0#":
            cut = 0 if place == opening else -1
            text, digits = (digits[cut:] or piece.strip("#")) + text, digits[:cut]
        elif piece[0] not in "[_*":
            text = piece.strip('"').removeprefix("\\") + text
    return digits if opening is None else text
