"""The `Types` option: the types that a user declares for columns that would otherwise be detected."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator

from comporta.formats.date_layouts import SERIAL, UNIX, is_readable
from comporta.model.i18n import _
from comporta.model.shape import invalid

_KINDS = {
    **dict.fromkeys(("text", "string", "varchar"), "text"),
    **dict.fromkeys(("integer", "int", "long", "bigint"), "integer"),
    **dict.fromkeys(("decimal", "numeric"), "decimal"),
    **dict.fromkeys(("double", "float"), "double"),
    **dict.fromkeys(("boolean", "bool"), "boolean"),
    **dict.fromkeys(("timestamp", "datetime", "timestamp_ntz"), "timestamp"),
    "timestamptz": "timestamptz",
    "date": "date",
}
TIMES = ("date", "timestamp", "timestamptz")


@dataclass(frozen=True)
class Declared:
    kind: str
    """text, integer, decimal, double, boolean, date, timestamp (no zone) or timestamptz."""
    size: tuple[int, int] | None = None
    """A decimal's precision and scale. Without them, it is as large as its values need."""
    format: str | None = None
    """How a date or time is written: a .NET format, `unix`, `unixms` or `excel`."""


def _parse_type(text: str) -> Declared | None:
    found = re.fullmatch(r"\s*(\w+)\s*(?:\((.+)\))?\s*", text)
    if not found or (kind := _KINDS.get(found[1].lower())) is None:
        return None
    if found[2] is None:
        return Declared(kind)
    if kind in TIMES:
        return Declared(kind, format=found[2].strip())
    size = re.fullmatch(r"\s*([0-9]{1,2})\s*,\s*([0-9]{1,2})\s*", found[2])
    if kind == "decimal" and size and int(size[2]) <= int(size[1]) and 0 < int(size[1]) <= 38:
        return Declared(kind, size=(int(size[1]), int(size[2])))
    return None


def _date_format(text: str) -> str:
    if not is_readable(text):
        raise invalid(_("must have a .NET date format with a year and a month, such as dd/MM/yyyy. mm is minutes."))
    return text


def _type_name(text: str) -> str:
    if (declared := _parse_type(text)) is None:
        raise invalid(
            _(
                "must be text, integer, decimal, decimal(12,2), double, boolean, date, timestamp or timestamptz. "
                "The last three may name a format, as in date(dd/MM/yyyy) or timestamptz(unix)."
            )
        )
    if declared.format and declared.format not in (*UNIX, SERIAL):
        _date_format(declared.format)
    return text


DateFormatText = Annotated[str, AfterValidator(_date_format)]
TypeName = Annotated[str, AfterValidator(_type_name)]


def declared_types(types: Mapping[str, str]) -> dict[str, Declared]:
    """Of a `Types` option that has been validated."""
    return {name: found for name, text in types.items() if (found := _parse_type(text))}
