"""A rolling window leaves no gap, and a flow that computes by period keeps its periods."""

import pytest

from comporta.lint.traits import traits_of
from comporta.model.flow import Flow
from comporta.model.resource_set import ResourceSet
from tests.defaults.support import THREE_ROWS, WINDOW, stopped
from tests.support.project import node, sink, warned

BY_MONTH = "SELECT date '{StartDate}' AS mes, sum(v) AS v FROM t WHERE ts <= '{EndDate}'"


@pytest.mark.parametrize(
    ("context", "later", "ids"),
    [
        ("Month:Current", "2020-04-01 03:00", [4]),
        ("Year:Current", "2021-01-01 03:00", [4, 5]),
        ("Days:2", "2020-05-20 03:00", [4, 5]),
        ("Months:0", "2020-05-20 03:00", [4, 5]),
        ("Month:Previous", "2020-06-02 03:00", [4, 5]),
        ("Future:2", "2020-05-20 03:00", []),
    ],
)
def test_a_rolling_window_stretches_over_unfinished_days(offline, clock, context, later, ids):
    offline.duck(THREE_ROWS)
    offline.ready(WINDOW, "Temporal", "TS")
    clock.set("2020-03-31 12:00")
    offline.run("Total")
    offline.duck("INSERT INTO t VALUES (4, 0, '2020-03-31 23:00'), (5, 0, '2020-05-01')")
    clock.set(later)
    assert offline.run(f"Temporal:{context}")["status"] == "succeeded"
    assert offline.ids() == [1, 2, 3, *ids]
    assert offline.run(f"Temporal:{context}")["rowsIn"] <= 1


def test_history_is_missing_until_it_is_loaded(offline):
    offline.duck(THREE_ROWS)
    offline.ready(WINDOW, "Temporal", "TS")
    for _ in range(2):
        assert "all before 2020-03-01" in warned(offline.run("Temporal:Month:3-2020"))["history-missing"]
    offline("flow", "backfill", 1, "--from", "2020-01", "--to", "2020-01")
    assert "2020-02-01..2020-02-29." in warned(offline.run("Temporal:Month:3-2020"))["history-missing"]
    assert not warned(offline.run("Temporal:Month:2-2020"))
    offline("table", "truncate", "table:1")
    assert list(warned(offline.run("Temporal:Month:3-2020"))) == ["history-missing"]


def test_a_window_covers_whole_periods_of_a_sum(offline):
    offline.duck(THREE_ROWS + "; INSERT INTO t VALUES (4, 1, '2020-02-20')")
    offline.ready(WINDOW.replace("*", "date_trunc('month', ts) AS ts, sum(v) AS v") + " GROUP BY 1", "Temporal", "TS")
    offline.run("Total")
    offline.duck("UPDATE t SET v = v + 1")
    offline.run("Temporal:Range:2020-01-30..2020-02-02")
    assert offline.rows("V") == [(11,), (23,), (30,)]


def test_a_flow_by_period_is_told_what_it_missed_and_reconciled_by_period(offline, clock):
    offline.duck(THREE_ROWS)
    offline.ready(BY_MONTH, "Temporal", "MES")
    stopped(offline, "total-by-period", "Total")
    clock.set("2020-01-31 12:00")
    assert not warned(offline.run("Temporal:Month:Current"))
    clock.set("2020-03-05 12:00")
    assert "2020-01-31..2020-02-29" in warned(offline.run("Temporal:Month:Current"))["history-missing"]
    offline.duck("UPDATE t SET v = 11 WHERE id = 1")
    offline.run("Reconcile")
    assert offline.rows("V") == [(11,), (61,)]


def test_a_snapshot_never_loses_an_earlier_day(offline, clock):
    offline.duck(THREE_ROWS)
    offline.ready("SELECT date '{EndDate}' AS dia, sum(v) AS v FROM t", "Temporal", "DIA")
    clock.set("2020-03-01 12:00")
    offline.run("Temporal:Days:0")
    offline.duck("UPDATE t SET v = 1")
    clock.set("2020-03-03 12:00")
    stopped(offline, "past-removed", "Temporal:Days:5")
    assert "2020-03-02..2020-03-02" in warned(offline.run("Temporal:Days:0"))["history-missing"]
    offline.run("Reconcile")
    assert offline.rows("V") == [(3,), (60,)]


@pytest.mark.parametrize(
    "sql", [WINDOW.replace("FROM t", "FROM hoje"), "FROM d{StartDate:yyyyMMdd}", "FROM saldo(date '{EndDate}')"]
)
def test_a_source_that_gives_one_day_keeps_the_days_before(offline, clock, sql):
    offline.duck("CREATE MACRO saldo(day) AS TABLE SELECT day AS ts, day(day) AS id")
    offline.ready(sql, "Temporal", "TS")
    for day in (1, 2, 3):
        rows = f"FROM saldo(date '2020-03-0{day}')"
        offline.duck(f"CREATE OR REPLACE TABLE hoje AS {rows}; CREATE TABLE d2020030{day} AS {rows}")
        clock.set(f"2020-03-0{day} 20:00")
        offline.run("Temporal:Days:0")
    assert offline.ids() == [1, 2, 3]


@pytest.mark.parametrize(
    ("url", "by_period"),
    [
        ("vendas/{StartDate}", True),
        ("vendas?data={EndDate}", True),
        ("vendas?dataInicial={StartDate}", False),
        ("vendas/{StartDate}/{EndDate}", False),
    ],
)
def test_an_address_that_names_one_day_is_by_period(url, by_period):
    nodes = [node("api", "HTTPRequest", URL=f"https://erp.example/{url}"), sink("api")]
    body = {"nome": "f", "load_type": "Temporal", "nodes": {"Processors": nodes, "Connections": []}}
    assert traits_of(Flow.model_validate(body), ResourceSet({})).by_period == by_period


def test_another_run_during_an_outage_does_not_hide_its_days(offline, clock):
    offline.duck(THREE_ROWS)
    offline.ready(WINDOW, "Temporal", "TS")
    clock.set("2020-01-02 12:00")
    offline.run("Temporal:Days:1")
    clock.set("2020-03-01 12:00")
    offline.run("Reconcile")
    offline.run("Temporal:Days:1")
    assert offline.ids() == [1, 2, 3]


def test_a_bound_written_in_utc_stops_a_zoned_window(offline):
    offline.duck("CREATE TABLE t AS SELECT timestamptz '2020-03-31 22:00:00-03' AS ts")
    offline.ready(WINDOW.replace("{EndDate}", "{EndDate} 23:59:59+00"), "Temporal", "TS")
    assert "23:59:59+00" in stopped(offline, "window-zone", "Temporal:Month:3-2020")
