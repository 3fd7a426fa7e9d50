"""Previews, logs, SQL and the Python interface."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

import comporta
from tests.support.project import ZONE, node, sink

ROW = """SELECT 1 AS id, 9007199254740993 AS big, 0.00000010 AS small, 'nan'::double AS nan, '\\xFF'::blob AS bytes,
         timestamptz '2020-06-01 10:00' AS at, '[red]' || chr(27) || '[2J' AS text"""


@pytest.mark.both_ways
def test_json_rows_lose_nothing_and_text_stays_text(offline):
    offline.ready(ROW)
    assert offline("table", "preview", "table:1")["rows"] == []
    offline.run()
    expected = {"ID": 1, "BIG": "9007199254740993", "SMALL": "0.00000010", "NAN": "NaN", "BYTES": "/w=="}
    expected |= {"AT": "2020-06-01T10:00:00-03:00", "TEXT": "[red]\x1b[2J"}
    assert offline("table", "preview", "table:1")["rows"] == [expected]
    assert offline("sql", "SELECT * FROM table_1 WHERE \"AT\" > '2020-06-01 09:59'")["rows"] == [expected]
    assert "[red]\\x1b[2J" in offline.text("table", "preview", "table:1")


@pytest.mark.both_ways
def test_sql_reads_tables_and_nothing_else(offline):
    offline.table(id=2, nome="Itens de Venda")
    offline.table(id=3, nome="later")
    offline.ready([offline.query("SELECT unnest([1, 2, 3]) AS id"), sink("source"), sink("source", 2, id="other")])
    job = offline.run()["jobId"]
    found = offline("sql", 'SELECT a.id, b.id, a._run_id FROM TABLE_1 a, "itens de venda" b ORDER BY ALL', "--limit", 2)
    assert [list(row.values()) for row in found["rows"]] == [[1, 1, job], [1, 2, job]]
    assert found["truncated"]
    assert offline("sql", 'SELECT count(*) AS n FROM "table:2"')["rows"] == [{"n": 3}]
    assert offline("sql", "SHOW TABLES")["rows"] == [{"name": "Itens de Venda"}, {"name": "table_1"}]
    offline("sql", "SELECT * FROM later", code=5)
    assert "has not been loaded yet" in offline.errors
    offline("sql", "SELECT * FROM nothing", code=5)
    assert "table_1" in offline.errors
    offline("sql", "DELETE FROM table_1", code=2)
    offline("sql", f"SELECT * FROM read_text('{offline.path('flow').parent}/*')", code=9)
    assert "disabled" in offline.errors


@pytest.mark.both_ways
def test_status_and_logs(offline):
    offline.ready("SELECT 1 AS id")
    offline("flow", "status", "flow:1", code=9)
    offline("flow", "status", "flow:2", code=5)
    records = [offline.run() for _run in range(3)]
    assert offline("flow", "logs", "flow:1", "--tail", 2)["lista"] == records[:0:-1]
    assert offline("flow", "logs", "flow:1", "--job", 2)["lines"][-2:] == [
        "[SQL] source: SELECT 1 AS id",
        records[1]["message"],
    ]
    offline("flow", "logs", "flow:1", "--job", 9, code=5)
    assert "succeeded" in offline.text("flow", "logs", "flow:1")
    assert offline.text("flow", "status", "flow:1").splitlines()[-1].split() == ["table_1", "1", "0", "1", "0", "1"]


@pytest.mark.both_ways
def test_a_node_is_previewed_from_the_working_file_without_a_table(project):
    endless = project.query("SELECT generate_series(1, 1000000000000)::numeric AS id", "endless")
    nodes = [endless, project.query("SELECT generate_series(1, 50) AS id"), node("todo", "Join")]
    project("push")
    project.flow([*nodes, sink("source", 0)], "Temporal", "ID")
    found = project("flow", "preview-node", "flow:1", "--node", "endless", "--limit", 2)
    assert (found["rows"], found["truncated"]) == ([{"ID": "1"}, {"ID": "2"}], True)
    assert project("flow", "run-node", "flow:1", "--node", "sink")["rowCount"] == 50
    project("flow", "preview-node", "flow:1", "--node", "todo", code=9)
    project("flow", "preview-node", "flow:1", "--node", "nope", code=5)
    assert not (project.root / ".lumo/warehouse").exists()


@pytest.mark.both_ways
def test_truncate_empties_the_table_and_the_cursor(offline):
    offline.ready("SELECT * FROM (SELECT 1 AS id) WHERE id > {LastDataPoint}", "Incremental", "ID")
    offline.run()
    assert offline("table", "truncate", "table:1")["deleted"] == 1
    assert offline.ids() == []
    assert offline.run()["inserted"] == 1


@pytest.mark.both_ways
def test_the_python_interface(offline):
    offline.table()
    offline.flow("SELECT {N} AS id")
    with comporta.open_workspace(offline.root / "flows") as workspace:
        assert workspace.run("flow:1", variables={"N": "5"}, push=True).inserted == 1
        with pytest.raises(comporta.RunFailedError) as failure:
            workspace.run(1, variables={"N": "nope"})
        assert failure.value.record.status == "failed"
        assert workspace.read("table-1").read_all().to_pylist() == [{"ID": 5}]
    assert all(getattr(comporta, name) for name in comporta.__all__)


def test_as_text_times_are_the_tenants_and_samples_name_their_table(offline):
    offline.duck("CREATE TABLE t AS SELECT 1 id")
    offline.ready("SELECT * FROM t")
    started = datetime.fromisoformat(offline.run()["startedWhen"]).astimezone(ZoneInfo(ZONE))
    assert f"{started:%Y-%m-%d %H:%M:%S}" in offline.text("flow", "logs", "flow:1")
    assert offline.text("table", "history", "table:1").endswith(f"Times are in {ZONE}.\n")
    offline.duck("UPDATE t SET id = 2")
    text = offline.text("flow", "verify", "flow:1", code=1)
    assert "found differences" in text
    assert "Some rows that table_1 was missing" in text
