"""Reconcile mends what no load can see, and removes only what the flow itself would."""

from contextlib import closing

import pytest

from comporta.api.runs import RunRequest, Watch
from comporta.library.connect import embedded_tenant
from comporta.workspace.folder import WorkspaceFolder
from tests.defaults.support import SINCE, SWEEP, THREE_ROWS, WINDOW, proof, schedule, stopped
from tests.support.project import counts, warned

DRIFT = "UPDATE t SET v = 21 WHERE id = 2; DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (4, 40, '2020-01-15')"


def as_a_server(project, **asked):
    with closing(embedded_tenant(WorkspaceFolder.find(project.root))) as tenant:
        return tenant.run(RunRequest(flow_id=1, context="Reconcile", automatic=True, **asked), Watch())


@pytest.mark.both_ways
def test_it_mends_keeps_extra_rows_and_can_be_undone(project, erp):
    erp(THREE_ROWS)
    project.ready(SINCE, "Incremental", "TS", ["ID"], key_sweep=SWEEP)
    project.run()
    record = project.run("Reconcile")
    assert (record["action"], record["status"], project.delta().version()) == ("reconcile", "succeeded", 0)
    assert proof(project)["jobId"] == record["jobId"]
    erp(DRIFT)
    record = project.run("Reconcile")
    assert (record["missing"], record["different"], record["extra"], counts(record)) == (1, 1, 1, (1, 1, 0))
    assert set(warned(record)) == {"extra-rows", "rows-mended"}
    assert "TS was left alone" in warned(record)["rows-mended"]
    assert project.rows("ID", "V") == [(1, 10), (2, 21), (3, 30), (4, 40)]
    project("flow", "undo", 1)
    assert project.rows("ID", "V") == [(1, 10), (2, 20), (3, 30)]


def test_rows_that_the_next_load_would_bring_are_no_news(offline):
    offline.duck(THREE_ROWS)
    offline.ready(SINCE, "Incremental", "TS", ["ID"])
    offline.run()
    offline.duck("UPDATE t SET v = 0, ts = '2021-01-01' WHERE id = 1")
    record = offline.run("Reconcile")
    assert (record["status"], counts(record), offline.run()["rowsIn"]) == ("succeeded", (0, 1, 0), 1)


@pytest.mark.parametrize(
    ("active", "keys", "ids"), [(True, "", [2, 3, 4]), (False, "", [1, 2, 3, 4]), (True, " WHERE v > 25", [1, 2, 3, 4])]
)
def test_it_removes_by_a_sweep_that_a_schedule_runs(offline, active, keys, ids):
    offline.duck(THREE_ROWS)
    offline.ready(SINCE, "Incremental", "TS", ["ID"], key_sweep={**SWEEP, "sql": SWEEP["sql"] + keys})
    schedule(offline, "KeySweep", ativo=active)
    offline.run()
    offline.duck(DRIFT)
    assert ("sweep-refused" in warned(offline.run("Reconcile"))) == bool(keys)
    assert offline.ids() == ids


def test_under_append_it_only_adds(offline):
    offline.duck(THREE_ROWS)
    offline.ready(SINCE, "Incremental", "TS")
    offline.run()
    offline.duck(DRIFT)
    assert "2020-02-01" in stopped(offline, "append-changed", "Reconcile")
    offline.duck("UPDATE t SET v = 20 WHERE id = 2")
    assert (counts(offline.run("Reconcile")), offline.ids()) == ((1, 0, 0), [1, 2, 3, 4])


def test_windows_are_replaced_from_the_sources_oldest_day_and_only_by_name_outside_the_schedule(offline):
    offline.duck(THREE_ROWS + "; INSERT INTO t VALUES (5, 50, '2020-02-10'), (6, 60, '2020-03-10')")
    offline.ready(WINDOW, "Temporal", "TS")
    schedule(offline, "Temporal:Month:3-2020")
    offline.run("Total")
    offline.duck("DELETE FROM t WHERE id IN (1, 6); UPDATE t SET v = 0 WHERE id = 2")
    assert (as_a_server(offline).extra, offline.rows("ID", "V")) == (1, [(1, 10), (2, 0), (3, 30), (5, 50)])
    offline.duck("DELETE FROM t WHERE id = 5")
    record = as_a_server(offline)
    assert (record.status, [each.code for each in record.warnings if each.doubt]) == ("failed", ["past-removed"])
    offline.run("Reconcile")
    assert offline.ids() == [1, 2, 3]


def test_an_empty_source_costs_no_row(offline):
    offline.duck(THREE_ROWS)
    offline.ready(WINDOW, "Temporal", "TS")
    offline.run("Total")
    offline.duck("DELETE FROM t")
    assert (offline.run("Reconcile")["extra"], offline.ids()) == (3, [1, 2, 3])


@pytest.mark.parametrize(
    ("sql", "load_type", "column"),
    [
        (SINCE, "Incremental", "TS"),
        ("SELECT * FROM t WHERE id > {LastDataPoint}", "Incremental", "ID"),
        (WINDOW, "Temporal", "TS"),
    ],
    ids=["time", "number", "window"],
)
def test_a_large_table_is_proved_in_slices(project, erp, sql, load_type, column):
    erp(
        "CREATE TABLE t AS SELECT i::numeric(38, 20) AS id, 0 AS v, timestamp '2020-01-01' + i * interval '6 h' AS ts"
        " FROM generate_series(1, 400) i"
    )
    project.ready(sql, load_type, column, ["ID"])
    first = project.run("Total")["jobId"]
    erp("UPDATE t SET v = 1 WHERE id % 10 = 0")
    records = []
    while proof(project)["jobId"] == first:
        records.append(as_a_server(project, part=0.3))
        assert (records[-1].success, records[-1].extra, len(records) < 6) == (True, 0, True)
    assert (len(records), sum(each.rows_in for each in records), proof(project)["different"]) == (4, 400, 40)
    assert project.rows("ID", "V") == erp("SELECT id, v FROM t ORDER BY 1")


def test_unasked_it_is_braked_in_each_scheduled_window(offline):
    offline.duck("CREATE TABLE t AS SELECT range AS id, date '2020-01-01' + (range // 5)::int AS ts FROM range(455)")
    offline.ready(WINDOW, "Temporal", "TS")
    schedule(offline, "Temporal:Month:3-2020")
    offline.run("Total")
    offline.duck("DELETE FROM t WHERE ts >= '2020-03-01'")
    assert (as_a_server(offline).braked, len(offline.ids())) == (True, 455)
