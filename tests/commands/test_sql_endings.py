"""Wherever a query is taken, it may have semicolons and comments around it."""

import pytest

from tests.support.project import node, sink

FORMS = ["{}; -- note", "-- first\n;; {} -- it's; so\n;; /* one; */\n;"]


@pytest.mark.parametrize("form", FORMS)
def test_a_query_may_end_in_semicolons_and_comments(project, erp, form):
    erp("CREATE TABLE t AS SELECT generate_series(1, 3) AS id")
    project.duck("CREATE TABLE t AS SELECT 1 AS id")
    project.save("credential", 2, key="file", type="duckdb", config={"database": "erp.duckdb"})
    sweep = {"sql": form.format("SELECT id FROM t"), "credentialId": 1}
    project.ready(
        form.format("SELECT id FROM t WHERE id > {LastDataPoint}"), "Incremental", "ID", ["ID"], key_sweep=sweep
    )
    assert project.run()["status"] == project.run("KeySweep")["status"] == "succeeded"

    nodes = [
        node("lake", "ExtractDatalake", TableID=1, SQL=form.format("SELECT id FROM input")),
        node("file", "ExtractDuckDB", Credential="file", SQL=form.format("SELECT id FROM t")),
        node(
            "both",
            "SQLProcessor",
            "lake",
            "file",
            SQL=form.format("SELECT sum(id)::int AS ID FROM (FROM lake UNION ALL FROM file)"),
        ),
    ]
    project.table(id=2)
    project.flow([*nodes, sink("both", 2)], id=2, table=2)
    project.run(None, "--push", flow=2)
    assert project.ids(2) == [7]

    for query in ("SELECT 1 AS n", "SELECT (max(id) / 3.0)::int AS n FROM table_1"):
        assert project("sql", " " + form.format(query))["rows"] == [{"n": 1}]
