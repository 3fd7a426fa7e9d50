"""What the cursor column held in the rows that went by."""

import re
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.times import as_column_value
from comporta.columnar.types import INSTANT, is_number, is_time
from comporta.model.writer_state import NullRows

_YEAR_LAST = re.compile(
    r"(\d\d?[-/. ])?(\d\d?|[^\W\d]{3,9})[-/. ]\d{4}\b|\d\d?[-/]\w{1,3}[-/]\d\d\b|\w{3}, \d|\d{3,}/(19|20)\d\d$"
    r"|([^\W\d]{3,9} ){1,2}\d\d?,? \d{4}\b|\d\d? de \w+ de \d{4}"
)
_UNPADDED_DATE = re.compile(r"\d{4}[-/](\d\b|\d\d[-/](\d\b|\d\d[ T](\d:|.*[AaPp][Mm]$)))")
_YEAR_FIRST = re.compile(r"(19|20)\d\d([-/.]?(0[1-9]|1[0-2])([-/.]?[0-3]\d(\D.*)?)?|[-/ ]?[WQTS]\d\d?)")
_RANDOM_UUID = re.compile(r"\{?[0-9a-f]{8}-[0-9a-f]{4}-[1-5][0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}", re.IGNORECASE)
_COUNTER = re.compile(r"(\S.*?)??(?<!\d)(\d+)(\D*)")
"""What comes before the last number, that number, and what follows."""
_EIGHT_DIGITS_YEAR_LAST = re.compile(r"(0[1-9]|[12]\d|3[01])(0[1-9]|1[0-2])(19|20)\d\d")
_EIGHT_DIGITS_YEAR_FIRST = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d|00.*")
_SHORT_COUNTER = 3
"""One of so few digits and no padding will soon gain a digit, and the rows after that would never be asked for."""
_MOST_NUMBERS = 3
"""A text with more is no counter, but a code such as a ULID."""


def cursor_kind(type: pa.DataType) -> str | None:
    """Values of one kind compare with each other. None for a type that cannot be a cursor."""
    if is_time(type):
        return "instant" if type == INSTANT else "wall"
    return "number" if is_number(type) else "text" if type == pa.string() else None


def is_whole(type: pa.DataType) -> bool:
    return bool(pa.types.is_integer(type) or (pa.types.is_decimal(type) and type.scale == 0))


@dataclass
class CursorSpan:
    kind: str | None = None
    greatest: Any = None
    """A time after the run's start does not count."""
    nulls: int = 0
    null_key: int | None = None
    texts: set[str] = field(default_factory=set)
    """Of a text cursor: a few values that show its form."""

    def add(self, values: pa.Array, keys: pa.Array | None, started_at: datetime, zone: tzinfo) -> None:
        self.kind = cursor_kind(values.type)
        if values.null_count:
            last = pc.max(keys.filter(values.is_null())).as_py() if keys is not None and is_whole(keys.type) else None
            self.merge(CursorSpan(nulls=values.null_count, null_key=None if last is None else int(last)))
        if pa.types.is_floating(values.type):
            values = values.filter(pc.is_finite(values))
        elif is_time(values.type):
            start = pa.scalar(as_column_value(started_at, values.type, zone), values.type)
            values = values.filter(pc.less_equal(values, start))
        self.merge(CursorSpan(greatest=pc.max(values).as_py(), texts=_forms(values) if self.kind == "text" else set()))

    def merge(self, other: "CursorSpan") -> None:
        self.kind = self.kind or other.kind
        self.greatest = max((each for each in (self.greatest, other.greatest) if each is not None), default=None)
        self.null_key = max((each for each in (self.null_key, other.null_key) if each is not None), default=None)
        self.nulls += other.nulls
        self.texts |= other.texts

    @property
    def null_rows(self) -> NullRows | None:
        return NullRows(count=self.nulls, last_key=self.null_key) if self.nulls else None

    def misordered(self, read_all: bool) -> str | None:
        """A text that does not sort as it grows. Only among all rows does the lack of padding show."""
        texts = sorted(self.texts)
        for pattern in (_YEAR_LAST, _UNPADDED_DATE, _RANDOM_UUID):
            if odd := next(filter(pattern.match, texts), None):
                return odd
        if all(map(_EIGHT_DIGITS_YEAR_LAST.fullmatch, texts)) and not any(map(_EIGHT_DIGITS_YEAR_FIRST.match, texts)):
            return texts[-1] if texts and read_all else None
        return None if all(map(_YEAR_FIRST.fullmatch, texts)) else _miscounted(texts, read_all)


def _miscounted(texts: list[str], read_all: bool) -> str | None:
    """Of sorted texts that differ only in their numbers, one whose number has gained a digit or soon will."""
    counters = [found for text in texts if (found := _COUNTER.fullmatch(text.rstrip()))]
    forms = {re.sub(r"\d+", "0", each[0]) for each in counters}
    if len(counters) < len(texts) or len(forms) != 1 or forms.pop().count("0") > _MOST_NUMBERS:
        return None
    numbers = [[int(digits) for digits in re.findall(r"\d+", text)] for text in texts]
    if numbers != sorted(numbers):
        return texts[-1]
    if any(each[2][0] == "0" for each in counters):
        return None
    last = counters[-1][2]
    return texts[-1] if (read_all if len(last) <= _SHORT_COUNTER else last[0] == "9") else None


def _forms(values: pa.Array) -> set[str]:
    """The least and the greatest, of the shortest and of the longest."""
    values = values.filter(pc.not_equal(pc.utf8_trim_whitespace(values), ""))
    lengths = pc.utf8_length(pc.utf8_rtrim_whitespace(values))
    sizes = set(pc.min_max(lengths).as_py().values()) - {None}
    return {text for size in sizes for text in pc.min_max(values.filter(pc.equal(lengths, size))).as_py().values()}
