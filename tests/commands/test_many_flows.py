import signal

import pytest

from tests.support.project import finish, node
from tests.support.source import wait_until


def add(project, id, nodes, *load, **body):
    project.table(*body.pop("key", ()), id=id)
    project.flow(nodes, *load, id=id, table=id, **body)


def reads(table):
    return [node("lake", "ExtractLakehouse", TableID=table)]


def statuses(data):
    return {run["flowId"]: run["status"] for run in data["runs"]}


def test_a_flow_runs_after_those_whose_tables_it_reads(offline):
    for id, nodes in {1: reads(2), 2: reads(3), 3: "SELECT 7 id"}.items():
        add(offline, id, nodes)
    offline("flow", "run", "--all", code=9)
    assert "differs from what was pushed" in offline.errors
    runs = offline("flow", "run", "--all", "--push")["runs"]
    assert [(run["flowId"], run["jobId"]) for run in runs] == [(1, 3), (2, 2), (3, 1)]
    assert offline.ids() == [7]


@pytest.mark.both_ways
def test_a_schedule_runs_a_flow_after_those_that_feed_it(offline):
    for id in (1, 2, 3):
        offline.table(id=id)
    offline.flow([node("read", "ExtractLakehouse", TableID=2)])
    offline.flow("SELECT 7 AS id", id=2, table=2)
    offline.flow("SELECT 8 AS id", id=3, table=3)
    offline.save("schedule", 1, flows=[{"flow_etl_id": id} for id in (1, 3, 2)])
    offline("push")
    assert [step["flowId"] for step in offline("schedule", "run", "schedule:1")["steps"]] == [3, 2, 1]
    assert offline.ids() == [7]


def test_a_failure_stops_only_its_dependants(offline):
    flows = {1: "SELECT error('boom')", 2: reads(1), 3: reads(2), 4: "SELECT 1 id", 5: [node("x", "Nothing")]}
    for id, nodes in flows.items():
        add(offline, id, nodes)
    data = offline("flow", "run", "--all", "--push", code=9)
    assert statuses(data) == {1: "failed", 4: "succeeded"}
    assert [(each["flowId"], each["message"][:28]) for each in data["notRun"]] == [
        (2, "it reads the table of flow:1"),
        (3, "it reads the table of flow:2"),
        (5, "the flow is unfinished: x: t"),
    ]
    text = offline.text("flow", "run", "--all", code=9)
    assert "boom" in text
    assert "failed: 1, succeeded: 1, not run: 3" in text
    assert "comporta flow run flow:1 flow:2 flow:3 flow:5" in offline.errors


def test_flows_that_read_each_other_run_in_the_order_given(offline):
    add(offline, 1, "SELECT 1 id")
    offline.run(None, "--push")
    add(offline, 1, reads(2))
    add(offline, 2, reads(1))
    assert [run["jobId"] for run in offline("flow", "run", "2", "1", "--push")["runs"]] == [2, 3]


@pytest.mark.parametrize(
    ("arguments", "contexts"),
    [
        (["--all"], {1: "Total", 2: "Total", 3: "Incremental"}),
        (["--all", "--context", "Temporal:Days:3"], {1: "Total", 2: "Temporal:Days:3", 3: "Incremental"}),
        (["--all", "--context", "KeySweep"], {3: "KeySweep"}),
        (["--all", "--context", "Reconcile"], {1: "Reconcile", 2: "Reconcile", 3: "Reconcile"}),
        (["--tag", "vendas"], {2: "Total", 3: "Incremental"}),
        (["--tag", "dia", "flow:1", "flow:3"], {1: "Total", 3: "Incremental"}),
    ],
)
def test_each_chosen_flow_gets_the_context_that_fits_it(offline, arguments, contexts):
    sql, sweep = "SELECT 1 id, DATE '2026-01-05' dia", {"sql": "SELECT 1 id", "credentialId": 1}
    add(offline, 1, sql)
    add(offline, 2, sql, "Temporal", "DIA", tags=["vendas"])
    add(offline, 3, sql, "Incremental", "DIA", key=["ID"], tags=["vendas", "dia"], key_sweep=sweep)
    runs = offline("flow", "run", *arguments, "--push")["runs"]
    assert {run["flowId"]: run["context"] for run in runs} == contexts


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ([], 2, "--all alone"),
        (["--all", "1"], 2, "--all alone"),
        (["--tag", "venda"], 5, "Did you mean vendas?"),
        (["--all", "--context", "Temporl:Days:3"], 2, "fits none"),
        (["1", "9"], 5, "no flow:9"),
        (["--all", "--strict"], 9, "check-failed"),
    ],
)
def test_what_cannot_be_meant_is_refused(offline, arguments, code, words):
    offline.table(checks=[{"not_null": ["ID"], "severity": "warning"}])
    offline.flow("SELECT NULL::int id", tags=["vendas"])
    offline("push")
    offline("flow", "run", *arguments, code=code)
    assert words in offline.errors


def test_verify_takes_many_flows_and_names_those_that_differ(offline):
    offline.duck("CREATE TABLE a AS SELECT 1 id; CREATE TABLE b AS SELECT 1 id; CREATE TABLE c AS SELECT 1 id")
    for id, nodes in {1: "SELECT * FROM a", 2: "SELECT * FROM b", 3: "SELECT * FROM c", 4: reads(1)}.items():
        add(offline, id, nodes)
    offline("flow", "run", "--all", "--push")
    offline("flow", "verify", "--all")
    offline.duck("INSERT INTO a VALUES (2); ALTER TABLE b ADD COLUMN cor TEXT")
    runs = offline("flow", "verify", "--all", code=1)["runs"]
    assert [(run["missing"], run["missingColumns"]) for run in runs] == [(1, []), (0, ["COR"]), (0, []), (0, [])]
    text = offline.text("flow", "verify", "--all", code=1)
    assert ("found differences: 2, succeeded: 2" in text, "COR" in text) == (True, True)
    offline("flow", "verify", "--all", "--repair")
    assert (offline.ids(4), list(offline.types(2))) == ([1, 2], ["ID", "COR"])
    offline.duck("DROP TABLE a")
    assert list(statuses(offline("flow", "verify", "--all", code=9)).values()) == ["failed", *["succeeded"] * 3]
    assert "comporta flow verify flow:1\n" in offline.errors


@pytest.mark.both_ways
def test_a_doubt_is_accepted_by_its_code_and_not_by_force(offline):
    add(offline, 1, "SELECT 1 id, unnest([1, 2]) v", key=["ID"])
    assert "stopped by a doubt" in offline.text("flow", "run", "--all", "--push", "--force", code=9)
    offline("flow", "run", "1", "--accept", "duplicate-key", code=9)
    assert "Did you mean duplicate-keys?" in offline.errors
    assert statuses(offline("flow", "run", "--all", "--accept", "duplicate-keys")) == {1: "succeeded"}
    assert offline.ids() == [1]


def test_a_flow_file_that_cannot_be_read_is_not_passed_over(offline):
    offline.ready("SELECT 1 id")
    (offline.root / "flows" / "new.yaml").write_text("\t")
    offline("flow", "run", "--all", code=8)


@pytest.mark.both_ways
def test_a_cancel_stops_those_that_run_and_those_that_wait(project, erp):
    for id in (1, 2, 3):
        add(project, id, "SELECT pg_sleep(60) id")
    project("push")
    process = project.start("flow", "run", "--all", "--parallel", 2)
    wait_until(lambda: len(erp.visitors("PgSleep")) == 2)
    process.send_signal(signal.SIGINT)
    data = finish(process, code=9)
    assert (statuses(data), [each["flowId"] for each in data["notRun"]]) == ({1: "cancelled", 2: "cancelled"}, [3])


@pytest.mark.slow
def test_a_hundred_flows_keep_to_their_credentials_cap(project, erp):
    """Four processes start 25 flows each, all at once. Each query reports how many run beside it."""
    project.save("credential", 1, key="erp", type="postgresql", config=erp.config, max_connections=3)
    others = "FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'comporta'"
    for id in range(1, 101):
        sql = f"SELECT (SELECT count(*) {others} AND state = 'active') n, pg_sleep(0.05)::text, 1 / {id - 7} x"
        add(project, id, sql, tags=[f"part{id % 4}"])
    project("push")
    processes = [project.start("flow", "run", "--tag", f"part{part}", "--parallel", 25) for part in range(4)]
    found = [statuses(finish(process, code=9 * (part == 3))) for part, process in enumerate(processes)]
    assert [id for each in found for id, status in each.items() if status != "succeeded"] == [7]
    assert 2 <= max(project.rows("N", table=id)[0][0] for id in range(8, 101)) <= 3


@pytest.mark.parametrize("context", [[], ["--context", "Incremental"]])
def test_a_temporal_flow_that_has_history_is_never_run_as_total_unasked(offline, context):
    offline.duck("CREATE TABLE t AS SELECT n AS id, current_date AS dia FROM range(3) r(n)")
    add(offline, 1, "FROM t", "Temporal", "DIA")
    add(offline, 2, "FROM t", "Incremental", "DIA", key=["ID"])
    offline("flow", "run", "--all", "--push", *context)
    offline.duck("DELETE FROM t WHERE id = 0")
    data = offline("flow", "run", "--all", *context, code=9)
    assert ([run["flowId"] for run in data["runs"]], offline.ids()) == ([2], [0, 1, 2])
    assert "Temporal:Days" in data["notRun"][0]["message"]
