"""A run that a server was asked for goes to its end once, whatever becomes of the server."""

import signal

from tests.server import dying
from tests.support.agent import ended, queue
from tests.support.project import Project, finish
from tests.support.server import Server, serving
from tests.support.source import Database, wait_until

# It reads no cursor, so a second commit would show as doubled rows.
APPEND = ("SELECT id, id AS ts FROM t", "Incremental", "TS")
HELD = "SELECT id, id AS ts FROM t, (SELECT pg_advisory_xact_lock_shared(1)::text) AS held"


def ready(project, sql=APPEND[0]):
    project.erp("CREATE TABLE t AS SELECT generate_series(1, 3) AS id")
    project.ready(sql, *APPEND[1:], accept_warnings=["cursor-unused"])


def record(server, run):
    return server.api.get(f"runs/{run}").json()["record"]


def commits(project):
    return [each["jobId"] for each in project("table", "history", "table:1")["results"]]


def test_a_server_killed_around_its_commit(either, catalog):
    ready(either)
    runs = [either.run()["jobId"]]
    moments = [f"before {dying.COMMIT if catalog else dying.GATE}", f"after {dying.COMMIT}"]
    with Server(either, program=[dying.__file__]) as server:
        for moment in moments:
            (either.root / "die-at").write_text(moment)
            runs.append(queue(server))
            assert server.process.wait(120) == -signal.SIGKILL
            landed = moment.startswith("after")
            assert either("flow", "status", "flow:1")["status"] == ("succeeded" if landed else "queued")
            assert len(either.ids()) == 3 * (len(runs) - (not landed))
            server.stop()
            server.start()
            found = ended(server, runs[-1])
            assert (found["status"], found["inserted"], found["tables"][0]["rows"]) == ("succeeded", 3, 3 * len(runs))
    assert commits(either) == runs[::-1]
    assert either.ids() == sorted([1, 2, 3] * len(runs))
    assert not list(either.root.glob(".lumo/warehouse/*/_staging/*"))


def test_a_run_that_keeps_killing_its_server_fails(project, monkeypatch):
    monkeypatch.setattr("comporta.tenant.runs.recovery.MOST_RESUMED", dying.MOST_RESUMED)
    ready(project)
    with Server(project, program=[dying.__file__]) as server:
        for count in range(dying.MOST_RESUMED + 1):
            (project.root / "die-at").write_text(f"before {dying.GATE}")
            server.start() if count else queue(server)
            assert server.process.wait(120) == -signal.SIGKILL
            server.stop()
    found = project("flow", "status", "flow:1")
    assert found["status"] == "failed"
    assert "Nothing was changed" in found["message"]


def test_a_stopped_server_puts_its_runs_back_and_their_caller_waits(project, monkeypatch):
    ready(project, HELD)
    project.erp("SELECT pg_advisory_lock(1)")
    with serving(project, monkeypatch) as server:
        caller = project.start("flow", "run", "flow:1")
        wait_until(lambda: project.erp.visitors("advisory"))
        assert server.stop() == 0
        project.erp("SELECT pg_advisory_unlock(1)")
        server.start()
        assert finish(caller)["status"] == "succeeded"
        assert any("Back in the queue" in line for line in project("flow", "logs", "flow:1", "--job", 1)["lines"])
    assert project.ids() == [1, 2, 3]


def test_a_flows_runs_queue_and_any_can_be_cancelled(either, monkeypatch):
    ready(either, HELD)
    either.erp("SELECT pg_advisory_lock(1)")
    with serving(either, monkeypatch) as server:
        first, second, third = (queue(server) for _run in range(3))
        wait_until(lambda: either.erp.visitors("advisory"))
        assert [record(server, run)["status"] for run in (first, second, third)] == ["running", "queued", "queued"]
        for run in (second, first):
            [found] = either("flow", "cancel", "flow:1", "--job", run)["runs"]
            assert (found["jobId"], found["status"]) == (run, "cancelled")
        either.erp("SELECT pg_advisory_unlock(1)")
        assert ended(server, third)["status"] == "succeeded"
        either("flow", "cancel", "flow:1", code=9)
        either("flow", "cancel", "flow:1", "--job", 99, code=5)

        either.erp("SELECT pg_advisory_lock(1)")
        caller = either.start("flow", "run", "flow:1")
        wait_until(lambda: either.erp.visitors("advisory"))
        caller.send_signal(signal.SIGINT)
        assert finish(caller, 9)["status"] == "cancelled"
    assert commits(either) == [third]


def test_local_commands_work_beside_a_server(either):
    ready(either, HELD)
    either.erp("SELECT pg_advisory_lock(1)")
    with Server(either) as server:
        local = either.start("flow", "run", "flow:1")
        wait_until(lambda: either.erp.visitors("advisory"))
        behind = queue(server)
        assert server.api.post("flows/1/cancel", json={"jobId": 1}).status_code == 202
        assert finish(local, 9)["status"] == "cancelled"
        either.erp("SELECT pg_advisory_unlock(1)")
        assert ended(server, behind)["status"] == "succeeded"
    assert commits(either) == [behind]


def test_a_run_cut_off_from_its_catalog_does_not_commit_twice(tmp_path, erp, postgres_port):
    with Database(postgres_port) as catalog:
        project = Project(tmp_path / "work", erp, catalog.url)
        ready(project, HELD)
        erp("SELECT pg_advisory_lock(1)")
        with Server(project) as one, Server(project) as other:
            run = queue(one)
            wait_until(lambda: erp.visitors("advisory"))
            catalog("""SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                       WHERE datname = current_database() AND pid <> pg_backend_pid()""")
            erp("SELECT pg_advisory_unlock(1)")
            wait_until(lambda: other.api.get(f"runs/{run}").json().get("record", {}).get("finishedWhen"), 120)
            assert record(other, run)["status"] == "succeeded"
        assert commits(project) == [run]
        assert project.ids() == [1, 2, 3]
