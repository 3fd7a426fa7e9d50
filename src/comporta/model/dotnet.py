"""Date formats of .NET, in the invariant culture."""

import re
from datetime import UTC, datetime, timedelta

# Not from `calendar`, whose names follow the locale.
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
STANDARD_FORMATS = {
    "d": "MM/dd/yyyy",
    "D": "dddd, dd MMMM yyyy",
    "f": "dddd, dd MMMM yyyy HH:mm",
    "F": "dddd, dd MMMM yyyy HH:mm:ss",
    "g": "MM/dd/yyyy HH:mm",
    "G": "MM/dd/yyyy HH:mm:ss",
    "s": "yyyy-MM-dd'T'HH:mm:ss",
    "t": "HH:mm",
    "T": "HH:mm:ss",
    "u": "yyyy-MM-dd HH:mm:ss'Z'",
    "U": "dddd, dd MMMM yyyy HH:mm:ss",
    **dict.fromkeys("mM", "MMMM dd"),
    **dict.fromkeys("oO", "yyyy-MM-dd'T'HH:mm:ss.fffffffK"),
    **dict.fromkeys("rR", "ddd, dd MMM yyyy HH:mm:ss 'GMT'"),
    **dict.fromkeys("yY", "yyyy MMMM"),
}
FORMAT_PIECE = re.compile(
    r"""(?P<field>(?P<letter>[dfFghHmMstyz])(?P=letter)*|K)
      | %(?P<single>[^%'"\\])
      | (?P<quote>['"])(?P<quoted>(?:\\.|(?!(?P=quote))[^\\])*)(?P=quote)
      | \\(?P<escaped>.)
      | (?P<plain>[^%'"\\])""",
    re.VERBOSE | re.DOTALL,
)
_UTC_MARK = re.compile(r"""(?:Z|Z['"]|(?:GMT|UTC)['"]|UTC|\+00:?00['"]?)\Z""")


def says_utc(pattern: str) -> bool:
    """Whether the text that it gives claims to be in UTC, as one that ends in Z does."""
    return pattern in ("r", "R", "u", "U") or (len(pattern) > 1 and bool(_UTC_MARK.search(pattern)))


def format_date(value: datetime, pattern: str) -> str:
    """Raises ValueError where .NET raises FormatException. Unlike .NET, it makes a closing Z true of a zoned value."""
    if value.tzinfo and says_utc(pattern):
        value = value.astimezone(UTC)
    if len(pattern) == 1:
        if pattern not in STANDARD_FORMATS:
            raise ValueError(pattern)
        pattern = STANDARD_FORMATS[pattern]
    text, position = "", 0
    while position < len(pattern):
        piece = FORMAT_PIECE.match(pattern, position)
        if piece is None:
            raise ValueError(pattern)
        position = piece.end()
        if field := piece["field"] or piece["single"]:
            printed = _field(value, field)
            text = text.removesuffix(".") if field[0] == "F" and not printed else text + printed
        elif piece["quote"]:
            text += re.sub(r"\\(.)", r"\1", piece["quoted"])
        else:
            text += piece["escaped"] or piece["plain"]
    return text


def _field(value: datetime, field: str) -> str:
    width = len(field)
    match field[0]:
        case "d" | "M" if width > 2:
            name = _DAYS[value.weekday()] if field[0] == "d" else _MONTHS[value.month - 1]
            return name[:3] if width == 3 else name
        case "d" | "M" | "h" | "H" | "m" | "s":
            numbers = (value.day, value.month, value.hour % 12 or 12, value.hour, value.minute, value.second)
            return str(numbers["dMhHms".index(field[0])]).zfill(min(width, 2))
        case "y":
            return str(value.year % 100 if width <= 2 else value.year).zfill(width)
        case "f" | "F":
            if width > 7:
                raise ValueError(field)
            digits = f"{value.microsecond:06}0"[:width]
            return digits if field[0] == "f" else digits.rstrip("0")
        case "t":
            return ("AM" if value.hour < 12 else "PM")[:width]
        case "g":
            return "A.D."
        case "K":
            return _field(value, "zzz") if value.tzinfo else ""
        case "z":
            offset = value.utcoffset() or timedelta()
            hours, minutes = divmod(abs(offset) // timedelta(minutes=1), 60)
            sign = "-" if offset < timedelta() else "+"
            return sign + str(hours).zfill(min(width, 2)) + (f":{minutes:02}" if width > 2 else "")
    return field
