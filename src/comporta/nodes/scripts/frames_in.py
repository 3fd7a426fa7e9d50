"""A node's inputs as pandas frames, in dtypes that lose nothing and that a null does not change."""

import decimal
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.types import INSTANT, WALL_TIME
from comporta.nodes.scripts.clock import Clock
from comporta.nodes.scripts.decimal_array import DecimalArray
from comporta.nodes.scripts.decimal_math import EXACT
from comporta.nodes.scripts.files import read_table
from comporta.nodes.scripts.origins import types_by_name

DAYS = pa.timestamp("s")
"""A date's unit sets it apart from a time under any name."""
STORED_NAN = np.uint64(0x7FFC << 48)
"""pandas has one NaN for a null and for a NaN. These bits are a NaN too, and tell that it came as one."""
EXACT_IN_FLOAT = 2**53


@dataclass(frozen=True)
class Origins:
    """What the inputs were, for the way back."""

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
        columns = {field.name: _column(field, table[place], origins) for place, field in enumerate(table.schema)}
        frames[id] = pd.DataFrame(columns, copy=False)
    return frames, origins


def _column(field: pa.Field, values: pa.ChunkedArray, origins: Origins) -> Any:
    if pa.types.is_integer(field.type):
        if any(abs(edge or 0) > EXACT_IN_FLOAT for edge in pc.min_max(values).as_py().values()):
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
        numbers[stored] = STORED_NAN.view(np.float64)
        return numbers
    if field.type == pa.date32():
        values = values.cast(DAYS)
    elif field.type in (INSTANT, WALL_TIME):
        values = origins.clock.wall(values) if field.type == INSTANT else values
        origins.times.append((field, values))
    return values.to_pandas().copy()
