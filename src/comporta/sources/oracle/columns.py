"""How each Oracle type is fetched, and what it becomes. A column is the driver's `FetchInfo`."""

from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa

from comporta.columnar.types import INSTANT, WALL_TIME
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.values import to_json
from comporta.sources.dbapi.fields import Field, decimal_field

_LONG_DIGITS = 18
_TEXTS = ("CHAR", "NCHAR", "VARCHAR", "NVARCHAR", "LONG", "LONG_NVARCHAR", "CLOB", "NCLOB", "ROWID", "UROWID")
_ZONED = ("TIMESTAMP_TZ", "TIMESTAMP_LTZ")
_PLAIN = {
    **dict.fromkeys((*_TEXTS, "XMLTYPE"), pa.string()),
    **dict.fromkeys(("RAW", "LONG_RAW", "BLOB"), pa.binary()),
    **dict.fromkeys(("DATE", "TIMESTAMP"), WALL_TIME),
    **dict.fromkeys(_ZONED, INSTANT),
    "BINARY_FLOAT": pa.float32(),
    "BINARY_DOUBLE": pa.float64(),
    "BOOLEAN": pa.bool_(),
}
INLINE = {"CLOB": "DB_TYPE_LONG", "NCLOB": "DB_TYPE_LONG_NVARCHAR", "BLOB": "DB_TYPE_LONG_RAW"}
"""What a LOB is fetched as, to come with its row rather than by a round trip of its own."""


def kind(column: Any) -> str:
    return str(column.type_code.name).removeprefix("DB_TYPE_")


def field_of(column: Any) -> Field:
    name = column.name
    match kind(column):
        case plain if plain in _PLAIN:
            return Field(name, _PLAIN[plain])
        case "NUMBER" if column.scale == 0 and 0 < column.precision <= _LONG_DIGITS:
            return Field(name, pa.int64(), _whole)
        case "NUMBER":
            return decimal_field(name, column.precision, column.scale)
        case "INTERVAL_DS":
            return Field(name, pa.string(), _days_and_seconds)
        case "INTERVAL_YM":
            return Field(name, pa.string(), _years_and_months)
        case "JSON":
            return Field(name, pa.string(), to_json)
        case "VECTOR":
            return Field(name, pa.string(), lambda vector: to_json(list(vector)))
    raise DataError(
        _("the column {column} has the type {type}, which no table can hold.", column=name, type=kind(column)),
        _("Cast it to text in the query."),
    )


def in_utc(sql: str, columns: Sequence[Any]) -> str:
    """The query with its zoned columns in UTC, since the driver drops a value's zone."""
    if not any(kind(column) in _ZONED for column in columns):
        return sql
    if len({column.name for column in columns}) < len(columns):
        raise DataError(_("two of the query's columns have one name."), _("Give one of them another name with AS."))
    listed = (f'SYS_EXTRACT_UTC("{each.name}")' if kind(each) in _ZONED else f'"{each.name}"' for each in columns)
    return f"SELECT {', '.join(listed)} FROM ({sql})"


def _whole(number: Decimal) -> int:
    if (whole := int(number)) != number:
        raise ValueError(number)
    return whole


def _days_and_seconds(interval: timedelta) -> str:
    size = abs(interval)
    minutes, seconds = divmod(size.seconds, 60)
    fraction = f".{size.microseconds:06}".rstrip("0").rstrip(".")
    return f"{'-' * (interval.days < 0)}P{size.days}DT{minutes // 60}H{minutes % 60}M{seconds}{fraction}S"


def _years_and_months(interval: Any) -> str:
    return f"{'-' * (min(interval) < 0)}P{abs(interval.years)}Y{abs(interval.months)}M"
