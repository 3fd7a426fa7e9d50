"""Users' SQL names only what is known to be safe, and a SQL node reads its inputs only and writes no file."""

import re
from zoneinfo import ZoneInfo

import duckdb
import pyarrow as pa
import pytest

from comporta.api.cancellation import Cancellation
from comporta.columnar import safe_sql
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream, quote_text
from comporta.model.errors import ComportaError, RefusedError
from tests.support.project import Project, node

ROWS = pa.table({"a": [1, 2], "b": ["x", "y"]})
SETTING = "current_setting('temp_directory')"


@pytest.fixture
def run(tmp_path):
    """Runs SQL over `t` in a locked session, as the node does. A flow for each case would take minutes."""
    (scratch := tmp_path / "work [1]").mkdir()
    runtime = Runtime(ZoneInfo("UTC"), scratch, Cancellation())
    spool = runtime.spool(Stream(ROWS.schema, iter(ROWS.to_batches())))
    before = spool.path.read_bytes()

    def rows(sql, scope="inputs"):
        with runtime.duckdb() as duck:
            duck.execute(f"CREATE VIEW t AS FROM {spool.sql}")
            duck.lock([scratch if scope == "files" else spool.path], scope)
            stream = duck.stream(sql.replace("SPOOL", quote_text(str(spool.path))), exact_quotients=True)
            return [tuple(row.values()) for batch in stream.batches for row in batch.to_pylist()]

    yield rows
    assert list(scratch.iterdir()) == [spool.path]
    assert spool.path.read_bytes() == before


@pytest.mark.parametrize(
    ("sql", "first"),
    [
        ("SELECT b.upper(), sum(a) OVER (ORDER BY a), [x + a FOR x IN [1]][1], a IS DISTINCT FROM 1 FROM t", "X"),
        ("SELECT extract(year FROM DATE '2026-01-01' + INTERVAL (a) YEAR), b COLLATE pt, current_date FROM t", 2027),
        ("WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT max(n) FROM r", 3),
        ("WITH c AS (FROM t) PIVOT c ON b USING round(sum(a) / 4, 1)", 0.3),
        ("SELECT count(*) FROM (PIVOT t ON b IN ('x' AS q), a USING count(*)), t PIVOT (sum(a) FOR b IN ('x'))", 1),
        ("PIVOT t ON b IN (SELECT 'y') USING sum(a)", 2),
        ("UNPIVOT t ON a", "x"),
        ("SUMMARIZE t", "a"),
        ("FROM histogram_values(t, a) ORDER BY 1", 1),
        ("FROM query_table('t')", 1),
        ("SELECT column_name FROM information_schema.columns WHERE table_name = 't' ORDER BY 1", "a"),
        pytest.param(f"SELECT {' + '.join(['a'] * 600)} FROM t", 600, id="deep"),
    ],
)
def test_ordinary_queries_run(run, sql, first):
    assert run(sql, "tables")[0][0] == first


@pytest.mark.parametrize(
    "sql",
    [
        "-- totals from t;\nCREATE TEMP TABLE x(n) AS SELECT sum(a) FROM t; FROM x",
        "CREATE TABLE x AS PIVOT t ON b USING sum(a); CREATE VIEW v AS SELECT x.x + y FROM x; FROM v",
        "CREATE TABLE x(n INT DEFAULT abs(-1) CHECK (n > 0), b TEXT); INSERT INTO x(b) SELECT b FROM t; "
        "UPDATE x SET n = 3; DELETE FROM x WHERE b = 'x'; ALTER TABLE x DROP b; FROM x",
        "CREATE TABLE x AS SELECT a FROM t WITH NO DATA; "
        "MERGE INTO x USING t ON x.a = t.a WHEN NOT MATCHED THEN INSERT VALUES (t.a); SELECT sum(a) FROM x",
        "CREATE TABLE x AS SELECT 1 AS a, 0 AS n; WITH s AS (FROM t) MERGE INTO x USING s ON x.a = s.a "
        "WHEN MATCHED AND x.n IS DISTINCT FROM s.a THEN UPDATE SET n = (SELECT sum(a) FROM t); SELECT n FROM x",
        "CREATE TABLE checkpoint(n INT DEFAULT extract(day FROM DATE '2026-01-03') CHECK (n IS DISTINCT FROM 1)); "
        "CREATE INDEX i ON checkpoint(n); INSERT INTO checkpoint DEFAULT VALUES; FROM checkpoint",
        "CREATE MACRO m(x, y := 2) AS x + y, (x, y, z) AS 0; CREATE MACRO n() AS TABLE SELECT m(1); FROM n()",
        "SET VARIABLE most = (SELECT max(a) FROM t); SELECT getvariable('most') + 1",
        "SET TimeZone = 'Europe/Moscow'; SELECT hour(TIMESTAMPTZ '2026-01-01 00:00Z')",
        "CREATE TYPE e AS ENUM (SELECT b FROM t); CREATE SEQUENCE s START 3; SELECT nextval('s') WHERE 'x'::e = 'x'",
    ],
)
def test_a_node_may_have_several_statements(run, sql):
    assert run(sql) == [(3,)]


@pytest.mark.parametrize(
    "sql",
    [
        "COPY t TO SPOOL; FROM t",
        "COPY (PIVOT t ON b) TO SPOOL; SELECT 1 / 2",
        "WITH x AS (COPY t TO SPOOL) FROM x",
        "FROM query($$WITH x AS (COPY t TO SPOOL) FROM x$$)",
        "ATTACH SPOOL; FROM t",
        "EXPORT DATABASE SPOOL; FROM t",
        "FROM read_text(SPOOL)",
        "FROM histogram_values('pg_settings', setting)",
        "FROM histogram('pg_' || 'settings', setting)",
        "FROM histogram(col_name := setting, source := pg_catalog.pg_settings)",
        "FROM query_table(['pg_settings'])",
        "CREATE MACRO m(t) AS TABLE FROM query_table(t); FROM m('pg_settings')",
        "PIVOT 'pg_settings' ON name",
        f"PIVOT t ON b USING max({SETTING})",
        "SELECT ('temp_directory').current_setting()",
        "SHOW temp_directory",
        f"CREATE MACRO m(x := {SETTING}) AS x; SELECT m()",
        "CREATE MACRO m(x := (SELECT max(setting) FROM pg_settings)) AS x; SELECT m()",
        f"CREATE TABLE x(a TEXT DEFAULT\u00a0{SETTING}); INSERT INTO x DEFAULT VALUES; FROM x",
        f"SET VARIABLE x = {SETTING}; SELECT getvariable('x')",
        "SET VARIABLE x = ((SELECT 'a') UNION FROM pg_settings SELECT max(setting)); SELECT getvariable('x')",
        "SET VARIABLE x = EXISTS ((SELECT 'a') UNION FROM pg_settings); SELECT getvariable('x')",
        "CREATE MACRO m() AS ('temp_directory').\"Current_Setting\" /* c */ (); SELECT m()",
        "CREATE MACRO m() AS TABLE FROM pg_settings; FROM m()",
        "CREATE TABLE x(a TEXT); WITH s AS (FROM pg_settings) MERGE INTO x USING s ON true WHEN MATCHED THEN DELETE",
        "CREATE TABLE x(a TEXT); MERGE INTO x USING t ON true WHEN MATCHED THEN UPDATE SET a = (FROM pg_settings)",
        "FROM checkpoint()",
        "CREATE TABLE x(a TEXT DEFAULT `current_setting`('temp_directory')); INSERT INTO x DEFAULT VALUES; FROM x",
        "SET search_path = 'information_schema'; FROM views",
        "FROM information_schema.views",
        "EXPLAIN ANALYZE FROM t",
        "CREATE SECRET (TYPE http); FROM t",
    ],
)
def test_a_node_writes_nothing_and_shows_nothing_of_the_machine(run, sql, tmp_path):
    with pytest.raises(RefusedError, match="is disabled") as refusal:
        run(sql)
    assert str(tmp_path) not in str(refusal.value)


@pytest.mark.parametrize(
    ("sql", "advised"),
    [
        ("SET threads = 1", "page on SQLProcessor"),
        ("ANALYZE", "page on SQLProcessor"),
        ("SHOW t", "page on SQLProcessor"),
        ("FROM read_csv('a.csv')", "ExtractFile"),
        ("ATTACH 'a.duckdb'", "ExtractDuckDB"),
    ],
)
def test_only_a_refusal_of_a_file_advises_a_node_for_files(run, sql, advised):
    with pytest.raises(RefusedError) as refusal:
        run(f"{sql}; FROM t")
    assert advised in refusal.value.advice


def test_a_query_of_a_duckdb_file_reads_the_allowed_files_and_writes_none(run):
    assert run("SELECT count(*) FROM read_parquet(SPOOL)", "files") == [(2,)]
    for sql in ("WITH x AS (COPY t TO SPOOL) FROM x", "FROM enable_logging(storage_path = SPOOL)"):
        with pytest.raises(ComportaError, match=r"not one query|is disabled"):
            run(sql, "files")


def test_a_function_that_is_not_listed_is_refused(run, monkeypatch):
    monkeypatch.setattr(safe_sql, "FUNCTIONS", safe_sql.FUNCTIONS - {"md5"})
    with pytest.raises(RefusedError, match="md5 is disabled"):
        run("SELECT md5(b) FROM t")


def test_each_of_duckdbs_functions_has_been_judged():
    """After an upgrade of DuckDB, put each new one in `safe_sql` or here."""
    refused = {"current_setting", "write_log", "json_serialize_plan", "json_deserialize_sql", "pg_get_viewdef"}
    refused |= {"parse_duckdb_log_message", "get_block_size", "index_key", "variant_bytes_to_variant"}
    refused |= {"to_aggregate_state", "combine", "combine_aggr", "finalize"}
    with duckdb.connect() as connection:
        listed = "SELECT lower(function_name) FROM duckdb_functions() WHERE function_type !~ 'table.*|pragma'"
        names = {name for (name,) in connection.execute(listed).fetchall() if not re.match("__|(icu_)?collate_", name)}
    assert names - safe_sql.FUNCTIONS == refused


def test_the_node_is_confined_in_ones_own_workspace(tmp_path):
    project = Project(tmp_path / "site")
    (project.root / "private.csv").write_text("id\n7\n", encoding="utf-8")
    for sql in (f"FROM '{project.root}/private.csv'", f"COPY input TO '{project.root}/out.csv'; FROM input"):
        project.ready([project.query("SELECT 1 AS id"), node("sql", "SQLProcessor", "source", SQL=sql)])
        message = project.run(code=9)["message"]
        assert "node sql: a SQL node reads its inputs only and writes no file" in message
        assert "ExtractFile" in message
    assert not (project.root / "out.csv").exists()
