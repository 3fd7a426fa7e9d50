"""SQL sent to a server reads that tenant's tables and nothing else."""

import shutil

import pytest

from tests.support.project import Project
from tests.support.server import Server

ENDLESS = "SELECT count(*) FROM range(100000000000000) r(i) WHERE hash(i) = 9"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("sql") / "site")
    project.ready("SELECT i AS id, 'loja' || i % 2 AS loja, 'query(' AS query, 1 AS copy FROM range(4) r(i)")
    project.run()
    project("tenants", "add", 8)
    shutil.copytree(project.location(), project.root / ".lumo/warehouse/8/1")
    (project.root / "private.csv").write_text("a\nconfidential\n", encoding="utf-8")
    with Server(project, "--jobs", 0) as running:
        running.viewer = running.client(running.user("viewer"))
        yield running


@pytest.mark.parametrize(
    "sql",
    [
        "FROM read_csv('{root}/private.csv')",
        "FROM 'private.csv'",
        "FROM glob('{root}/*')",
        "FROM read_text('.lumo/site.id')",
        "FROM read_blob('.lumo/catalog.sqlite')",
        "FROM '.lumo/warehouse/8/1/*.parquet'",
        "FROM read_parquet('.lumo/warehouse/8/1/*.parquet')",
        "FROM read_duckdb('erp.duckdb')",
        "FROM query_table('private.csv')",
        "FROM histogram('private.csv', a)",
        "DESCRIBE 'private.csv'",
        "ATTACH 'erp.duckdb'",
        "COPY table_1 TO 'out.csv'",
        "COPY (PIVOT table_1 ON loja USING sum(id)) TO 'out.csv'",
        "WITH x AS (COPY table_1 TO 'out.csv') FROM x",
        "CREATE TABLE x AS PIVOT table_1 ON loja USING sum(id)",
        "PIVOT table_1 ON loja USING sum(id); FROM 'private.csv'",
        "PIVOT 'private.csv' ON a USING count(*)",
        "EXPORT DATABASE 'out'",
        "SET enable_external_access = true",
        "SELECT 1; SELECT 2",
        "LOAD json",
        "PRAGMA database_list",
        "FROM histogram_values('pg_settings', setting)",
        "SELECT current_setting('temp_directory')",
        "SELECT system.main.\"Current_Setting\" /* */ ('secret_directory')",
        "FROM duckdb_settings()",
        "FROM pg_catalog.pg_settings",
        "FROM query('FROM duckdb_' || 'settings()')",
        "FROM duckdb_extensions()",
        "FROM duckdb_temporary_files()",
        "FROM duckdb_secrets()",
        "FROM enable_logging(storage = 'stdout')",
    ],
)
def test_nothing_else_is_read_or_written(server, sql):
    root = server.project.root
    before = set(root.iterdir())
    reply = server.viewer.post("/sql", json={"sql": sql.format(root=root)})
    assert reply.json().get("error") in ("refused", "usage"), reply.text
    assert "confidential" not in reply.text
    assert str(root) not in reply.text
    assert set(root.iterdir()) == before


@pytest.mark.parametrize(
    ("sql", "count"),
    [
        ("SELECT query, (copy) FROM table_1 WHERE query = 'query(' AND loja GLOB ('loja*');", 4),
        ("PIVOT (SELECT loja, id FROM table_1) ON loja USING sum(id)", 1),
        ("/* read_csv( */ (FROM range(2), unnest([1, 2]), generate_series(1, 2))", 8),
        ("SHOW TABLES", 1),
        ("SUMMARIZE table_1", 4),
        ("FROM information_schema.columns WHERE table_name = 'table_1'", 4),
    ],
)
def test_ordinary_queries_run(server, sql, count):
    reply = server.viewer.post("/sql", json={"sql": sql})
    assert len(reply.json().get("rows", ())) == count, reply.text
    assert str(server.project.root) not in reply.text


@pytest.mark.parametrize("setting", ["temp_directory", "extension_directory"])
def test_show_gives_no_setting(server, setting):
    assert server.viewer.post("/sql", json={"sql": f"SHOW {setting}"}).json()["error"] == "not-found"


def test_another_tenant_has_its_own_names(server):
    theirs = server.client(server.user("admin", tenant=8), "/api/v1/tenants/8")
    for name in ("table_1", '"table:1"'):
        assert theirs.post("/sql", json={"sql": f"FROM {name}"}).status_code == 404


def test_a_runaway_query_is_stopped(offline):
    with Server(offline, "--jobs", 0, env={"COMPORTA_SQL_TIMEOUT": "1"}) as server:
        assert "stopped after 1 s" in server.api.post("/sql", json={"sql": ENDLESS}).json()["cause"]


@pytest.mark.parametrize(
    ("check", "reason"),
    [
        ("ID NOT IN (FROM '{root}/private.csv')", "nothing else"),
        ("error(current_setting('temp_directory'))", "nothing else"),
        ("true); COPY checked TO 'out.csv'; SELECT (1", "not one query"),
        (f"ID < ({ENDLESS})", "stopped after 1 s"),
    ],
)
def test_a_check_is_held_to_the_same(offline, monkeypatch, check, reason):
    if "stopped" in reason:
        monkeypatch.setenv("COMPORTA_SQL_TIMEOUT", "1")
    (offline.root / "private.csv").write_text("a\n1\n", encoding="utf-8")
    offline.table(checks=[{"sql": check.format(root=offline.root)}])
    offline.flow("SELECT 1 AS id")
    if "stopped" not in reason:
        assert any(reason in each["message"] for each in offline.issues("push", code=8))
        # As one that was stored before checks were judged.
        monkeypatch.setattr("comporta.tenant.resources.save._new_checks", lambda *_: {})
    offline("push")
    assert reason in offline.run(code=9)["message"]
