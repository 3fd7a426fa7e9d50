"""A node's inputs as pandas frames, in dtypes that lose nothing, and the frame that the script leaves as Arrow rows."""

import decimal
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.types import INSTANT, WALL_TIME
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.variables import plain
from comporta.nodes.scripts.clock import Clock
from comporta.nodes.scripts.decimal_array import DecimalArray
from comporta.nodes.scripts.decimal_math import EXACT
from comporta.nodes.scripts.files import in_batches, read_table, write_rows
from comporta.nodes.scripts.objects import from_decimals, from_objects, too_long
from comporta.nodes.scripts.origins import checked_names, is_whole_days, regained, sized, too_fine, types_by_name

_DAYS = pa.timestamp("s")
"""The type of a date in a frame. Its unit tells it from a time, also after a renaming."""
_STORED_NAN = np.uint64(0x7FFC << 48)
"""pandas has one NaN for a null and for a NaN. These bits are a NaN too, and tell that it came as one."""
_EXACT_IN_FLOAT = 2**53
_MERGE_SUFFIX = re.compile(r"_[xy]$")


@dataclass(frozen=True)
class Origins:
    """What is remembered of the inputs, so that the result's columns can get their types back."""

    types: Callable[[str], list[pa.DataType]]
    clock: Clock
    times: list[tuple[pa.Field, pa.Array]]
    """Each column with a time of day, as the script got it."""
    long_integers: set[str]
    """The folded names of the columns with an integer that no float holds."""


def read_frames(paths: dict[str, str], zone: str) -> tuple[dict[str, Any], Origins]:
    # The default context would round a stored value to 28 digits.
    decimal.DefaultContext.prec = decimal.getcontext().prec = EXACT.prec
    tables = {id: read_table(Path(path)) for id, path in paths.items()}
    zoned = (column for table in tables.values() for column in table.columns if column.type == INSTANT)
    clock = Clock.of(ZoneInfo(zone), zoned)
    origins = Origins(types_by_name(table.schema for table in tables.values()), clock, [], set())
    frames = {}
    for id in paths:
        table = tables.pop(id)
        columns = {field.name: _series(field, table[place], origins) for place, field in enumerate(table.schema)}
        frames[id] = pd.DataFrame(columns, copy=False)
    return frames, origins


def _series(field: pa.Field, values: pa.ChunkedArray, origins: Origins) -> Any:
    if pa.types.is_integer(field.type):
        if any(abs(edge or 0) > _EXACT_IN_FLOAT for edge in pc.min_max(values).as_py().values()):
            origins.long_integers.add(field.name.casefold())
        # A narrower dtype would wrap around in a product.
        return pd.Int64Dtype().__from_arrow__(values.cast(pa.int64()))
    if pa.types.is_boolean(field.type):
        return pd.BooleanDtype().__from_arrow__(values)
    if pa.types.is_decimal(field.type):
        # Equal values share one object.
        encoded = values.combine_chunks().dictionary_encode()
        cells = np.fromiter(map(decimal.Decimal, encoded.dictionary.cast(pa.string()).to_pylist()), object)
        return DecimalArray(np.append(cells, pd.NA)[encoded.indices.fill_null(-1).to_numpy()])
    if pa.types.is_floating(field.type):
        stored = np.asarray(pc.is_nan(values).fill_null(False), bool)
        numbers = values.to_numpy().copy()
        numbers[stored] = _STORED_NAN.view(np.float64)
        return numbers
    if field.type == pa.date32():
        values = values.cast(_DAYS)
    elif field.type in (INSTANT, WALL_TIME):
        values = origins.clock.wall(values) if field.type == INSTANT else values
        origins.times.append((field, values))
    return values.to_pandas().copy()


def write_frame(frame: Any, origins: Origins, path: Path, limit: int | None) -> None:
    named = _columns(frame)
    names = checked_names([_name(label) for label, _values in named])
    kept = {name.casefold() for name in names}
    columns = [_stored(name, values, origins, kept) for name, (_label, values) in zip(names, named, strict=True)]
    write_rows(in_batches(pa.table(columns, names=names), limit), path)


def _columns(frame: Any) -> list[tuple[Any, Any]]:
    if isinstance(frame, pd.Series) and isinstance(frame.name, str):
        frame = frame.to_frame()
    if isinstance(frame, pd.Series):
        raise DataError(_("df is a Series without a name."), _('Make it a column, as in df = df.to_frame("TOTAL").'))
    if frame is None:
        raise DataError(
            _("the script left no df."),
            _("Leave a DataFrame in df. A call with inplace=True gives None, so do not assign its result."),
        )
    if not isinstance(frame, pd.DataFrame):
        raise DataError(
            _("df is a {type}, not a DataFrame.", type=type(frame).__name__),
            _("Leave a DataFrame in df, as in df = pd.DataFrame(rows)."),
        )
    columns = [*_index_columns(frame), *frame.items()]
    if len(frame) and not columns:
        raise DataError(_("df has rows but no columns."), _("Keep at least one column."))
    return columns


def _index_columns(frame: Any) -> list[tuple[Any, Any]]:
    """The index's levels that become columns, as a groupby's keys do: not row numbers, nor copies of a column."""
    columns = []
    for level, name in enumerate(frame.index.names):
        values = pd.Series(frame.index.get_level_values(level))
        if name is None and (not len(frame) or pd.api.types.infer_dtype(values) == "integer"):
            continue
        if not any(label == name and values.equals(each.reset_index(drop=True)) for label, each in frame.items()):
            unnamed = "index" if frame.index.nlevels == 1 else f"level_{level}"
            columns.append((unnamed if name is None else name, values))
    return columns


def _name(label: Any) -> str:
    """A column's name from its label, which after a pivot may be any value, or one for each level."""
    if isinstance(label, tuple):
        return "_".join(filter(None, map(_name, label)))
    return "" if pd.isna(label) is True else plain(label) if isinstance(label, date) else str(label)


def _stored(name: str, column: Any, origins: Origins, kept: set[str]) -> pa.Array:
    types = origins.types(name) or origins.types(_MERGE_SUFFIX.sub("", name))
    values = _arrow(name, column)
    if pa.types.is_floating(values.type):
        _refuse_lost_digits(name, values, origins)
    if values.null_count == len(values) and column.dtype in (object, float):
        # These are the dtypes that pandas picks when it has nothing to go by.
        untouched = pa.binary() if column.dtype == object else pa.float64()
        return pa.nulls(len(values), types[0] if types and (len(values) or types[0] == untouched) else pa.null())
    if isinstance(column.array, DecimalArray) and pa.types.is_null(values.type):
        return pa.nulls(len(values), next(filter(pa.types.is_decimal, types), pa.null()))
    if pa.types.is_timestamp(values.type):
        return _times(name, values, types, origins, kept)
    if (same := regained(values, types, origins.clock)) is not None:
        return same
    if pa.types.is_decimal(values.type) and (values := sized(values, types)) is None:
        raise too_long(name, column.dropna())
    return values


def _arrow(name: str, column: Any) -> pa.Array:
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        return _arrow(name, pd.Series(dtype.categories)).take(pa.array(codes, mask=codes < 0))
    if isinstance(dtype, pd.SparseDtype):
        return _arrow(name, column.sparse.to_dense())
    if isinstance(column.array, DecimalArray):
        return from_decimals(name, column.to_numpy(na_value=None))
    if isinstance(dtype, np.dtype) and dtype.kind == "f":
        numbers = column.to_numpy(np.float32 if dtype.itemsize <= 4 else np.float64)
        marked = numbers.astype(np.float64).view(np.uint64) & _STORED_NAN == _STORED_NAN
        return pa.array(numbers, mask=np.isnan(numbers) & ~marked)
    if dtype.kind in "biufM" or isinstance(dtype, pd.StringDtype):
        return pa.array(column)
    if dtype.kind == "m":
        raise DataError(
            _("the column {column} holds durations, which no table can.", column=name),
            _("Make it a number, with .dt.days or .dt.total_seconds()."),
        )
    return from_objects(name, column.astype(object).to_numpy())


def _refuse_lost_digits(name: str, floats: pa.Array, origins: Origins) -> None:
    if name.casefold() in origins.long_integers and (pc.max(pc.abs(floats)).as_py() or 0) >= _EXACT_IN_FLOAT:
        raise DataError(
            _("the script turned the column {column} into floats, which lose digits of its integers.", column=name),
            _("Keep it away from np.where, .values and iterrows: use Series.where, .loc or itertuples."),
        )


def _times(name: str, values: pa.Array, types: list[pa.DataType], origins: Origins, kept: set[str]) -> pa.Array:
    try:
        times = values.cast(INSTANT if values.type.tz else WALL_TIME)
    except pa.ArrowInvalid:
        if values.type.unit != "ns":
            # Far out of range, which is said when the rows leave the node.
            return values
        finer = values.filter(pc.not_equal(pc.nanosecond(values.cast(pa.timestamp("ns"))), 0))
        raise too_fine(name, finer[0].as_py(), _('Cut it with .dt.floor("us").')) from None
    if values.type == _DAYS and WALL_TIME not in types[:1] and INSTANT not in types[:1] and is_whole_days(times):
        return times.cast(pa.date32())
    if not values.type.tz and len(set(types)) != 1:
        # With no namesake, it may be a column that left under another name. With several, its values tell which.
        others = kept - {name.casefold()}
        sources = [(field, walls) for field, walls in origins.times if field.name.casefold() not in others]
        if any(field.type == INSTANT for field, _walls in sources):
            if times.null_count == len(times) and not types:
                return pa.nulls(len(times))
            types = _types_holding(name, times.drop_null(), sources) or types
    return times if (same := regained(times, types, origins.clock)) is None else same


def _types_holding(name: str, times: pa.Array, sources: list[tuple[pa.Field, pa.Array]]) -> list[pa.DataType]:
    """The types of the columns that have all these values, a namesake's first."""
    found = [field for field, walls in sources if pc.all(pc.is_in(times, walls)).as_py()]
    return [field.type for field in sorted(found, key=lambda field: field.name.casefold() != name.casefold())]
