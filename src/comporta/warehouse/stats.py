"""File statistics in and out of the Delta log."""

import json
from datetime import UTC, date, datetime, timedelta
from typing import Any

import pyarrow as pa

from comporta.api.files import Bounds, DataFile


def delta_stats(file: DataFile) -> str:
    lows, highs = {}, {}
    for name, bounds in file.stats.items():
        low, high = _written(bounds.low, up=False), _written(bounds.high, up=True)
        if low is not None and high is not None:
            lows[name], highs[name] = low, high
    nulls = {name: bounds.nulls for name, bounds in file.stats.items() if bounds.nulls is not None}
    return json.dumps({"numRecords": file.rows, "nullCount": nulls, "minValues": lows, "maxValues": highs})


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


def logged_files(actions: pa.Table, folder: str) -> list[DataFile]:
    files = []
    for action in actions.to_pylist():
        nulls, lows, highs = (action.get(part) or {} for part in ("null_count", "min", "max"))
        stats = {name: Bounds(count, lows.get(name), highs.get(name)) for name, count in nulls.items()}
        files.append(DataFile(f"{folder}/{action['path']}", action["size_bytes"], action["num_records"], stats))
    return files
