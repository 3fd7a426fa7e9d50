import math
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.project import Project, warned
from tests.support.source import Database

FULL = "1234567890123456789012345678.0123456789"
TYPES = [
    ("true", "boolean", True),
    ("(-32768)::smallint", "short", -32768),
    ("9007199254740993", "long", 9007199254740993),
    ("4294967295::oid", "long", 4294967295),
    (f"(-{FULL})::numeric(38, 10)", "decimal(38,10)", Decimal(f"-{FULL}")),
    (f"{FULL}::numeric", "decimal(38,10)", Decimal(FULL)),
    ("100.5::numeric(80, 50)", "decimal(38,1)", Decimal("100.5")),
    ("100::numeric(80, 50)", "decimal(38,0)", 100),
    ("12345::numeric(3, -2)", "decimal(38,0)", 12300),
    ("0.00012::numeric(2, 5)", "decimal(38,5)", Decimal("0.00012")),
    ("(-1234.56)::money", "decimal(19,2)", Decimal("-1234.56")),
    ("0.1::float8 + 0.2", "double", 0.1 + 0.2),
    ("'-Infinity'::real", "float", -math.inf),
    ("date '0001-01-01'", "date", date.min),
    ("date '9999-12-31'", "date", date.max),
    ("timestamp '0001-01-01'", "timestamp_ntz", datetime.min),
    ("timestamp '9999-12-31 23:59:59.999999'", "timestamp_ntz", datetime.max),
    ("timestamptz '1900-01-01 12:00:00.5+00'", "timestamp", datetime(1900, 1, 1, 12, 0, 0, 500000, UTC)),
    ("time '24:00'", "string", "24:00:00"),
    ("interval '1 year 2 days 3 seconds'", "string", "1 year 2 days 00:00:03"),
    ("'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid", "string", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    ("'10.0.0.1'::inet", "string", "10.0.0.1"),
    ("'x'::name", "string", "x"),
    ("int4range(1, 5)", "string", "[1,5)"),
    ("'x'::char(3)", "string", "x  "),
    ("ARRAY[1, NULL]", "string", "[1,null]"),
    ("'{}'::text[]", "string", "[]"),
    ("ROW(1, 'a')", "string", '{"f1":1,"f2":"a"}'),
    ("""'{"a": 0.10}'::jsonb""", "string", '{"a": 0.10}'),
    ("'\\x00ff27'::bytea", "binary", b"\x00\xff'"),
    ("''::bytea", "binary", b""),
    ("'sad'::mood", "string", "sad"),
    ("1.5::price", "decimal(9,2)", Decimal("1.5")),
]


def test_every_type_arrives_exact_whatever_the_servers_settings(project, erp):
    erp("CREATE TYPE mood AS ENUM ('sad'); CREATE DOMAIN price AS numeric(9, 2)")
    odd = ["DateStyle = 'German'", "bytea_output = escape", "extra_float_digits = -5", "IntervalStyle = iso_8601"]
    for setting in odd:
        erp(f"ALTER DATABASE {erp.name} SET {setting}")
    columns = ", ".join(f"{sql} AS c{place}" for place, (sql, _type, _value) in enumerate(TYPES))
    project.ready(
        f"SELECT t.* FROM (VALUES (1), (2)) AS n(n) LEFT JOIN (SELECT {columns}) t ON n = 2 ORDER BY n; -- end"
    )
    assert project.run()["status"] == "succeeded"
    assert list(project.types().values()) == [type for _sql, type, _value in TYPES]
    assert project.rows(*project.types()) == [tuple(value for _sql, _type, value in TYPES), (None,) * len(TYPES)]


def test_the_databases_own_casts_to_text_change_no_value(tmp_path, postgres_port):
    # Old ERPs add these, for the implicit casts that PostgreSQL 8.3 dropped.
    with Database(postgres_port, "TEMPLATE template0") as erp:
        for type, picture in (("numeric", "FM990"), ("time", "HH24:MI")):
            erp(f"CREATE FUNCTION shown({type}) RETURNS text LANGUAGE sql AS $$SELECT to_char($1, '{picture}')$$")
            erp(f"CREATE CAST ({type} AS text) WITH FUNCTION shown({type}) AS IMPLICIT")
        project = Project(tmp_path / "casts", erp)
        project.ready("SELECT 1.55 AS a, 1.55::numeric(20, 2) AS b, 1.55::money AS c, time '01:02:03' AS d")
        project.run()
        assert project.rows("A", "B", "C", "D") == [(*[Decimal("1.55")] * 3, "01:02:03")]


@settings(
    max_examples=15,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(st.none() | st.sampled_from(["", "\\.", "NULL", "\ufeff"]) | st.text('",\n\r\\ aç😀\ufeff'), min_size=1)
)
def test_text_survives_the_trip(project, erp, texts):
    erp("DROP TABLE IF EXISTS t; CREATE TABLE t (text text)")
    erp("INSERT INTO t SELECT unnest(%s::text[])", [texts])
    project("push")
    rows = project("credential", "query", "credential:1", "--sql", "SELECT * FROM t")["rows"]
    assert [row["TEXT"] for row in rows] == texts


def test_types_hold_across_blocks(project, monkeypatch):
    monkeypatch.setattr("comporta.sources.postgresql.wire.BLOCK_BYTES", 1000)
    project.ready("""SELECT id, CASE WHEN id = 20000 THEN date '2020-01-01' END AS late,
                            CASE WHEN id = 20000 THEN 0.001 ELSE id END AS v, int4send(id) AS bytes
                     FROM generate_series(1, 20000) id""")
    project.run()
    rows = project.rows("ID", "LATE", "V", "BYTES")
    assert rows[:-1] == [(id, None, id, id.to_bytes(4)) for id in range(1, 20000)]
    assert rows[-1][1:3] == (date(2020, 1, 1), Decimal("0.001"))


@pytest.mark.parametrize("type", ["date", "timestamp", "timestamptz"])
def test_infinite_dates_become_null_and_are_counted(project, type):
    project.ready(f"SELECT unnest(ARRAY['infinity', '-infinity', '2020-06-01', NULL]::{type}[]) AS at")
    assert "AT that do not exist and became null: 2, such as infinity" in warned(project.run())["values-nulled"]
    assert [at and at.year for (at,) in project.rows("AT")] == [2020, None, None, None]


@pytest.mark.parametrize(
    ("sql", "shown"),
    [
        ("'NaN'::numeric(9, 2)", "NaN"),
        ("'Infinity'::numeric", "Infinity"),
        (f"{FULL}1::numeric", f"{FULL}1"),
        ("date '20202-01-01'", "20202-01-01"),
        ("'NaN'::numeric(30, 2)", "NaN"),
        ("date '0001-12-31 BC'", "0001-12-31 BC"),
        ("timestamp '294276-12-31 23:59:59'", "294276-12-31 23:59:59"),
        ("timestamp '0044-03-15 BC'", "0044-03-15 00:00:00 BC"),
    ],
)
def test_a_value_that_no_type_holds_is_named(project, sql, shown):
    project.ready(f"SELECT unnest(ARRAY[NULL, {sql}, NULL]) AS odd")
    assert f"the column odd holds {shown}," in project.run(code=9)["message"]
    assert not project.location().exists()


@pytest.mark.parametrize("sql", ["SELECT nextval('s')", "DELETE FROM t RETURNING *", "SELECT 1) TO STDOUT; COMMIT; --"])
def test_a_source_is_only_read(project, erp, sql):
    erp("CREATE SEQUENCE s; CREATE TABLE t AS SELECT 1 AS id")
    project.ready(sql)
    project.run(code=9)
    assert erp("SELECT id, is_called FROM t, s") == [(1, False)]


def test_a_timeout_names_its_option(project):
    project.ready([project.query("SELECT pg_sleep(60)", Timeout=0.2)])
    assert "Timeout of 0.2 s" in project.run(code=9)["message"]


def test_a_sql_ascii_database_is_read_in_its_real_encoding(tmp_path, postgres_port):
    with Database(postgres_port, "ENCODING SQL_ASCII TEMPLATE template0") as erp:
        erp("CREATE TABLE t AS SELECT unnest(ARRAY[E'A\\xC7\\xC3O', NULL, '', 'x']) AS word")
        project = Project(tmp_path / "ascii", erp)
        project.ready("SELECT * FROM t")
        assert "config.charset" in project.run(code=9)["message"]
        project.save("credential", 1, key="erp", type="postgres", config=erp.config | {"charset": "WIN1252"})
        project.run(None, "--push")
        assert project.rows("WORD") == [("",), ("AÇÃO",), ("x",), (None,)]


def test_the_credential_commands(project, erp):
    erp("CREATE TABLE t (b int, a text, c numeric(9, 2), PRIMARY KEY (a, b))")
    erp("INSERT INTO t VALUES (1, 'x', 1), (2, 'y', 2)")
    project("push")
    assert project("credential", "test", "credential:erp")["ok"] is True
    [table] = project("credential", "schema", "credential:1")["tables"]
    assert (table["schemaName"], table["name"], table["primaryKey"]) == ("public", "t", ["a", "b"])
    assert table["columns"][2] == {"name": "c", "type": "numeric(9,2)", "nullable": True, "automatic": False}
    found = project("credential", "query", "1", "--sql", "SELECT * FROM t ORDER BY b", "--limit", 1)
    assert (found["rows"], found["truncated"]) == ([{"B": 1, "A": "x", "C": "1.00"}], True)
