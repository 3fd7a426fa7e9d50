"""What happens at PostgreSQL while its rows are read in ranges. A lock holds the readers at their first row."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest

from comporta.api.cancellation import Cancellation
from comporta.api.runs import RunRequest, Watch
from comporta.executors.threads import Threads
from comporta.library.connect import embedded_tenant
from comporta.workspace.folder import WorkspaceFolder
from tests.splitting.twins import log
from tests.support.project import node
from tests.support.source import wait_until

GATED = "SELECT id, place, gate() AS g FROM t"
ALL = [(id, id) for id in range(1, 101)]


@pytest.fixture(autouse=True)
def _table(erp, monkeypatch):
    monkeypatch.setattr(Threads, "most_at_once", lambda _self: 2)
    erp("CREATE TABLE t AS SELECT id, id AS place FROM generate_series(1, 100) id")
    # A stable function is left out of the leader's count.
    erp("""CREATE FUNCTION gate() RETURNS int STABLE LANGUAGE plpgsql
        AS $$ BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN 1; END $$""")


@contextmanager
def held(project, erp, readers=2, watch=None):
    """Gives the future of a run of flow:1, once its first readers wait."""
    erp("SELECT pg_advisory_lock(1)")
    with closing(embedded_tenant(WorkspaceFolder.find(project.root))) as tenant, ThreadPoolExecutor() as pool:
        run = pool.submit(tenant.run, RunRequest(flow_id=1), watch or Watch())
        try:
            wait_until(lambda: len(erp.visitors("advisory")) == readers or run.done())
            assert not run.done(), run.result().message
            yield run
        finally:
            erp("SELECT pg_advisory_unlock(1)")


def lines(project, run):
    return log(project, {"flowId": 1, "jobId": run.result().job_id})


def test_rows_that_move_between_ranges_come_once_as_they_were(project, erp):
    project.ready([project.query(GATED, SplitBy="place", Slices=4)])
    seen = []
    with held(project, erp, watch=Watch(seen.append)) as run:
        erp("UPDATE t SET place = 101 - place; DELETE FROM t WHERE id > 90; INSERT INTO t VALUES (0, 99)")
    assert (run.result().status, project.rows("ID", "PLACE")) == ("succeeded", ALL)
    read = [each.rows for each in seen if each.node == "source"]
    assert (read, read[-1]) == (sorted(read), 100)


@pytest.mark.parametrize("whose", ["advisory", "ClientRead"], ids=["a reader's", "the leader's"])
def test_a_cut_connection_starts_the_run_again(project, erp, whose):
    project.ready([project.query(GATED, SplitBy="place", Slices=4)])
    with held(project, erp) as run:
        erp("SELECT pg_terminate_backend(%s, 60000)", [erp.visitors(whose)[0]])
    assert (run.result().rows_in, project.rows("ID", "PLACE")) == (100, ALL)
    assert lines(project, run).count("Starting again") == 1


def test_a_truncate_is_not_blocked_by_the_leader_and_starts_the_run_again(project, erp):
    project.ready([project.query(GATED, SplitBy="place", Slices=4)])
    with closing(erp.connect()) as other, ThreadPoolExecutor() as pool, held(project, erp) as run:
        pool.submit(other.execute, "TRUNCATE t")
        wait_until(lambda: erp("SELECT 1 FROM pg_locks WHERE relation = 't'::regclass AND NOT granted"))
    assert "t was truncated or rebuilt during the run" in lines(project, run)
    assert (run.result().success, run.result().rows_in) == (True, 0)


def test_a_cancel_stops_every_reader(project, erp):
    project.ready([project.query(GATED, SplitBy="place", Slices=4)])
    with held(project, erp, watch=Watch(cancellation=(cancellation := Cancellation()))) as run:
        cancellation.cancel()
        assert run.result().status == "cancelled"
        wait_until(lambda: not erp.visitors())


def test_the_leader_may_stay_idle(project, erp):
    erp(f"ALTER DATABASE {erp.name} SET idle_in_transaction_session_timeout = '1h'")
    # The leader counts these rows, and the readers, who keep the setting, find none.
    sql = "SELECT * FROM t WHERE current_setting('idle_in_transaction_session_timeout') = '0'"
    project.ready([project.query(sql, SplitBy="id", Slices=2)])
    assert "the query has 100 rows" in project.run(code=9)["message"]


@pytest.mark.both_ways
def test_only_free_connections_are_taken_and_all_are_given_back(project, erp):
    project.save("credential", 1, key="erp", type="postgresql", config=erp.config, max_connections=3)
    project.table(id=2)
    project.flow([project.query("SELECT * FROM t", SplitBy="id", Slices=8)], id=2, table=2)
    project.ready(GATED)
    with held(project, erp, readers=1):
        crowded = log(project, project.run(flow=2))
    assert "one piece: too few of the 3 connections of erp are free" in crowded
    for _again in range(2):
        assert "8 ranges of id, 2 at once" in log(project, project.run(flow=2))


def test_another_flow_waits_while_the_leader_and_its_readers_fill_the_cap(project, erp, monkeypatch):
    monkeypatch.setattr(Threads, "most_at_once", lambda _self: 8)
    project.table(id=2)
    project.flow([project.query(GATED, SplitBy="id", Slices=8)], id=2, table=2)
    project.ready([project.query(GATED, SplitBy="id", Slices=8)])
    with closing(embedded_tenant(WorkspaceFolder.find(project.root))) as tenant, ThreadPoolExecutor() as pool:
        with held(project, erp, readers=3):
            second = pool.submit(tenant.run, RunRequest(flow_id=2), Watch())
            wait_until(
                lambda: (
                    "Waiting for one of the 4 connections"
                    in str([tenant.run_log(2, each.job_id) for each in tenant.runs(2, 1)])
                )
            )
            assert len(erp.visitors()) == 4
        assert second.result().rows_in == 100
    assert project.ids(1) == project.ids(2)


@pytest.fixture
def afar(monkeypatch):
    """Threads that treat their work as a cluster may: it is pickled, and done twice. Gives the results."""
    plain, results = Threads.map, []

    def carried(value):
        return pickle.loads(pickle.dumps(value))

    def twice(self, work, items, at_once, post):
        plain(self, carried(work), carried(items), at_once, replace(post, progress=lambda _rows: None))
        results.extend(done := carried(plain(self, carried(work), carried(items), at_once, post)))
        return done

    monkeypatch.setattr(Threads, "map", twice)
    monkeypatch.setattr(Threads, "remote", True)
    monkeypatch.setattr("comporta.engine.split.Threads", type("Here", (Threads,), {"remote": False}))
    return results


@pytest.mark.parametrize("staged", [True, False])
def test_a_slice_can_be_sent_away_and_run_twice(project, afar, staged):
    source = project.query("SELECT id, round(id, id / 40) AS place FROM t", SplitBy="id", Slices=3)
    project.ready([source] if staged else [source, node("next", "SQLProcessor", "source", SQL="FROM input")])
    text = log(project, project.run())
    assert (project.rows("ID", "PLACE"), project.types()["PLACE"]) == (ALL, "decimal(38,2)")
    assert [each.rows for each in afar[:3]] == [33, 33, 34]
    assert "2 at once, on the cluster" in text
    assert ("next: Runs on this machine" in text) != staged


@pytest.mark.usefixtures("afar")
def test_what_stays_off_the_cluster_is_told(project):
    project.duck("CREATE TABLE t AS SELECT * FROM range(9) r(id)")
    project.save("credential", 2, key="file", type="duckdb", config={"database": "erp.duckdb"})
    sources = [
        project.query("SELECT id FROM t", "a"),
        project.query("SELECT id FROM t", "b", SplitBy="id"),
        node("c", "ExtractDuckDB", Credential="file", SQL="FROM t", SplitBy="id", Slices=2),
    ]
    project.ready([*sources, node("all", "Union", "a", "b", "c")], key=["ID"])
    text = log(project, project.run())
    assert "a: Read on this machine: it has no SplitBy." in text
    assert "b: Read in one piece, on this machine: the query has only 100 rows." in text
    assert "c: Read on this machine: the credential file needs its files." in text
    assert "on the cluster" not in text


def test_a_slices_error_keeps_the_password(project, erp, monkeypatch):
    plain, raised = Threads.map, []

    def watched(*arguments):
        try:
            return plain(*arguments)
        except Exception as error:
            raised.append(str(error))
            raise

    monkeypatch.setattr(Threads, "map", watched)
    project.save("credential", 1, key="erp", type="postgresql", config=erp.config, password="s3gredo-raro")
    project.ready([project.query("SELECT id, ('s3gredo-raro' || id)::int AS n FROM t", SplitBy="id", Slices=2)])
    assert "invalid input syntax" in project.run(code=9)["message"]
    assert "***" in raised[0]
    assert "s3gredo" not in raised[0]
