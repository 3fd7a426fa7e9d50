"""File statistics in and out of the Delta log."""

import json
from collections.abc import Callable, Container, Iterator, Mapping
from datetime import UTC, date, datetime, timedelta
from functools import cache
from typing import Any

import pyarrow as pa

from comporta.api.files import Bounds, DataFile
from comporta.columnar.types import WALL_TIME
from comporta.warehouse.vectors import has_vector, whole_file


def delta_stats(file: DataFile, in_utc: Container[str] = ()) -> str:
    """Under a vector they are still those of the whole Parquet file, and say so."""
    wide, file = {"tightBounds": False} if has_vector(file) else {}, whole_file(file)
    lows, highs = {}, {}
    for name, bounds in file.stats.items():
        low, high = _written(bounds.low, up=False), _written(bounds.high, up=True)
        if low is not None and high is not None:
            lows[name], highs[name] = (f"{low}Z", f"{high}Z") if name in in_utc else (low, high)
    nulls = {name: bounds.nulls for name, bounds in file.stats.items() if bounds.nulls is not None}
    return json.dumps({"numRecords": file.rows, "nullCount": nulls, "minValues": lows, "maxValues": highs, **wide})


def _written(value: Any, up: bool) -> Any:
    """The log keeps milliseconds, so a bound is rounded outward."""
    if not isinstance(value, datetime):
        return value.isoformat() if isinstance(value, date) else value
    # Readers add a millisecond to the highest value, which must not overflow either.
    if value.year == 9999:
        return None
    rounded = value + timedelta(microseconds=999) if up else value
    if rounded.tzinfo is None:
        return rounded.isoformat(timespec="milliseconds")
    return rounded.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="milliseconds") + "Z"


def logged_files(actions: pa.Table, folder: str, in_utc: Container[str] = ()) -> list[DataFile]:
    if not actions.num_rows:
        return []
    parts = [_fields(actions, part) for part in ("null_count", "min", "max")]
    names, unknown = list(parts[0]), [None] * actions.num_rows

    @cache
    def bounds(name: str) -> list[Bounds]:
        """A column's bounds in every file, read when first asked for: a run looks at few columns of many files."""
        if name not in parts[0]:
            raise KeyError(name)
        nulls, *edges = (part.get(name) for part in parts)
        if name in in_utc:
            edges = [None if edge is None else edge.cast(WALL_TIME) for edge in edges]
        return list(map(Bounds, *(unknown if each is None else each.to_pylist() for each in (nulls, *edges))))

    facts = zip(*(actions[name].to_pylist() for name in ("path", "size_bytes", "num_records")), strict=True)
    return [
        DataFile(f"{folder}/{path}", size, rows, _LoggedStats(names, bounds, place))
        for place, (path, size, rows) in enumerate(facts)
    ]


def _fields(actions: pa.Table, part: str) -> dict[str, pa.ChunkedArray]:
    if part not in actions.column_names or not pa.types.is_struct(actions[part].type):
        return {}
    return {field.name: values for field, values in zip(actions[part].type, actions[part].flatten(), strict=True)}


class _LoggedStats(Mapping[str, Bounds]):
    def __init__(self, names: list[str], bounds: Callable[[str], list[Bounds]], place: int) -> None:
        self._names, self._bounds, self._place = names, bounds, place

    def __getitem__(self, name: str) -> Bounds:
        return self._bounds(name)[self._place]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
