"""Rows are matched in memory, as bits or by DuckDB, according to their number. All must agree with plain Python."""

import math
from collections import Counter
from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyarrow import fs

from comporta.api.cancellation import Cancellation
from comporta.api.files import Folder
from comporta.columnar.parquet import write_files
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.warehouse import matches
from comporta.warehouse.dense_keys import dense_keys
from comporta.warehouse.rowset import RowSet

VALUES = {
    pa.int64(): [0, 1, -1, 2**63 - 1],
    pa.int16(): [0, 1],
    pa.string(): ["", "x", "X", "x ", "x\0"],
    pa.binary(): [b"", b"\0"],
    pa.float64(): [0.0, -0.0, math.nan, -math.nan, math.inf, 0.1],
    pa.float32(): [0.0, -0.0, math.nan],
    pa.bool_(): [True, False],
    pa.decimal128(38, 10): [Decimal(0), Decimal("1e-10"), Decimal("1e27")],
    pa.date32(): [date.min, date.max],
    pa.timestamp("us", "UTC"): [datetime(2026, 1, 1, tzinfo=UTC), datetime(2026, 1, 1, 0, 0, 0, 1, UTC)],
}
SEEDED = settings(
    max_examples=30,
    database=None,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.fixture
def runtime(tmp_path):
    return Runtime(ZoneInfo("UTC"), tmp_path, Cancellation())


def stored(runtime, types, files):
    """Each row is followed by its number, as N."""
    schema = pa.schema([*((f"K{place}", type) for place, type in enumerate(types)), ("N", pa.int64())])
    folder, written, count = Folder(fs.LocalFileSystem(), runtime.scratch.as_posix()), [], 0
    for rows in files:
        named = [dict(zip(schema.names, (*row, number), strict=True)) for number, row in enumerate(rows, count)]
        written += write_files(Stream(schema, iter([pa.RecordBatch.from_pylist(named, schema)])), folder)
        count += len(rows)
    return RowSet.of(folder.filesystem, schema, written)


def numbers(rows):
    return sorted(number for batch in rows.stream(["N"]).batches for number in batch.column(0).to_pylist())


def compared(files):
    return [tuple("NaN" if value != value else value for value in row) for rows in files for row in rows]


@st.composite
def two_sets(draw):
    types = draw(st.lists(st.sampled_from(list(VALUES)), min_size=1, max_size=3))
    row = st.tuples(*(st.sampled_from([None, *VALUES[type]]) for type in types))
    files = st.lists(st.lists(row, min_size=1, max_size=12), min_size=1, max_size=3)
    return types, draw(files), draw(files)


@pytest.mark.parametrize("held", [50_000, 0], ids=["in memory", "DuckDB"])
@SEEDED
@given(two_sets())
def test_equal_rows_are_found(runtime, monkeypatch, held, sets):
    monkeypatch.setattr("comporta.warehouse.few_rows.MOST_ROWS", held)
    types, *sides = sets
    (rows, others), (mine, theirs) = [stored(runtime, types, side) for side in sides], map(compared, sides)
    key = rows.schema.names[:-1]
    assert numbers(matches.found_in(rows, others, key, runtime)) == [n for n, row in enumerate(mine) if row in theirs]
    assert numbers(matches.repeated(rows, key, runtime)) == [n for n, row in enumerate(mine) if mine.count(row) > 1]
    same, also = map(numbers, matches.paired(rows, others, key, runtime, unique=False))
    assert Counter(mine[number] for number in same) == Counter(mine) & Counter(theirs)
    assert Counter(theirs[number] for number in also) == Counter(mine) & Counter(theirs)


@SEEDED
@given(
    st.sampled_from([0, -1000, -(2**63), 2**63 - 3000]),
    st.lists(st.lists(st.integers(0, 2999), min_size=12, max_size=400), min_size=1, max_size=3),
)
def test_whole_numbers_are_found_as_bits(runtime, monkeypatch, low, files):
    monkeypatch.setattr("comporta.warehouse.dense_keys._FEWEST_ROWS", 1)
    others = stored(runtime, [pa.int64()], [[(low + step,) for step in steps] for steps in files])
    rows = stored(runtime, [pa.int64()], [[(low + step,) for step in range(3000)], [(None,)]])
    expected = sorted({step for steps in files for step in steps})
    assert len(dense_keys(others, ["K0"])) == len(expected)
    assert numbers(matches.found_in(rows, others, ["K0"], runtime)) == expected
