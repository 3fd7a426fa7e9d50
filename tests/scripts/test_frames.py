"""Columns into pandas and back, without a process for each case."""

import decimal
import operator
import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from comporta.columnar.convert import storable
from comporta.columnar.stream import Stream
from comporta.columnar.types import INSTANT, type_name
from comporta.model.errors import DataError
from comporta.nodes.scripts.clock import Clock
from comporta.nodes.scripts.files import read_rows, write_rows
from comporta.nodes.scripts.frames import read_frames, write_frame
from tests.support.project import ZONE

D = Decimal
BIG = 2**53 + 1
FIRST_OF_TWO = datetime(2019, 2, 17, 1, 30, tzinfo=UTC)
ROWS = pa.table(
    {
        "K": ["a", "a", "b"],
        "V": pa.array([D("1.10"), None, D("3.35")], pa.decimal128(4, 2)),
        "W": pa.array([D(2), D(0), D("1" * 30)], pa.decimal128(38, 2)),
        "I": pa.array([1, None, 2**31 - 1], pa.int32()),
        "L": [BIG, None, 1],
        "F": [0.5, None, float("nan")],
        "DIA": [date(2026, 8, 11), None, date(2018, 11, 4)],
        "Z": pa.array([FIRST_OF_TWO, None, datetime(2018, 11, 4, 15, tzinfo=UTC)], INSTANT),
    }
)


@pytest.fixture
def through(tmp_path, monkeypatch):
    monkeypatch.setattr(decimal, "DefaultContext", decimal.DefaultContext.copy())

    def run(script, rows=ROWS):
        write_rows(Stream(rows.schema, iter(rows.to_batches())), tmp_path / "in")
        with decimal.localcontext():
            frames, origins = read_frames({"rows": str(tmp_path / "in")}, ZONE)
            names = {"df": frames["rows"], "pd": pd, "np": np, "D": D, "date": date, "UUID": UUID}
            exec(script, names)
            write_frame(names["df"], origins, tmp_path / "out", None)
        with read_rows(tmp_path / "out") as stream:
            untyped = [field.name for field in stream.schema if field.type == pa.null()]
            stream = storable(stream, None)
            table = pa.Table.from_batches(stream.batches, stream.schema)
        types = {field.name: "null" if field.name in untyped else type_name(field.type) for field in table.schema}
        return {name: (type, table[name].to_pylist()) for name, type in types.items()}

    return run


def shown(column):
    type, values = column
    return f"{type}: " + ", ".join("-" if value is None else str(value) for value in values)


@pytest.mark.parametrize(
    ("assignment", "expected"),
    [
        ("V = df.V * 2", "decimal(4,2): 2.20, -, 6.70"),
        ("V = df.V * 100", "decimal(38,2): 110.00, -, 335.00"),
        ("V = df.V * 1.1", "decimal(38,3): 1.210, -, 3.685"),
        ("V = df.V.fillna(0.0)", "decimal(4,2): 1.10, 0.00, 3.35"),
        ("V = df.V.astype(float)", "double: 1.1, -, 3.35"),
        ("V = None", "decimal(4,2): -, -, -"),
        ("W = df.W + 0.01", f"decimal(38,2): 2.01, 0.01, {'1' * 30}.01"),
        ("W = df.W.apply(lambda w: w * 1)", f"decimal(38,2): 2.00, 0.00, {'1' * 30}.00"),
        ("X = df.V / 3", "decimal(38,16): 0.3666666666666667, -, 1.1166666666666667"),
        ("X = np.where(df.W != 0, (1 / df.W).round(1), 0.0)", "decimal(38,1): 0.5, 0.0, 0.0"),
        ("X = df.I * df.V", "decimal(38,2): 1.10, -, 7194070217.45"),
        ("X = df.F * df.V", "decimal(38,3): 0.550, -, -"),
        ("X = (-df.V // 1).abs() + -df.V % 1", "decimal(38,2): 2.90, -, 4.65"),
        ("X = divmod(-df.V, 1)[1] + divmod(7, df.V)[0]", "decimal(38,2): 6.90, -, 2.65"),
        ("X = df.V.round(1)", "decimal(38,1): 1.1, -, 3.4"),
        ("X = np.maximum(2, np.floor(df.V))", "decimal(38,0): 2, -, 3"),
        ("X = df.V.mask(df.V > 2, 1.234).cumsum()", "decimal(38,3): 1.100, -, 2.334"),
        ("X = df.V.mean().normalize()", "decimal(38,3): 2.225, 2.225, 2.225"),
        ("X = (df.V == 1.1) & df.V.isin([1.1]) & df.V.between(1, 2)", "boolean: True, False, False"),
        ("X = df.groupby('K').V.transform('sum')", "decimal(38,2): 1.10, 1.10, 3.35"),
        ("X = df.V.fillna(1).groupby(df.K).cumsum()", "decimal(38,2): 1.10, 2.10, 3.35"),
        ("X = (df.V.fillna(1) + 10**20).groupby(df.K).rank()", "double: 2.0, 1.0, 1.0"),
        ("X = df.V.combine(df.W, lambda v, w: f'{v}/{w}'[:6])", "string: 1.10/2, <NA>/0, 3.35/1"),
        ("X = df.groupby('K').V.agg(lambda v: v.sum() > 2).reindex(df.K).values", "boolean: False, False, True"),
        ("X = df.V.round().astype('Int64')", "long: 1, -, 3"),
        ("X = pd.Series(['1.5', None, '2']).astype('decimal')", "decimal(38,1): 1.5, -, 2.0"),
        ("i = df.pop('I') - 1", "integer: 0, -, 2147483646"),
        ("I = df.I * 2", "long: 2, -, 4294967294"),
        ("L = df.L.apply(lambda n: n)", f"long: {BIG}, -, 1"),
        ("X = df.F / df.F.replace(0.5, 1)", "double: 0.5, -, nan"),
        ("X = df.F * 0 / 0", "double: -, -, nan"),
        ("DIA = df.DIA + pd.Timedelta(days=1)", "date: 2026-08-12, -, 2018-11-05"),
        ("DIA = df.DIA + pd.Timedelta(hours=1)", "timestamp_ntz: 2026-08-11 01:00:00, -, 2018-11-04 01:00:00"),
        ("X = df.DIA", "date: 2026-08-11, -, 2018-11-04"),
        ("X = df.Z", "timestamp_ntz: 2019-02-16 23:30:00, -, 2018-11-04 13:00:00"),
        ("X = df.pop('Z')", "timestamp: 2019-02-17 01:30:00+00:00, -, 2018-11-04 15:00:00+00:00"),
        ("X = df.Z.dt.strftime('%d %H:%M')", "string: 16 23:30, -, 04 13:00"),
        ("Z = df.Z.dt.normalize()", "timestamp: 2019-02-16 02:00:00+00:00, -, 2018-11-04 03:00:00+00:00"),
        ("Z = df.Z.dt.date", "date: 2019-02-16, -, 2018-11-04"),
        ("X = df.DIA.dt.tz_localize('UTC')", "timestamp: 2026-08-11 00:00:00+00:00, -, 2018-11-04 00:00:00+00:00"),
        ("X = df.DIA.dt.to_period('M')", "string: 2026-08, -, 2018-11"),
        ("X = pd.cut(df.V, [0, 2, 5])", "string: (0, 2], -, (2, 5]"),
        ("DIA = df.DIA.astype('category')", "date: 2026-08-11, -, 2018-11-04"),
        ("X = [[D('1.10'), pd.NA], None, {'é': date(2026, 1, 2)}]", 'string: [1.10,null], -, {"é":"2026-01-02"}'),
        ("X = pd.Series([2**70, None, np.int8(1)], dtype=object)", f"decimal(38,0): {2**70}, -, 1"),
        ("X = pd.Series([2**53 + 1, None, 0.5], dtype=object)", f"decimal(38,1): {BIG}.0, -, 0.5"),
        ("X = [D('1E+3'), D('NaN'), 0.1]", "decimal(38,1): 1000.0, -, 0.1"),
        (
            "X = [date(2026, 1, 2), pd.NaT, pd.Timestamp(0)]",
            "timestamp_ntz: 2026-01-02 00:00:00, -, 1970-01-01 00:00:00",
        ),
        ("X = [True, None, np.False_]", "boolean: True, -, False"),
        ("X = [UUID(int=0), None, 'x']", f"string: {UUID(int=0)}, -, x"),
        ("X = np.nan", "null: -, -, -"),
    ],
)
def test_a_column_that_the_script_sets(through, assignment, expected):
    name, expression = assignment.split(" = ", 1)
    assert shown(through(f"df[{name!r}] = {expression}")[name]) == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("df = df.groupby('K').V.sum()", ["K string: a, b", "V decimal(4,2): 1.10, 3.35"]),
        ("df = df.groupby('V', dropna=False).I.count()", ["V decimal(4,2): 1.10, 3.35, -", "I integer: 1, 1, 0"]),
        ("df = df.groupby('K').agg({'L': ['max']})", ["K string: a, b", f"L_max long: {BIG}, 1"]),
        ("df = df.set_index('K', drop=False)[['K']]", ["K string: a, a, b"]),
        ("df = df.sort_values('V', ascending=False)[['V']]", ["V decimal(4,2): 3.35, 1.10, -"]),
        ("df = df[['I']].describe()[:1]", ["index string: count", "I double: 2.0"]),
        ("df = df[:1].pivot(index='K', columns='DIA', values='I')", ["K string: a", "2026-08-11 long: 1"]),
        ("df = df[:1].merge(df, on='L')[['V_y']]", ["V_y decimal(4,2): 1.10"]),
        ("df = df[:0][['Z']].assign(Z=lambda d: d.Z.dt.date, N=[])", ["Z null: ", "N null: "]),
        ("df = df[:0][['Z']].rename(columns={'Z': 'X'})", ["X null: "]),
        ("df = pd.DataFrame()", []),
    ],
)
def test_the_shape_that_the_script_leaves(through, script, expected):
    assert [f"{name} {shown(column)}" for name, column in through(script).items()] == expected


def test_every_column_can_be_set_in_place(through):
    columns = through("for name in df: df.loc[1, name] = df.loc[0, name]")
    assert {name: values[1] for name, (_type, values) in columns.items()} == ROWS.to_pylist()[0]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("df['X'] = [1, 'a', None]", "the column X mixes 'a' (str) and 1 (int)"),
        ("df['X'] = [pd.Timestamp(0), pd.Timestamp(0, tz='UTC'), None]", "the column X mixes"),
        ("df['X'] = object()", "(object), which no table can"),
        ("df['X'] = 1j", "1j (complex)"),
        ("df['X'] = df.DIA - df.DIA", "holds durations"),
        ("df['X'] = pd.Series([chr(0xD800)], dtype=object)", "not valid text"),
        ("df['X'] = pd.Timestamp(1)", "1970-01-01 00:00:00.000000001, which is finer than a microsecond"),
        ("df['X'] = df.DIA + np.timedelta64(3_000_000, 'D')", "which timestamp_ntz cannot hold|which date cannot hold"),
        ("df['X'] = 1 / df.W", "X holds an infinite value, as a division by zero gives"),
        ("df['X'] = df.W * df.W", "X needs more than 38 digits"),
        ("df['X'] = D(1) / 3000", "X needs more than 38 digits for its values, such as 0.000333"),
        ("df['L'] = np.where(df.K == 'a', df.L, 0)", "turned the column L into floats"),
        ("df['k'] = 1", "two columns of one name: K and k"),
        ("df = df[['K', 'K']]", "two columns of one name"),
        ("df[None] = 1", "a column without a name"),
        ("df = df.groupby('K').size()", "a Series without a name"),
        ("df = [1]", "df is a list"),
        ("df = df[[]]", "rows but no columns"),
    ],
)
def test_what_no_table_can_hold_is_refused(through, script, words):
    with pytest.raises(DataError, match="|".join(map(re.escape, words.split("|")))):
        through(script)


amounts = st.integers(-(10**38) + 1, 10**38 - 1).map(lambda digits: D(f"{digits}E-6"))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(amounts, amounts), min_size=1, max_size=5))
def test_decimal_arithmetic_agrees_with_fractions(pairs):
    one, other = (pd.Series(side, dtype="decimal") for side in zip(*pairs, strict=True))
    for operation in (operator.add, operator.sub, operator.mul):
        assert list(map(Fraction, operation(one, other))) == [operation(Fraction(a), Fraction(b)) for a, b in pairs]
    assert Fraction(one.sum()) == sum(Fraction(a) for a, _b in pairs)


changes = st.sampled_from([datetime(2019, 2, 17, 2), datetime(2018, 11, 4, 3), datetime(2060, 10, 31, 1)])
near = st.builds(lambda at, half, tick: at + timedelta(0, 1800 * half, tick), changes, *[st.integers(-3, 3)] * 2)
edges = st.sampled_from([datetime.min, datetime.min + timedelta(hours=1), datetime.max, datetime(9999, 12, 31, 22)])


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from([ZONE, "Europe/Lisbon", "Asia/Tokyo"]), st.lists(near | edges | st.datetimes(), max_size=30))
def test_the_wall_clock_reads_as_zoneinfo_does_and_gives_every_instant_back(zone, times):
    instants = pa.array([None, *times], INSTANT)
    clock = Clock.of(ZoneInfo(zone), [instants])
    walls = clock.wall(instants)
    assert clock.instants(walls).equals(instants)
    for time, wall in zip(times, walls.to_pylist()[1:], strict=True):
        if 1 < time.year < 9999:
            reading = time.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)).replace(tzinfo=None)
            assert abs(wall - reading) <= timedelta(microseconds=len(times) - 1)
