"""SplitBy on PostgreSQL gives the table, the figures and the warnings of one reader."""

import random
from decimal import Decimal

import pytest

from tests.splitting.twins import contents, figures, log, twins
from tests.support.project import node, sink, warned
from tests.support.source import Database

PASS_ON = [node("next", "SQLProcessor", "source", SQL="SELECT * FROM input")]
SERIES = "SELECT id, 'row ' || id AS v FROM generate_series(1, 100) id"


@pytest.mark.both_ways
@pytest.mark.parametrize("after", [(), PASS_ON], ids=["staged", "passed on"])
def test_decimals_take_the_size_that_all_ranges_need(project, after):
    sql = """SELECT id, CASE WHEN id > 90 THEN 1.125 WHEN id > 60 THEN id END AS finer,
        CASE id WHEN 1 THEN 0.250000000000000000000000000000 WHEN 2 THEN 1234567890 WHEN 99 THEN 1.10000 END AS zeros
        FROM generate_series(1, 100) id WHERE id NOT BETWEEN 20 AND 55; -- and an empty range"""
    _record, lines = twins(project, sql, after=after)
    assert "Reading 64 rows in 4 ranges of id" in lines
    assert "Rows in each range: 19; 0; 20; 25." in lines
    assert project.types() == {"ID": "integer", "FINER": "decimal(38,3)", "ZEROS": "decimal(38,2)"}
    assert len(set(project.rows("_loaded_at", "_run_id"))) == 1


def test_decimals_that_fit_each_range_and_not_the_table_fail(project):
    sql = "SELECT id, CASE id WHEN 1 THEN 1e25 WHEN 9 THEN 1e-25 END AS n FROM generate_series(1, 9) id"
    project.ready([project.query(sql, SplitBy="id", Slices=2)])
    assert "the column N holds 0.0000000000000000000000001" in project.run(code=9)["message"]


def test_ranges_warn_once_of_what_they_all_met(project):
    sql = """SELECT id, CASE WHEN id % 10 > 0 THEN date '2026-02-25' + id % 10 END AS day,
        CASE WHEN id % 7 = 0 THEN 'infinity'::timestamp END AS never FROM generate_series(1, 100) id"""
    record, _lines = twins(project, sql, load_type="Temporal", context="Temporal:Month:3-2026", load_column="day")
    assert record["discarded"] == 40
    assert [each["code"] for each in record["warnings"]] == ["values-nulled", "rows-discarded", "history-missing"]
    assert "14, such as infinity" in warned(record)["values-nulled"]


def test_a_split_cursor_is_watched_and_tuning_changes_no_definition(project, erp):
    erp("CREATE TABLE t AS SELECT id, timestamp '2026-01-01' + id * interval '1 day' ts FROM generate_series(1, 60) id")
    erp("UPDATE t SET ts = CASE WHEN id % 20 = 0 THEN timestamp '2099-01-01' END WHERE id % 10 = 0")
    sql = "SELECT * FROM t WHERE ts >= '{LastDataPoint}'"
    record, lines = twins(project, sql, "TS", key=["ID"], load_type="Incremental", load_column="ts")
    assert set(warned(record)) == {"null-cursor", "future-cursor"}
    assert "4 ranges of TS" in lines
    project.flow([project.query(sql)], "Incremental", "ts")
    assert "definition-changed" not in warned(project.run(None, "--push"))


COLUMNS = {
    "int2": ["-32768", "32767", "0", "-1", "7"],
    "int8": ["-9223372036854775808", "9223372036854775807", "9007199254740993", "9007199254740992", "-3"],
    "numeric(38,10)": ["-" + "9" * 28, "9" * 28 + ".9999999999", "0.0000000001", "0.5", "0.75"],
    "numeric": ["0.001", "0.002", "0.0025", "-0.00001", "12345678901234567890"],
    "money": ["-1.50", "0", "0.01", "1234.56"],
    "float4": ["NaN", "Infinity", "-Infinity", "0.1", "0.3", "1e-40", "3e38"],
    "float8": ["NaN", "Infinity", "-Infinity", "-0", "0.1", "5e-324", "1e308", "-1e308", "-2.5"],
    "date": ["infinity", "-infinity", "0001-01-01", "9999-12-31", "2024-02-29", "2024-03-01", "2024-03-09"],
    "timestamp": ["infinity", "1899-12-30", "2024-03-01", "2024-02-29 23:59:59.999999", "2024-03-03 12:00"],
    "timestamptz": ["2018-11-03 23:59-03", "2018-11-04 01:00-02", "2018-11-05", "2018-11-02", "2019-02-17 02:30Z"],
}


@pytest.mark.parametrize("type", COLUMNS)
def test_any_values_are_read_once(project, erp, type):
    chance, values = random.Random(type), [*COLUMNS[type], None]
    erp(f'CREATE TABLE t (id serial, "The ""Key""" {type})')
    erp(f"INSERT INTO t SELECT n, v::{type} FROM unnest(%s::text[]) WITH ORDINALITY u(v, n)", [values * 3])
    sql, column = "WITH a AS (SELECT * FROM t) SELECT * FROM a", 'the "key"'
    project.ready([project.query(sql, SplitBy=column, Slices="{N}")], accept_warnings=["values-nulled"])
    for round in range(3):
        record = project.run(None, "--var", f"N={chance.randint(2, 7)}")
        assert project.ids() == [id for (id,) in erp("SELECT id FROM t ORDER BY id")]
        assert round or "Rows in each range" in log(project, record)
        erp("DELETE FROM t WHERE id %% %s = %s", [len(values), chance.randrange(len(values))])
        erp("DELETE FROM t WHERE id %% %s = %s", [len(values), chance.randrange(len(values))])


@pytest.mark.parametrize(
    ("sql", "slices", "reason"),
    [
        (SERIES, None, "the query has only 100 rows"),
        (f"{SERIES} WHERE false", 4, "the query has only 0 rows"),
        ("SELECT NULL::int AS id FROM generate_series(1, 9)", 4, "id has too few values"),
        (f"{SERIES} ORDER BY v DESC", 4, "ranges of id would not keep the query's ORDER BY"),
        (f"SELECT * FROM ({SERIES} ORDER BY id DESC) s", 4, "ranges of id would not keep the query's ORDER BY"),
        ("SELECT nullif(n, 3) AS id FROM generate_series(1, 9) n ORDER BY id", 4, "ranges of id would not keep"),
        (f"{SERIES} WHERE now() > '2020-01-01'", 4, "the query chooses its rows by the clock"),
    ],
)
def test_some_queries_are_read_in_one_piece(project, sql, slices, reason):
    assert f"source: Read in one piece: {reason}" in twins(project, sql, slices=slices)[1]


def test_enough_rows_are_split_unasked_and_arrive_in_order(project, monkeypatch):
    monkeypatch.setattr("comporta.engine.split.FEWEST_ROWS", 50)
    numbering = [node("next", "SQLProcessor", "source", SQL="SELECT id, row_number() OVER () AS n FROM input")]
    sql = "SELECT id FROM generate_series(100, 1, -1) id ORDER BY id"
    assert "100 rows in 2 ranges of id, 2 at once" in twins(project, sql, slices=None, after=numbering)[1]
    assert project.rows("ID", "n") == [(id, id) for id in range(1, 101)]


@pytest.mark.parametrize("through", ["source", "next"])
def test_one_reading_feeds_two_tables(project, through):
    source = project.query(SERIES, SplitBy="id", Slices=3, CredentialColumn="origin")
    project.table(id=2)
    project.ready([source, *PASS_ON * (through == "next"), sink("source"), sink(through, 2, "other")])
    assert set(figures(project.run()).values()) == {100}
    assert project.rows("ID", "ORIGIN") == [(id, "erp") for id in range(1, 101)]
    assert contents(project, 1) == contents(project, 2)


def test_each_of_several_databases_is_split(project, erp, postgres_port):
    with Database(postgres_port) as other:
        for database, value in ((erp, "1.5"), (other, "2.125")):
            database(f"CREATE TABLE t AS SELECT id, {value}::numeric AS v FROM generate_series(1, 10) id")
        project.save("credential", 2, key="other", type="postgresql", config=other.config)
        project.save("variables", items=[{"key": "ALL", "value": "erp,other"}])
        options = {"Credential": "var-ALL", "CredentialColumn": "origin"}
        _record, lines = twins(project, "SELECT * FROM t", options=options)
    assert lines.count("Reading 10 rows in 4 ranges") == 2
    assert set(project.rows("ORIGIN", "V")) == {("erp", Decimal("1.5")), ("other", Decimal("2.125"))}


@pytest.mark.parametrize(
    ("sql", "column", "words"),
    [
        (SERIES, "idd", "SplitBy names the column idd, which is not in the rows. Did you mean id?"),
        (SERIES, "V", "SplitBy names v, which is string."),
        (SERIES + " {TAIL}", "id", "with LIMIT each may see other rows"),
        ('SELECT 1 AS id, 2 AS "ID"', "id", 'the columns "id" and "ID" have one name'),
        ("SELECT id\nFROM nowhere", "id", "line 2: FROM nowhere"),
        ("SELECT 'NaN'::numeric AS id UNION SELECT 1", "id", "the column id holds NaN"),
    ],
)
def test_what_cannot_be_split_is_told(project, sql, column, words):
    project.ready([project.query(sql, SplitBy=column, Slices=2)])
    assert words in project.run(None, "--var", "TAIL=LIMIT 5", code=9)["message"]


def test_a_preview_is_not_split(project):
    project.ready([project.query(SERIES, SplitBy="v", Slices=2)])
    assert project("flow", "run-node", "flow:1", "--node", "source")["rowCount"] == 100
