"""What each IRIS type becomes. IRIS stores values untyped, so each is checked against its description."""

import re
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa

from comporta.columnar.types import WALL_TIME
from comporta.sources.dbapi.fields import Field, decimal_field, text_field


def field_of(name: str, type: str, precision: int | None, scale: int | None) -> Field:
    """`type` is a name in the driver's `SQLType`."""
    match type.removeprefix("TYPE_"):
        case "TINYINT" | "SMALLINT" | "INTEGER" | "BIGINT":
            # An INTEGER of a class may hold 64 bits.
            return Field(name, pa.int64(), lambda value: value if isinstance(value, int) else int(str(value)))
        case "NUMERIC" | "DECIMAL":
            field = decimal_field(name, precision, scale)
            fitted = field.each or (lambda number: number)
            return replace(field, each=lambda value: fitted(_exact(value)))
        case "DOUBLE" | "FLOAT" | "REAL":
            return Field(name, pa.float64(), float)
        case "BIT":
            return Field(name, pa.bool_(), lambda value: bool((0, 1, "0", "1").index(value) % 2))
        case "DATE" | "DATE_HOROLOG":
            return Field(name, pa.date32(), _date)
        case "TIMESTAMP" | "TIMESTAMP_POSIX":
            return Field(name, WALL_TIME, _timestamp)
        case "BINARY" | "VARBINARY" | "LONGVARBINARY":
            return Field(name, pa.binary())
    return text_field(name)


def _exact(value: Any) -> Decimal:
    if isinstance(value, float) or (isinstance(value, str) and not re.fullmatch(r"-?(\d+\.?\d*|\.\d+)", value)):
        raise ValueError(value)
    return Decimal(value)


def _date(value: Any) -> date:
    """A count of days is refused: Arrow would start it in 1970, and IRIS starts it in 1840."""
    return value if type(value) is date else date.fromisoformat(value)


def _timestamp(value: Any) -> datetime:
    moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    if moment.tzinfo:
        raise ValueError(value)
    return moment
