"""Runs that are cancelled, killed, cut off or raced, as real processes."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from comporta.api.desks import Publishing
from comporta.api.runs import RunRequest, Watch
from comporta.catalog.schema.core import leases
from comporta.library.connect import open_checkout
from comporta.model.refs import Ref
from tests.support.desks import published
from tests.support.project import finish
from tests.support.source import wait_until

# The query stops half way for as long as the test holds advisory lock 1.
HELD = """SELECT id, {V} AS v, pg_advisory_xact_lock_shared(CASE WHEN id = 50000 THEN 1 ELSE 2 END)::text AS held
          FROM generate_series(1, 60000) id"""


@pytest.fixture
def loaded(project, erp):
    project.ready(HELD.replace("{V}", "1"))
    project.run()
    project.ready(HELD.replace("{V}", "2"))
    erp("SELECT pg_advisory_lock(1)")
    return project


def start_held(project):
    process = project.start("flow", "run", "flow:1")
    wait_until(lambda: project.erp.visitors("advisory"))
    return process


def release(project):
    project.erp("SELECT pg_advisory_unlock_all()")


def values(project):
    return {v for (v,) in project.rows("V")}


def last_run(project):
    return project("flow", "status", "flow:1")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_cancel_stops_the_query_and_changes_nothing(loaded, erp, number):
    process = start_held(loaded)
    process.send_signal(number)
    record = finish(process, code=9)
    assert record["status"] == "cancelled"
    wait_until(lambda: not erp.visitors())
    assert values(loaded) == {1}
    assert last_run(loaded) == record


def test_a_cancel_that_arrow_hears_too_is_still_a_cancel(project, monkeypatch):
    def interrupted(*_arguments):
        signal.raise_signal(signal.SIGINT)
        raise pa.ArrowCancelled("Operation cancelled")

    monkeypatch.setattr("comporta.sources.postgresql.columns.read_block", interrupted)
    project.ready("SELECT 1")
    assert project.run(code=9)["status"] == "cancelled"


def test_a_cancel_stops_duckdb_too(offline):
    offline.ready("SELECT max(hash(id)) AS id FROM range(10_000_000_000_000) AS t(id)")
    process = offline.start("flow", "run", "flow:1")
    wait_until(lambda: offline("flow", "logs", "1")["lista"] and offline("flow", "logs", "1", "--job", 1)["lines"])
    process.send_signal(signal.SIGINT)
    assert finish(process, code=9)["status"] == "cancelled"


def test_a_cut_connection_starts_the_run_again(loaded, erp):
    process = start_held(loaded)
    erp("SELECT pg_terminate_backend(%s, 10000)", erp.visitors())
    release(loaded)
    record = finish(process)
    assert (record["status"], values(loaded), record["inserted"]) == ("succeeded", {2}, record["deleted"])
    assert "Starting again in" in str(loaded("flow", "logs", "flow:1", "--job", record["jobId"]))


def test_a_cut_connection_fails_the_run_when_retries_run_out(loaded, erp):
    loaded.save("credential", 1, key="erp", type="postgresql", config=erp.config, retries=0)
    loaded("push")
    process = start_held(loaded)
    erp("SELECT pg_terminate_backend(%s)", erp.visitors())
    assert "the source erp broke off" in finish(process, code=9)["message"]
    assert values(loaded) == {1}


def test_the_next_command_closes_a_killed_run_and_frees_its_lease(loaded):
    process = start_held(loaded)
    assert last_run(loaded)["status"] == "running"
    process.kill()
    finish(process, code=-signal.SIGKILL)
    assert last_run(loaded)["status"] == "failed"
    assert values(loaded) == {1}
    assert not loaded.staged()
    release(loaded)
    loaded.run()
    assert values(loaded) == {2}


def test_runs_of_one_flow_queue(loaded, erp):
    first = start_held(loaded)
    second = loaded.start("flow", "run", "flow:1")
    wait_until(lambda: last_run(loaded)["jobId"] == 3 and loaded("flow", "logs", "1", "--job", 3)["lines"])
    assert last_run(loaded)["status"] == "queued"
    assert len(erp.visitors()) == 1
    release(loaded)
    assert [finish(process)["tables"][0]["version"] for process in (first, second)] == [1, 1]
    assert len(loaded.ids()) == 60000


def test_whatever_else_changes_the_flow_or_its_rows_queues_behind_a_run(offline):
    published(offline, key_sweep={"sql": "SELECT id FROM t", "credentialId": 1})
    offline.duck("DELETE FROM t WHERE id = 1")
    flow, waiting = Ref("flow", 1), []
    with open_checkout(offline.root) as checkout, ThreadPoolExecutor(6) as pool:
        tenant = checkout.tenant

        def tickets():
            with tenant.state.catalog.database.read() as connection:
                return len(connection.execute(leases.select().where(leases.c.name == str(flow))).all())

        calls = [
            lambda: tenant.run(RunRequest(flow_id=1, context="KeySweep"), Watch()).deleted,
            lambda: tenant.run(RunRequest(flow_id=1, action="undo"), Watch()).inserted,
            lambda: tenant.run(RunRequest(flow_id=1, action="repair"), Watch()).deleted,
            lambda: tenant.truncate(1, Watch()),
            lambda: tenant.desks.publish(1, Publishing(desk_id=1), Watch()).run,
            lambda: tenant.remove(flow, force=True),
        ]
        with tenant.state.work() as (run, _runtime), run.hold([flow]):
            for call in calls:
                waiting.append(pool.submit(call))
                wait_until(lambda: tickets() == len(waiting) + 1)
            assert offline.ids() == [1, 2, 3]
        assert [each.result() for each in waiting] == [1, 1, 1, 2, None, None]


def test_a_run_whose_flow_changes_starts_again(loaded):
    process = start_held(loaded)
    loaded.ready("SELECT 1 AS id, 3 AS v, '' AS held", max_loss="100%")
    release(loaded)
    assert finish(process)["rowsIn"] == 1
    assert (values(loaded), loaded.delta().version()) == ({3}, 1)


def test_a_run_whose_cursor_changes_starts_again(project, erp):
    erp("CREATE TABLE t AS SELECT 1 AS id, 10 AS ts UNION SELECT 2, 20")
    sql = "SELECT t.* FROM t, pg_advisory_xact_lock_shared(1) WHERE ts > {LastDataPoint}"
    project.flow("SELECT 2 AS id, 0 AS ts", id=2)
    project.ready(sql, "Incremental", "TS", ["ID"], accept_warnings=["keys-taken"])
    project.run()
    erp("INSERT INTO t VALUES (3, 30); SELECT pg_advisory_lock(1)")
    process = start_held(project)
    project.run(None, "--accept", "keys-taken", flow=2)
    release(project)
    assert finish(process)["rowsIn"] == 3
    assert project.rows("ID", "TS") == [(1, 10), (2, 20), (3, 30)]
