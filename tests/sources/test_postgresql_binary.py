"""A binary COPY, decoded by column, against what psycopg makes of the same rows as text."""

import math
import random
import socket
from contextlib import closing
from decimal import Decimal

import psycopg
import pyarrow as pa
import pytest

from comporta.api.cancellation import Cancellation
from comporta.model.errors import DataError
from comporta.sources.postgresql.columns import CopyColumn, copy_columns, copy_out, schema_of
from comporta.sources.postgresql.wire import Wire


@pytest.fixture
def connection(postgres_port):
    with psycopg.connect(f"postgresql://postgres@127.0.0.1:{postgres_port}/postgres", autocommit=True) as connection:
        yield connection


def copied(connection, sql, columns=None):
    with closing(Wire(connection, Cancellation())) as wire:
        columns = columns or copy_columns(wire.describe(sql), wire)
        table = pa.Table.from_batches(list(copy_out(wire, sql, columns)), schema_of(columns))
    table.validate(full=True)
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def test_decimals_of_every_precision_and_scale(connection):
    dice, columns = random.Random(1), []
    for precision in range(1, 21):
        for scale in range(precision + 1):
            edges = [0, 10**precision - 1, *(10**power for power in range(precision))]
            units = [*edges, *(dice.randrange(10 ** dice.randint(1, precision)) for _each in range(20))]
            values = ",".join(str(Decimal(unit * dice.choice((1, -1))).scaleb(-scale)) for unit in units)
            columns.append(f"('{{{values}}}'::numeric[])[n]::numeric({precision}, {scale})")
    sql = f"SELECT {', '.join(columns)} FROM generate_series(1, 43) n"
    expected = connection.execute(sql).fetchall()
    assert copied(connection, sql) == expected


@pytest.mark.parametrize("seed", range(8))
def test_columns_in_any_order_with_nulls_anywhere(connection, monkeypatch, seed):
    monkeypatch.setattr("comporta.sources.postgresql.wire.BLOCK_BYTES", 5000)
    dice = random.Random(seed)
    terms = ["h", "h::bigint * h", "(h % 32768)::smallint", "h > 0", "h / 7.0::float8", "(h % 99)::real / 4"]
    terms += ["date '1970-01-01' + h % 700000", "timestamp '2000-01-01' + h * interval '20.000001 s'"]
    terms += ["to_timestamp(h)", "(h / 100.0)::numeric(14, 2)", "repeat('ç', h & 63)", "md5(h::text)", "int4send(h)"]
    shapes = ["{}", "{}", "(SELECT {} WHERE h % 3 = 0)", "(SELECT {} WHERE n > 1400)", "(SELECT {} WHERE false)"]
    columns = ", ".join(dice.choice(shapes).format(term) for term in dice.sample(terms * 2, 20))
    sql = f"SELECT {columns} FROM generate_series(1, 1500) n, hashint4(n) h"
    expected = connection.execute(sql).fetchall()
    assert copied(connection, sql) == expected


def test_a_query_may_give_no_row(connection):
    assert copied(connection, "SELECT 1, 'a' WHERE false") == []


@pytest.mark.parametrize("number", ["1000", "-100000000000000000000", "1.234"])
def test_a_decimal_that_breaks_its_declared_type_is_refused(connection, number):
    with pytest.raises(DataError, match=f"holds {number},"):
        copied(connection, f"SELECT ({number})::numeric", [CopyColumn("v", pa.decimal128(5, 2))])


def test_a_nan_loses_its_sign(connection):
    """Some readers sort a negative one before every number."""
    [row] = copied(connection, "SELECT -'NaN'::float4, -'NaN'::float8, -0::float8")
    assert [math.copysign(1, value) for value in row] == [1, 1, -1]
    assert [math.isnan(value) for value in row] == [True, True, False]


@pytest.mark.parametrize("type", [pa.int32(), pa.date32(), pa.bool_()])
def test_a_column_whose_type_changed_since_it_was_described_is_refused(connection, type):
    with pytest.raises(psycopg.DataError, match="column v changed"):
        copied(connection, "SELECT 7::bigint", [CopyColumn("v", type)])


def test_a_connection_that_is_cut_does_not_pass_for_the_end(connection):
    with closing(Wire(connection, Cancellation())) as wire:
        batches = copy_out(wire, "SELECT generate_series(1, 1000000000)", [CopyColumn("n", pa.int32())])
        next(batches)
        with socket.fromfd(connection.fileno(), socket.AF_INET, socket.SOCK_STREAM) as line:
            line.shutdown(socket.SHUT_RDWR)
        with pytest.raises(psycopg.OperationalError):
            list(batches)
