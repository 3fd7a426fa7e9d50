"""Chooses how each column of a Parquet file is packed.

Only plain values, dictionaries and Snappy, which every reader knows. The delta encodings would be smaller, and some
versions of Spark, Synapse and StarRocks refuse them.
"""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

SAMPLE_ROWS = 16_384
_FEWEST_ROWS = 256
"""A file with fewer is written at once, however it is packed."""
_REPEATING = 1 / 3
_WORTHWHILE = 0.55
"""Snappy is most of the time of writing and of reading, and slowest where it gains least."""


def encodings(group: pa.Table) -> dict[str, Any]:
    """The writer's arguments for a file that begins with these rows."""
    sample = group.slice(0, min(SAMPLE_ROWS, max(group.num_rows // 4, 64)))
    columns = dict(zip(sample.column_names, sample.columns, strict=True))
    repetitive = [name for name, values in columns.items() if _repeats(values)]
    few = group.num_rows < _FEWEST_ROWS
    return {
        "use_dictionary": repetitive,
        "compression": {
            name: "snappy" if few or name in repetitive or _shrinks(values) else "none"
            for name, values in columns.items()
        },
        # A float's bounds leave NaN out, and some readers then miss it.
        "write_statistics": [name for name, values in columns.items() if not pa.types.is_floating(values.type)],
    }


def _repeats(values: pa.ChunkedArray) -> bool:
    """Whether a dictionary pays for this column. Building one that does not takes a third of the writer's time."""
    # Most columns show it in their first rows.
    share = _distinct_share(values[:1024])
    return (_distinct_share(values) if _REPEATING < share < 0.98 else share) <= _REPEATING


def _distinct_share(values: pa.ChunkedArray) -> float:
    return float(pc.count_distinct(values).as_py() / max(len(values) - values.null_count, 1))


def _shrinks(values: pa.ChunkedArray) -> bool:
    # A copy, whose last buffer holds these values and no others.
    dense = pa.concat_arrays(values.drop_null().chunks or [pa.array([], values.type)])
    if pa.types.is_decimal(dense.type) and dense.type.precision <= 18:
        # As it is stored.
        dense = dense.cast(pa.decimal64(dense.type.precision, dense.type.scale))
    data = dense.buffers()[-1]
    return not data or bool(pa.compress(data, "snappy").size <= _WORTHWHILE * data.size)
