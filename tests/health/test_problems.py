"""Problems as a user meets them: raised by real runs, and gone once they are mended."""

import shlex

import pytest

from tests.support.project import node, sink

SALES = "SELECT id, dia, valor FROM vendas WHERE dia >= '{StartDate}' AND dia <= '{EndDate}'"
DAILY = [{"type": "Day", "start_when": "03:00"}]
SWEEP = {"sql": "SELECT id FROM t", "credentialId": 1}


def health(project, code=None):
    """The tenant's health. Its exit code must agree with it."""
    [found] = project("health", code=1 if code is None else code)["tenants"]
    return found


def problems(project):
    return {each["code"]: each for each in health(project)["problems"] if each["needsPerson"]}


def is_well(project):
    return not health(project, 0)["needsPerson"]


def follow(project, problem):
    return project(*shlex.split(problem["remedy"]["command"])[1:])


@pytest.fixture
def sales(project, erp):
    erp(
        "CREATE TABLE vendas AS SELECT n AS id, date '2025-01-01' + n AS dia, n AS valor FROM generate_series(0, 150) n"
    )
    project.ready(SALES, "Temporal", "DIA")
    project.run("Total")
    return project


@pytest.mark.both_ways
def test_a_failed_march_stays_until_march_is_loaded_and_returns_with_an_undo(sales, erp):
    erp("ALTER TABLE vendas RENAME TO away")
    failed = sales.run("Temporal:Month:3-2025", code=9)
    erp("ALTER TABLE away RENAME TO vendas; UPDATE vendas SET valor = 0 WHERE dia = '2025-03-20'")
    sales.run("Temporal:Days:30")
    sales.run("Temporal:Month:3-2025", "--dry-run")
    problem = problems(sales)["load-failed"]
    assert [each["ref"] for each in problem["subjects"]] == ["flow:1", "table:1"]
    assert (problem["jobId"], problem["since"]) == (failed["jobId"], failed["finishedWhen"])
    assert "vendas" in problem["detail"]
    assert "$ comporta flow run flow:1 --context Temporal:Month:3-2025\n" in sales.text("health", code=1)

    sales.run("Temporal:Range:2025-02-20..2025-03-15")
    problem = problems(sales)["load-failed"]
    assert problem["days"] == [{"first": "2025-03-16", "last": "2025-03-31"}]
    follow(sales, problem)
    assert is_well(sales)
    sales("flow", "undo", "flow:1")
    assert problems(sales)["load-failed"] == problem
    sales.run("Reconcile")
    assert is_well(sales)


def test_a_failed_month_is_still_owed_once_its_schedule_is_gone(sales, erp):
    sales.save("schedule", 1, flows=[{"flow_etl_id": 1, "context": "Temporal:Month:3-2025"}])
    sales("push")
    erp("ALTER TABLE vendas RENAME TO away")
    sales("schedule", "run", "schedule:1", code=9)
    sales("rm", "schedule:1")
    assert problems(sales)["load-failed"]["days"] == [{"first": "2025-03-01", "last": "2025-03-31"}]


def test_wrong_rows_count_until_their_months_are_repaired(sales, erp):
    erp("UPDATE vendas SET valor = -1 WHERE dia IN ('2025-02-10', '2025-04-10')")
    sales("flow", "verify", "flow:1", code=1)
    sales.run("Temporal:Days:30")
    sales("flow", "verify", "flow:1", "--context", "Temporal:Month:3-2025")
    problem = problems(sales)["wrong-rows"]
    assert problem["detail"] == "Rows missing: 2; extra: 2; different: 0."
    assert problem["remedy"]["command"] == "comporta flow verify flow:1 --repair"

    erp("ALTER TABLE vendas RENAME TO away")
    sales("flow", "verify", "flow:1", "--repair", "--context", "Temporal:Month:2-2025", code=9)
    erp("ALTER TABLE away RENAME TO vendas")
    follow(sales, problems(sales)["repair-failed"])
    [left] = problems(sales).values()
    assert (left["code"], left["days"]) == ("wrong-rows", [{"first": "2025-04-01", "last": "2025-04-30"}])
    sales("flow", "verify", "flow:1", "--repair", "--context", "Temporal:Month:4-2025")
    assert is_well(sales)


def test_a_refused_sweep_needs_a_good_one_and_a_doubt_shows_its_code(project, erp):
    erp("CREATE TABLE t AS SELECT id, id AS n, 0 AS v FROM generate_series(1, 300) id")
    project.ready("SELECT id, n, v FROM t WHERE n > {LastDataPoint}", "Incremental", "N", ["ID"], key_sweep=SWEEP)
    project.run()
    erp("DELETE FROM t WHERE id > 10")
    project.run("KeySweep")
    project.run()
    assert "290" in problems(project)["sweep-refused"]["detail"]
    project.run("KeySweep", "--force")
    assert is_well(project)

    erp("INSERT INTO t VALUES (1, 1, 1)")
    project.run("Total", code=9)
    assert problems(project)["load-failed"]["warnings"] == health(project)["tables"][0]["doubts"] == ["duplicate-keys"]
    assert "Load failed [duplicate-keys]: " in project.text("health", code=1)
    project.run("Total", "--accept", "duplicate-keys")
    [table] = health(project, 0)["tables"]
    assert (table["doubts"], table["acceptedDoubts"], table["rows"]) == ([], ["duplicate-keys"], 10)


def test_a_firings_failure_goes_with_reruns_of_its_flows_or_with_the_flows(project, erp):
    for id in (1, 2, 3, 4):
        project.table(id=id)
        project.flow(f"SELECT * FROM t{id}", id=id, table=id)
    project.flow([node("source", "ExtractDatalake", TableID=1), sink("source", 2)], id=2, table=2)
    project.save("schedule", 1, flows=[{"flow_etl_id": id} for id in (1, 2, 3)])
    project("push")
    project("schedule", "run", "schedule:1", code=9)
    project.run(flow=4, code=9)

    def open_ones():
        return sorted((each["subjects"][0]["id"], each["code"]) for each in health(project)["problems"])

    assert open_ones() == [(1, "load-failed"), (2, "skipped"), (3, "load-failed"), (4, "load-failed")]
    erp("CREATE TABLE t1 AS SELECT 1 AS id")
    project.run()
    project.save("schedule", 1, flows=[{"flow_etl_id": id} for id in (1, 2)])
    project("push")
    project("rm", "flow:4")
    assert open_ones() == [(2, "skipped")]
    assert [each["status"] for each in health(project)["schedules"]] == ["failed"]
    project.run(flow=2)
    assert [each["status"] for each in health(project, 0)["schedules"]] == ["ok"]

    erp("INSERT INTO t1 VALUES (2)")
    project.run()
    found = health(project, 0)
    assert [each["freshness"] for each in found["tables"]] == ["unscheduled", "behind", "not-loaded", "not-loaded"]
    assert [each["code"] for each in found["problems"]] == ["table-behind"]
    follow(project, found["problems"][0])
    assert health(project, 0)["problems"] == []


def test_a_table_that_only_windows_have_loaded_needs_a_person(project, erp):
    erp("CREATE TABLE vendas AS SELECT n AS id, current_date - 40 * n AS dia, n AS valor FROM generate_series(1, 3) n")
    project.save("schedule", 1, flows=[{"flow_etl_id": 1, "context": "Temporal:Days:60"}])
    project.ready(SALES, "Temporal", "DIA")
    assert project("schedule", "run", "schedule:1")["status"] == "warning"
    # A reconcile reads only the days that were loaded.
    project.run("Reconcile")
    follow(project, problems(project)["history-missing"])
    assert (project.ids(), is_well(project)) == ([1, 2, 3], True)

    project("flow", "undo", "flow:1")
    assert list(problems(project)) == ["history-missing"]
    assert "list history-missing in the flow's accept_warnings" in problems(project)["history-missing"]["detail"]
    project.flow(SALES, "Temporal", "DIA", accept_warnings=["history-missing"])
    project("push")
    assert is_well(project)
