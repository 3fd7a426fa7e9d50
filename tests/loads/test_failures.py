"""Bad input names its place and its cause, and changes nothing."""

import pytest

from scripts.postgres_server import free_port
from tests.support.project import node, sink

GOOD = "SELECT 1 AS id, date '2020-01-01' AS day"


@pytest.mark.parametrize(
    ("sql", "settings", "words"),
    [
        ("SELECT 1 AS id,\n  nope AS day", {}, ["node source", '"nope" does not exist', "line 2:   nope", "Correct"]),
        ("SELEC 1", {}, ["node source", "syntax error"]),
        ("SELECT 1 AS id; SELECT 2", {}, ["node source", "not one query"]),
        ("-- nothing", {}, ["node source", "not one query"]),
        ("SELECT 1 / (id - 900000) AS id FROM generate_series(1, 900000) id", {}, ["node source", "division by zero"]),
        ("SELECT 1 AS idd", {}, ["node sink", "key of table:1", "Did you mean IDD?"]),
        ("SELECT 1 AS id", {"load_type": "Temporal", "column": "DAY"}, ["node sink", "load_type_column", "DAY"]),
        ("SELECT 1 AS id", {"load_type": "Temporal", "column": "ID"}, ["window column ID is integer", "Cast"]),
        ("SELECT true AS id", {"load_type": "Incremental", "column": "ID"}, ["cursor column ID is boolean"]),
        (GOOD, {"load_type": "Incremental", "column": "ID", "lookback": "1h"}, ["lookback is 1h", "count"]),
        (GOOD, {"load_type": "Incremental", "column": "DAY", "lookback": 3}, ["lookback is 3", "duration"]),
        ('SELECT 1 AS id, 1 AS "valor", 2 AS "VALOR"', {}, ["node source", '"valor" and "VALOR"']),
        ("SELECT 1 AS id, 2 AS _run_id", {}, ["node sink", "_RUN_ID", "another name"]),
    ],
)
def test_a_failed_run_says_why(project, sql, settings, words):
    project.ready(GOOD, key=["ID"])
    project.run()
    project.flow(sql, **settings)
    record = project.run("Total", "--push", code=9)
    assert (record["status"], record["success"]) == ("failed", False)
    assert project.errors == f"Error: run flow:1: {record['message']}\n"
    for word in [*words, "Nothing was changed."]:
        assert word in record["message"]
    assert (project.ids(), project.delta().version()) == ([1], 0)
    assert project("flow", "status", "flow:1") == record
    assert not project.staged() + list(project.root.glob(".lumo/work/*"))


def test_a_source_that_is_down_names_the_credential(project, erp):
    project.save("credential", 1, key="erp", type="postgresql", config=erp.config | {"port": free_port()})
    project.ready(GOOD)
    message = project.run(code=9)["message"]
    assert "node source: cannot connect with the credential erp" in message
    assert "refused" in message


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        ([node("source", "ExtractDuckDB", Credential="erpp", SQL=GOOD)], "Did you mean erp?"),
        ([node("source", "ExtractPostgreSQL", Credential="erp", SQL=GOOD)], "is of type duckdb"),
        ([node("source", "ExtractDuckDB", Credential="erp", SQL=GOOD), sink("source", 99)], "no table:99"),
        ([node("source", "ExtractDuckDB", Credential="erp", SQL=GOOD), sink("source", 0)], "new table --from-flow"),
        ([node("source", "ExtractDuckDB", Credential="erp")], "SQL is missing"),
        ([node("source", "ExtractPunchCards")], "no node kind ExtractPunchCards"),
    ],
)
def test_an_unfinished_flow_pushes_but_does_not_run(offline, nodes, words):
    offline.ready(nodes)
    assert [issue["code"] for issue in offline.issues()] == ["incomplete"]
    assert offline("info", "flow:1")["payload"]["_state"] == "inconsistent"
    offline.run(code=9)
    assert words in offline.errors


def test_with_several_sinks_none_is_committed_until_all_are_planned(offline):
    def flow(value):
        second = node("sql", "SQLProcessor", "source", SQL=f"SELECT ID, {value} AS V FROM input")
        return [offline.query("SELECT {N} AS id"), second, sink("source"), sink("sql", 2, id="other")]

    offline.table(id=2)
    offline.ready(flow(1), "Incremental", "ID")
    offline.run(None, "--var", "N=1")
    offline.ready(flow("'text'"), "Incremental", "ID")
    offline.run(None, "--var", "N=2", code=9)
    assert (offline.ids(1), offline.ids(2)) == ([1], [1])


def test_a_lost_data_file_is_named_and_a_total_run_mends_it(offline):
    offline.ready(GOOD, "Incremental", "ID")
    offline.run()
    [file] = offline.location().glob("*.parquet")
    file.unlink()
    for command in (["flow", "run", "1"], ["table", "preview", "1"], ["sql", "FROM table_1"]):
        offline(*command, code=9)
        assert f"{file.name} is missing or damaged" in offline.errors
    offline.run("Total")
    assert offline.ids() == [1]
