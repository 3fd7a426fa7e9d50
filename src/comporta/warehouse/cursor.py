"""The cursor, worked out from the rows, so that the two cannot disagree."""

from datetime import timedelta, tzinfo
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from comporta.api.files import LOADED_AT, DataFile
from comporta.api.jobs import Cursor
from comporta.columnar.stream import find_column
from comporta.columnar.times import FUTURE_MARGIN, as_column_value
from comporta.columnar.types import is_number, is_time
from comporta.model.share import Share
from comporta.warehouse.filters import in_share, written_by
from comporta.warehouse.rowset import Part, RowSet

_MOST_REMEMBERED = 5000
_of_whole_files: dict[tuple[object, ...], Any] = {}
"""A path's rows never change, so a server need not read the same file again for each run that finds nothing new."""


def table_cursor(stored: RowSet, name: str, share: Share, zone: tzinfo) -> Cursor:
    column = find_column(name, stored.schema.names)
    if column is None:
        return Cursor()
    rows = written_by(stored, share) or in_share(stored, share)
    return Cursor(value=_greatest(rows, column, zone), numeric=is_number(stored.schema.field(column).type))


def _greatest(rows: RowSet, column: str, zone: tzinfo) -> Any:
    """Reads files from the most promising down, until no other can hold more."""
    type = rows.schema.field(column).type

    def ceiling(file: DataFile) -> Any:
        high, loaded = file.bounds(column).high, file.bounds(LOADED_AT).high
        if high is not None and loaded is not None and is_time(type):
            # Where clocks go back, an earlier load reads later on the wall.
            return min(high, as_column_value(loaded + timedelta(hours=2), type, zone))
        return high

    ceilings = {path: ceiling(part.file) for path, part in rows.parts.items()}
    best = None
    for path in sorted(ceilings, key=lambda path: (ceilings[path] is None, ceilings[path]), reverse=True):
        if best is not None and ceilings[path] is not None and ceilings[path] <= best:
            break
        value = _greatest_of_part(rows, rows.parts[path], column, zone)
        if value is not None and (best is None or value > best):
            best = value
    return best


def _greatest_of_part(rows: RowSet, part: Part, column: str, zone: tzinfo) -> Any:
    file = part.file
    key = (file.path, file.size, file.rows, column, rows.schema.field(column).type, zone)
    if part.mask is None and (known := _of_whole_files.get(key)) is not None:
        return known
    batches = rows.with_parts([part]).stream([column, LOADED_AT]).batches
    values = (pc.max(_counted(batch.column(0), batch.column(1), zone)).as_py() for batch in batches)
    found = max((value for value in values if value is not None), default=None)
    if part.mask is None:
        if len(_of_whole_files) >= _MOST_REMEMBERED:
            _of_whole_files.clear()
        _of_whole_files[key] = found
    return found


def _counted(values: pa.Array, loaded: pa.Array, zone: tzinfo) -> pa.Array:
    """A time counts as no later than its extraction's start, and not at all if it is far beyond that."""
    if pa.types.is_floating(values.type):
        return values.filter(pc.is_finite(values))
    if not is_time(values.type):
        return values
    starts = loaded.dictionary_encode()

    def at_start(ahead: timedelta) -> pa.Array:
        limits = [as_column_value(start + ahead, values.type, zone) for start in starts.dictionary.to_pylist()]
        return pa.array(limits, values.type).take(starts.indices)

    start = at_start(timedelta())
    return pc.if_else(pc.less(values, start), values, start).filter(pc.less_equal(values, at_start(FUTURE_MARGIN)))
