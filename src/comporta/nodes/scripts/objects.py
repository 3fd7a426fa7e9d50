"""A pandas column of Python objects, as the one type that holds them all."""

import json
import math
from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa

from comporta.columnar.types import INSTANT, WALL_TIME
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.nodes.scripts.configured import MAX_DEPTH, unwrapped
from comporta.nodes.scripts.decimal_math import exact
from comporta.nodes.scripts.origins import too_fine, too_many_digits

_PRINTED = (time, UUID, pd.Period, pd.Interval)
_KINDS: dict[str, Any] = {
    "bool": bool | np.bool_,
    "duration": np.timedelta64,
    "int": int | np.integer,
    "float": float | np.floating,
    "decimal": Decimal,
    "text": str,
    "printed": _PRINTED,
    "bytes": bytes | bytearray,
    "time": datetime | np.datetime64,
    "date": date,
    "nested": list | tuple | dict | set | frozenset | np.ndarray,
}


def _kind(of: type) -> str:
    return next((kind for kind, types in _KINDS.items() if issubclass(of, types)), "other")


def from_objects(name: str, cells: Any) -> pa.Array:
    cells = np.where(pd.isna(cells), None, cells)
    kinds = {_kind(each) for each in set(map(type, cells)) - {type(None)}}
    try:
        return _converted(name, cells, kinds)
    except UnicodeEncodeError as error:
        raise DataError(
            _("the column {column} holds {value}, which is not valid text.", column=name, value=_shown(error.object)),
            _("Decode its bytes with the encoding that they were written in."),
        ) from None


def _converted(name: str, cells: Any, kinds: set[str]) -> pa.Array:
    def array(convert: Any, type: pa.DataType) -> pa.Array:
        return pa.array([None if cell is None else convert(cell) for cell in cells], type)

    if not kinds:
        return pa.nulls(len(cells))
    if kinds == {"bool"}:
        return array(bool, pa.bool_())
    if kinds == {"bytes"}:
        return array(bytes, pa.large_binary())
    if kinds <= {"text", "printed"}:
        return array(lambda cell: cell if isinstance(cell, str) else str(cell), pa.large_string())
    if kinds == {"int"} and all(cell is None or -(2**63) <= cell < 2**63 for cell in cells):
        return array(int, pa.int64())
    if "float" in kinds and kinds <= {"int", "float"} and all(map(_fits_float, cells)):
        return array(float, pa.float64())
    if kinds <= {"int", "float", "decimal"}:
        return from_decimals(name, [None if cell is None else exact(cell) for cell in cells])
    if kinds == {"date"}:
        return pa.array(cells, pa.date32())
    if kinds <= {"date", "time"}:
        return _times(name, [None if cell is None else pd.Timestamp(cell) for cell in cells])
    if "nested" in kinds:
        return array(lambda cell: _json(name, cell, 0), pa.large_string())
    examples = {_kind(type(cell)): cell for cell in cells[::-1] if cell is not None}
    if strange := [examples[kind] for kind in ("other", "duration") if kind in examples]:
        raise _unstorable(name, strange[0])
    raise _mixed(name, *list(examples.values())[:2])


def _fits_float(cell: Any) -> bool:
    return not isinstance(cell, int | np.integer) or abs(int(cell)) <= 2**53


def from_decimals(name: str, cells: Any) -> pa.Array:
    """The decimals in a type as wide as they are written, which may be more than a table holds."""
    if any(cell is not None and cell.is_infinite() for cell in cells):
        raise DataError(
            _("the column {column} holds an infinite value, as a division by zero gives.", column=name),
            _('Leave out the zeros, as in df["A"] / df["B"].replace(0, None).'),
        )
    try:
        return pa.array(cells)
    except pa.ArrowInvalid:
        raise too_long(name, (cell for cell in cells if cell is not None)) from None


def too_long(name: str, cells: Iterable[Any]) -> DataError:
    longest = max((format(exact(cell), "f") for cell in cells), key=len)
    return too_many_digits(name, longest, _('Round it, as in df["X"].astype("decimal").round(6).'))


def _times(name: str, cells: list[Any]) -> pa.Array:
    present = [cell for cell in cells if cell is not None]
    if finer := [cell for cell in present if cell.nanosecond]:
        raise too_fine(name, finer[0], _('Cut it with .floor("us").'))
    by_zone = {cell.tzinfo is not None: cell for cell in present}
    if len(by_zone) > 1:
        raise _mixed(name, *by_zone.values())
    if True in by_zone:
        return pa.array([None if cell is None else cell.astimezone(UTC) for cell in cells], INSTANT)
    return pa.array(cells, WALL_TIME)


def _json(name: str, value: Any, depth: int) -> str:
    """Written here, since `json` cannot write a decimal as a number."""
    if depth > MAX_DEPTH:
        raise DataError(
            _("a value of the column {column} is nested more than {limit} deep.", column=name, limit=MAX_DEPTH),
            _("Give it a flatter value."),
        )
    match value := unwrapped(value):
        case dict():
            keys = (json.dumps(str(key), ensure_ascii=False) for key in value)
            items = (_json(name, item, depth + 1) for item in value.values())
            return "{" + ",".join(f"{key}:{item}" for key, item in zip(keys, items, strict=True)) + "}"
        case list() | tuple() | set() | frozenset():
            listed = [_json(name, item, depth + 1) for item in value]
            return "[" + ",".join(sorted(listed) if isinstance(value, set | frozenset) else listed) + "]"
        case float() | Decimal() if value != value:
            return "null"
        case Decimal() if value.is_finite():
            return format(value, "f")
        case None | int() | str() | float() if value not in (math.inf, -math.inf):
            return json.dumps(value, ensure_ascii=False)
        case date():
            return json.dumps(value.isoformat())
    if isinstance(value, _PRINTED):
        return json.dumps(str(value))
    raise _unstorable(name, value)


def _shown(value: Any) -> str:
    return f"{repr(value)[:100]} ({type(value).__name__})"


def _unstorable(name: str, value: Any) -> DataError:
    return DataError(
        _("the column {column} holds {value}, which no table can.", column=name, value=_shown(value)),
        _("Make it text, a number or a date in the script."),
    )


def _mixed(name: str, one: Any, other: Any) -> DataError:
    return DataError(
        _("the column {column} mixes {one} and {other}.", column=name, one=_shown(one), other=_shown(other)),
        _("Give it one type in the script, with .astype(str), pd.to_numeric or pd.to_datetime. A null is None."),
    )
