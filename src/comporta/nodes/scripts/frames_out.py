"""The frame that a script leaves, as Arrow rows."""

import re
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.types import INSTANT, WALL_TIME
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.variables import plain
from comporta.nodes.scripts.decimal_array import DecimalArray
from comporta.nodes.scripts.files import in_batches, write_rows
from comporta.nodes.scripts.frames_in import DAYS, EXACT_IN_FLOAT, STORED_NAN, Origins
from comporta.nodes.scripts.objects import from_decimals, from_objects, too_long
from comporta.nodes.scripts.origins import checked_names, is_whole_days, regained, sized, too_fine

_MERGE_SUFFIX = re.compile(r"_[xy]$")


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
    """Row numbers mean nothing, and nor does a copy of a column. The keys of a groupby do."""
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
    """A pivot's labels are values, and those of several levels are joined."""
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
        marked = numbers.astype(np.float64).view(np.uint64) & STORED_NAN == STORED_NAN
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
    if name.casefold() in origins.long_integers and (pc.max(pc.abs(floats)).as_py() or 0) >= EXACT_IN_FLOAT:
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
    if values.type == DAYS and WALL_TIME not in types[:1] and INSTANT not in types[:1] and is_whole_days(times):
        return times.cast(pa.date32())
    if not values.type.tz and len(set(types)) != 1:
        # With no namesake, it may be a column that left under another name. With several, its values tell which.
        others = kept - {name.casefold()}
        sources = [(field, walls) for field, walls in origins.times if field.name.casefold() not in others]
        if any(field.type == INSTANT for field, _walls in sources):
            if times.null_count == len(times) and not types:
                return pa.nulls(len(times))
            types = _holders(name, times.drop_null(), sources) or types
    return times if (same := regained(times, types, origins.clock)) is None else same


def _holders(name: str, times: pa.Array, sources: list[tuple[pa.Field, pa.Array]]) -> list[pa.DataType]:
    """The types of the columns that have all these values, a namesake's first."""
    found = [field for field, walls in sources if pc.all(pc.is_in(times, walls)).as_py()]
    return [field.type for field in sorted(found, key=lambda field: field.name.casefold() != name.casefold())]
