"""Rows are matched in memory, as bits, in buckets or by DuckDB. All must agree with plain Python."""

import math
import random
from collections import Counter
from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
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
from comporta.columnar.words import as_words, hashed, width_of
from comporta.warehouse import key_buckets, many_keys, matches
from comporta.warehouse.dense_keys import dense_keys
from comporta.warehouse.filters import in_range
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.vectors import narrowed

VALUES = {
    pa.int64(): [0, 1, -1, 2**63 - 1],
    pa.int16(): [0, 1, -1],
    pa.string(): ["", "x", "X", "x ", "x\0", "x\1", "ação", "1234567", "12345678", "12345678\0", "12345678 and so on"],
    pa.binary(): [b"", b"\0", b"\1", b"\xff" * 9],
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
    monkeypatch.setattr(key_buckets, "_MOST_WORDS", 0)
    types, *sides = sets
    (rows, others), (mine, theirs) = [stored(runtime, types, side) for side in sides], map(compared, sides)
    key = rows.schema.names[:-1]
    assert numbers(matches.found_in(rows, others, key, runtime)) == [n for n, row in enumerate(mine) if row in theirs]
    assert numbers(matches.repeated(rows, key, runtime)) == [n for n, row in enumerate(mine) if mine.count(row) > 1]
    same, also = map(numbers, matches.paired(rows, others, key, runtime, unique=False))
    assert Counter(mine[number] for number in same) == Counter(mine) & Counter(theirs)
    assert Counter(theirs[number] for number in also) == Counter(mine) & Counter(theirs)


@pytest.fixture
def in_buckets(monkeypatch):
    """Even a few rows then go to several buckets, in several chunks."""
    for name in ("few_rows.MOST_ROWS", "matches.MOST_ROWS", "matches._MANY_KEYS", "key_buckets._PIECE_ROWS"):
        monkeypatch.setattr(f"comporta.warehouse.{name}", 0)
    monkeypatch.setattr(key_buckets, "_FEWEST_ROWS", 6)


def check_keys(runtime, types, sides):
    """Each side lacks its first row, so that a file is read in part."""
    rows, others = (in_range(stored(runtime, types, side), "N", gt=0) for side in sides)
    mine, theirs = (dict(list(enumerate(compared(side)))[1:]) for side in sides)
    key, here, there = rows.schema.names[:-1], Counter(mine.values()), set(theirs.values())
    found, distinct, unknown = matches.compared(rows, others, key, runtime)
    assert numbers(found) == [n for n, row in mine.items() if row in there]
    assert numbers(unknown()) == [n for n, row in theirs.items() if row not in here]
    assert distinct == len(there)
    assert numbers(matches.found_in(rows, others, key, runtime)) == numbers(found)
    assert numbers(matches.repeated(rows, key, runtime)) == [n for n, row in mine.items() if here[row] > 1]


@pytest.mark.parametrize("kept", [2**64 - 1, 2**63 + 2**30, 0], ids=["a whole hash", "four hashes", "one hash"])
@SEEDED
@given(two_sets())
def test_buckets_are_exact_however_hashes_collide(runtime, in_buckets, kept, sets):
    types, *sides = sets
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(key_buckets, "hashed", lambda columns: hashed(columns) & np.uint64(kept))
        patch.delattr(matches, "_session")
        check_keys(runtime, types, [[side[0][:1] + side[0], *side[1:]] for side in sides])


def test_many_keys_are_matched_without_duckdb(runtime, monkeypatch):
    monkeypatch.delattr(matches, "_session")
    monkeypatch.setattr(matches, "_MANY_KEYS", 0)
    keys = [(f"{n % 7:02}", f"PEDIDO{n // 7}") for n in range(60_000)]
    source = [*random.Random(1).choices(keys[5000:], k=60_000), ("0", "0PEDIDO0"), ("00PEDIDO0", ""), ("00", None)]
    check_keys(runtime, [pa.string()] * 2, [[keys[:60], keys[60:]], [source]])


@pytest.mark.parametrize(("last", "most_bytes"), [("x" * 200, 1 << 20), ("x", 64)], ids=["too wide", "too crowded"])
def test_keys_that_do_not_suit_buckets_are_matched_too(runtime, in_buckets, monkeypatch, last, most_bytes):
    monkeypatch.setattr(key_buckets, "_MOST_BUCKET_BYTES", most_bytes)
    side = [[("a",)] * 20, [("b",), (last,)]]
    assert many_keys.repeated(stored(runtime, [pa.string()], side), ["K0"], runtime) is None
    check_keys(runtime, [pa.string()], [side, [[("b",), (last,), (last,), ("c",)]]])


def test_buckets_hold_no_dead_row(runtime, in_buckets, monkeypatch):
    monkeypatch.delattr(matches, "_session")
    whole = stored(runtime, [pa.string()], [[(key,) for key in keys] for keys in ("abcd", "bdea")])
    folder = Folder(whole.filesystem, runtime.scratch.as_posix())
    live = narrowed([(file, pa.array([False, True, True, True])) for file in whole.files], folder)
    rows, keys = RowSet.of(whole.filesystem, whole.schema, live), stored(runtime, [pa.string()], [[("a",), ("b",)]])
    assert numbers(rows) == [1, 2, 3, 5, 6, 7]
    assert numbers(matches.compared(rows, keys, ["K0"], runtime).found) == [1, 7]
    assert numbers(matches.repeated(rows, ["K0"], runtime)) == [3, 5]


def test_padded_numbers_spread_over_the_buckets():
    values = pa.array([f"{n:016}" for n in range(100_000)])
    hashes = hashed([as_words(values, width_of(values))])
    assert len(set(hashes.tolist())) == len(values)
    assert np.bincount((hashes >> 58).astype(int)).max() < 1.15 * len(values) / 64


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
