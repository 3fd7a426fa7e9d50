"""What the values of one JSON field say of its type."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.convert import cast
from comporta.columnar.types import INSTANT, MAX_DIGITS, WALL_TIME, is_time
from comporta.formats.declared import Declared
from comporta.formats.notes import Notes
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.values import number_text, to_json

_DAY = r"^(?:[1-9]\d{3}|0[1-9]\d\d|00[1-9]\d|000[1-9])-\d\d-\d\d"
_TIME = r"[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?"
_ISO = {
    pa.date32(): _DAY + "$",
    WALL_TIME: f"{_DAY}(?:{_TIME})?$",
    INSTANT: _DAY + _TIME + r"(?:Z|[-+]\d\d(?::?\d\d)?)$",
}
_SPARE_ZEROS = r"(\.\d{6})0+(\D|$)"
_DATELIKE = (
    r"^(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](?:\d\d?|\pL{3,9})[-/. ]\d{4}|\d\d?/\d\d?/\d\d|\pL{3,9} \d\d?, \d{4})"
    r"(?:[T ]\d\d?:.*)?$"
)
_SAMPLE = 1000
_LONG = 2**63


@dataclass
class JsonColumn:
    name: str
    kinds: set[type] = field(default_factory=set)
    whole: int = 0
    """The most digits before a point."""
    scale: int = 0
    longest: str = ""
    beyond_long: bool = False
    has_empty: bool = False
    times: list[pa.DataType] | None = None
    """The types of time that every text so far fits; None before the first that is not empty."""
    filled: int = 0
    datelike: int = 0
    """Of those texts, which are a sample."""
    example: str = ""
    firsts: dict[type, str] = field(default_factory=dict)
    """A value of each kind, as JSON."""

    def see(self, values: list[Any]) -> pa.Array:
        """Gives the values as text."""
        kinds = set(map(type, values)) - {type(None)}
        only_texts = kinds == {str}
        if str in kinds and not any(value for value in values if type(value) is str):
            # Some sources write a null so, among numbers too.
            kinds, self.has_empty = kinds - {str}, True
        for kind in sorted(kinds - self.kinds, key=str):
            self.firsts[kind] = to_json(next(value for value in values if type(value) is kind))[:40]
        self.kinds |= kinds
        if kinds and kinds <= {int, Decimal}:
            self.beyond_long |= any(not -_LONG <= value < _LONG for value in values if type(value) is int)
        if not only_texts:
            values = [_text(value) for value in values]
        try:
            texts = pa.array(values, pa.string())
        except UnicodeError:
            raise DataError(
                _("the field {name} holds half of a Unicode character.", name=self.name),
                _("Have the source stop cutting its texts short."),
            ) from None
        if kinds and kinds <= {int, Decimal}:
            self._measure(_filled(texts).drop_null())
        elif kinds == {str} and len(filled := _filled(texts).drop_null()):
            self.times = [type for type in (_ISO if self.times is None else self.times) if _fits(filled, type)]
            sample = filled[:_SAMPLE]
            dates = sample.filter(pc.match_substring_regex(sample, _DATELIKE))
            self.filled, self.datelike = self.filled + len(sample), self.datelike + len(dates)
            self.example = self.example or (dates[0].as_py() if len(dates) else "")
        return texts

    def _measure(self, texts: pa.Array) -> None:
        parts = pc.extract_regex(texts, r"^-?0*(?P<whole>\d*)\.?(?P<fraction>\d*)$")
        lengths = pc.binary_length(texts)
        self.longest = max(self.longest, texts[pc.index(lengths, pc.max(lengths)).as_py()].as_py(), key=len)
        if parts.null_count:
            self.whole, self.longest = MAX_DIGITS + 1, texts.filter(parts.is_null())[0].as_py()
            return
        whole, fraction = (pc.max(pc.binary_length(part)).as_py() for part in parts.flatten())
        self.whole, self.scale = max(self.whole, whole), max(self.scale, fraction)

    def type(self, declared: Declared | None, before: str | None, notes: Notes) -> pa.DataType | None:
        """None where the texts have yet to be read as declared. `before` is the type of the last load."""
        numbers = bool(self.kinds) and self.kinds <= {int, Decimal}
        if declared is not None:
            # A JSON number's point is never a thousands mark.
            if not numbers or declared.kind not in ("decimal", "double", "integer"):
                return None
            if declared.kind == "decimal":
                return pa.decimal128(*declared.size) if declared.size else self._decimal()
            return pa.float64() if declared.kind == "double" else pa.int64()
        if before == "string" and self.kinds == {str} and self.times:
            return pa.string()
        if not self.kinds:
            return pa.string() if self.has_empty and before in (None, "string") else pa.null()
        if numbers:
            return pa.int64() if self.kinds == {int} and not self.beyond_long else self._decimal()
        if self.kinds == {str} and self.times:
            return self.times[0]
        if len(self.kinds) > 1:
            message = _(
                "the column {column} is text, as it mixes kinds of value, such as {values}. Declare its type in Types.",
                column=self.name,
                values=", ".join(self.firsts.values()),
            )
            # Amounts would sum and sort wrongly. Codes and flags are right as text.
            notes.warn("column-as-text", message, Decimal in self.kinds)
        elif self.datelike * 2 > self.filled:
            message = _(
                "the column {column} is text, as its dates, such as {value}, are not all ISO 8601 to the microsecond. "
                "Declare it in Types: as text, or as a date such as date(dd/MM/yyyy).",
                column=self.name,
                value=self.example,
            )
            notes.warn("column-as-text", message, False)
        return pa.bool_() if self.kinds == {bool} else pa.string()

    def _decimal(self) -> pa.DataType:
        if self.whole + self.scale > MAX_DIGITS:
            raise DataError(
                _(
                    "the numbers of {name}, such as {value}, need more than 38 digits.",
                    name=self.name,
                    value=self.longest,
                ),
                _("Declare it in Types: as text to keep every digit, or as double."),
            )
        return pa.decimal128(MAX_DIGITS, self.scale)

    def converted(self, texts: pa.Array, type: pa.DataType) -> pa.Array:
        if type == pa.null():
            return pa.nulls(len(texts))
        if is_time(type):
            return _as_time(_filled(texts), type)
        if self.has_empty and type != pa.string():
            texts = _filled(texts)
        if type == pa.int64() and Decimal in self.kinds:
            texts = pc.replace_substring_regex(texts, r"\.0+$", "")
        return cast(texts, type, self.name)


def _text(value: Any) -> str | None:
    if value is None or type(value) is str:
        return value
    return number_text(value) if type(value) is Decimal else str(value).lower()


def _filled(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(texts, ""), pa.scalar(None, pa.string()), texts)


def _as_time(texts: pa.Array, type: pa.DataType) -> pa.Array:
    return pc.replace_substring_regex(texts, _SPARE_ZEROS, r"\1\2").cast(type)


def _fits(texts: pa.Array, type: pa.DataType) -> bool:
    if not all(pc.all(pc.match_substring_regex(part, _ISO[type])).as_py() for part in (texts[:1], texts)):
        return False
    try:
        _as_time(texts, type)
    except pa.ArrowInvalid:
        return False
    return True
