"""Sources that need files, in the confined jobs of one server."""

import os
import sqlite3
from contextlib import closing

import pytest

from scripts.firebird_server import isql, programs
from tests.sources.odbc_drivers import needs
from tests.support.project import Project, node
from tests.support.server import serving

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="unixODBC")]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    top = tmp_path_factory.mktemp("sources")
    project = Project(top / "work space")
    (top / "written").mkdir()
    (top / "odbc.ini").write_text(f"[erp]\nDriver=SQLite3\nDatabase={project.root}/erp.db\n")
    for id, name in enumerate(("a.csv", "dados/2026/a.csv", "flows/a.csv", ".lumo/a.csv"), 1):
        (project.root / name).parent.mkdir(parents=True, exist_ok=True)
        (project.root / name).write_text(f"id\n{id}\n")
    flags, env = ("--allow-write", top / "written"), {"ODBCINI": str(top / "odbc.ini")}
    with pytest.MonkeyPatch.context() as patch, serving(project, patch, *flags, env=env):
        yield project


def ask(project, sql, type, **config):
    project.save("credential", 2, key="other", type=type, config=config)
    project("push")
    return project("credential", "query", "credential:2", "--sql", sql)["rows"]


def test_a_pattern_over_the_workspace_misses_no_data_file(project):
    project.ready([node("file", "ExtractStaticCSV", Path="**/*.csv")])
    project.run()
    assert project.ids() == [1, 2, 3]
    (closed := project.root / "flows" / "old" / "a.csv").parent.mkdir()
    closed.write_text("id\n5\n")
    assert f"may not read {closed}" in project.run(code=9)["message"]


def test_duckdb_reads_data_files_from_the_workspace(project):
    assert ask(project, "FROM read_csv('dados/*/a.csv')", "duckdb", database="erp.duckdb") == [{"ID": 2}]


def test_odbc_finds_the_machines_dsn(project):
    needs("SQLite3")
    with closing(sqlite3.connect(project.root / "erp.db", isolation_level=None)) as connection:
        connection.execute("CREATE TABLE t AS SELECT 7 AS id")
    assert ask(project, "SELECT id FROM t", "odbc", odbcconnection="DSN=erp") == [{"ID": 7}]


@pytest.mark.skipif(not (programs() or os.environ.get("CI")), reason="Firebird is not installed")
def test_embedded_firebird_opens_a_file_that_may_be_written(project, tmp_path):
    file = project.root.parent / "written" / "erp.fdb"
    table = "CREATE TABLE t (a VARCHAR(5) CHARACTER SET WIN1252); COMMIT; INSERT INTO t VALUES ('x'); COMMIT;"
    isql(f"CREATE DATABASE '{file}'; {table}", {"FIREBIRD_LOCK": str(tmp_path)})
    config = {"database": str(file), "username": "SYSDBA", "serverType": "Embedded"}
    assert ask(project, "SELECT a FROM t", "firebird", **config) == [{"A": "x"}]
