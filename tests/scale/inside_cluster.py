"""Started by test_ray.py, in its namespace. One cluster serves all, and the last test takes a node from it."""

import json
import os
import re
import signal
from contextlib import contextmanager
from itertools import pairwise

import pytest
from pyarrow import fs

from comporta.api.cancellation import Cancellation
from comporta.api.executors import SliceContext
from comporta.executors.ray.executor import Ray
from comporta.model.errors import ComportaError, RefusedError, TransientError
from comporta.model.i18n import speaking
from scripts.ray_cluster import HEAD, ROOT, WORKER, family, is_isolated, ray_cluster
from tests.scale import works
from tests.support.agent import Agent, living
from tests.support.project import Project, counts, finish, node
from tests.support.server import serving
from tests.support.source import wait_until

assert is_isolated(), "run tests/scale/test_ray.py, which starts these"
RAY = ("--executor", "ray")
PASSWORD, VARIABLE = "the-readers-password", "a-secret-variable"
SALES = "SELECT id, day, amount, note, gate(id) AS gate FROM sales"
COLUMNS = ("ID", "DAY", "AMOUNT", "NOTE")


@pytest.fixture(scope="module")
def cluster(s3_environment):
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    with ray_cluster(s3_environment | {"PYTHONPATH": path}) as started:
        yield started


@pytest.fixture(autouse=True)
def _joined(cluster, monkeypatch):
    for name, value in cluster.env.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def project(tmp_path, erp, s3):
    """Its Total flow has four slices, of which the last two stop at `gate` while the test holds its lock."""
    erp("""
        CREATE TABLE sales AS SELECT id, DATE '2024-01-01' + id % 90 AS day, id / 8.0 AS amount, 'ação ' || id AS note
        FROM generate_series(1, 2000) id;
        INSERT INTO sales VALUES (NULL, '2024-02-10', 1, NULL);
        CREATE FUNCTION gate(id int) RETURNS int STABLE LANGUAGE plpgsql AS $$
        BEGIN IF id > 1200 THEN PERFORM pg_advisory_xact_lock_shared(1); END IF; RETURN 0; END $$
    """)
    made = Project(tmp_path / "work space [ç]", erp, warehouse=s3)
    made.ready([split(made, SALES)])
    return made


def split(project, sql):
    return project.query(sql, SplitBy="id", Slices=4)


def source_rows(project):
    return project.erp("SELECT id, day, amount, note FROM sales ORDER BY id")


def log_of(project, flow=1):
    runs = project("flow", "logs", f"flow:{flow}", "--tail", 1)["lista"]
    return "\n".join(project("flow", "logs", f"flow:{flow}", "--job", runs[0]["jobId"])["lines"]) if runs else ""


def nodes_in(log):
    return set(re.findall(r"Slice \d of 4 runs on .* \((.*)\)\.", log))


def staged(project):
    store = fs.S3FileSystem(endpoint_override=os.environ["AWS_ENDPOINT_URL"], region=os.environ["AWS_REGION"])
    folder = fs.FileSelector(
        project.warehouse.removeprefix("s3://") + "/_staging", allow_not_found=True, recursive=True
    )
    return [each.path for each in store.get_file_info(folder) if each.is_file]


@contextmanager
def held_run(project, *flags):
    """A run in a process of its own, once each node has a slice at the gate."""
    project.erp("SELECT pg_advisory_lock(1)")
    with project.start("flow", "run", "flow:1", *RAY, *flags, start_new_session=True) as run:
        try:
            wait_until(lambda: len(project.erp.visitors("advisory")) == 2 or run.poll() is not None, 240)
            assert run.poll() is None, run.communicate()
            yield run
        finally:
            run.kill()
            project.erp("SELECT pg_advisory_unlock_all()")


def test_staged_and_passed_on_slices_give_the_tables_that_threads_give(project, erp):
    """The other tests load a Total flow."""
    whole = "SELECT id, day, amount, note FROM sales WHERE id IS NOT NULL AND day >= '{LastDataPoint}'"
    window = "SELECT id, day, amount, note FROM sales WHERE day BETWEEN '{StartDate}' AND '{EndDate}'"
    doubled = node("doubled", "SQLProcessor", "source", SQL="SELECT id, day, amount * 2 AS AMOUNT, note FROM input")
    kinds = [
        ([split(project, window)], "Temporal", "day", ()),
        ([split(project, whole), doubled], "Incremental", "day", ("ID",)),
    ]
    on_ray, on_threads = (1, 2), (3, 4)
    for id, (nodes, load_type, column, key) in enumerate(kinds * 2, 1):
        project.table(*key, id=id)
        project.flow(nodes, load_type, column, id=id, table=id)
    project.save("credential", 1, key="erp", type="postgresql", config=erp.config, max_connections=32)
    project("push")
    project("flow", "run", "--all", "--context", "Total")
    erp("UPDATE sales SET day = '2024-03-31', amount = 0.123456789 WHERE id % 7 = 0")
    erp("DELETE FROM sales WHERE id % 50 = 0; INSERT INTO sales VALUES (2001, '2024-03-31', 12345678, 'new')")

    def run(flows, *flags):
        refs = [f"flow:{id}" for id in flows]
        runs = project("flow", "run", *refs, "--context", "Temporal:Range:2024-02-01..2024-03-31", *flags)["runs"]
        return [counts(each) for each in runs]

    assert run(on_ray, *RAY) == run(on_threads)
    for ours, theirs in zip(on_ray, on_threads, strict=True):
        assert project.rows(*COLUMNS, table=ours) == project.rows(*COLUMNS, table=theirs)
        assert project.types(ours) == project.types(theirs)
        assert (2001, "new") in project.rows("ID", "NOTE", table=ours)
        assert nodes_in(log_of(project, ours))
        assert not nodes_in(log_of(project, theirs))
    assert not staged(project)


def test_a_killed_or_interrupted_run_changes_nothing_and_leaves_no_secret(project, erp, cluster, monkeypatch):
    erp(f"CREATE ROLE reader LOGIN PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data")
    config = erp.config | {"username": "reader"}
    project.save("credential", 1, key="erp", type="postgresql", config=config, password_env="READERS")
    monkeypatch.setenv("READERS", PASSWORD)
    project("push")
    project.run()
    before = project.delta().version(), project.rows(*COLUMNS)
    erp("UPDATE sales SET note = 'changed'")

    with held_run(project, "--var", f"HIDDEN={VARIABLE}") as run:
        os.killpg(run.pid, signal.SIGINT)
        assert finish(run, code=9)["status"] == "cancelled"
        wait_until(lambda: not erp.visitors())
    assert not staged(project)

    with held_run(project) as run:
        # The Ray driver too, as when the machine goes down.
        for pid in (doomed := family(run.pid)):
            os.kill(pid, signal.SIGSTOP)
        for pid in doomed:
            os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not erp.visitors())
    assert staged(project)
    assert (project.delta().version(), project.rows(*COLUMNS)) == before

    with held_run(project) as run:
        [driver] = family(run.pid)[1:]
        run.kill()
        wait_until(lambda: not erp.visitors() and not living([driver]))
    assert (project.delta().version(), project.rows(*COLUMNS)) == before

    project.run()
    assert project.rows(*COLUMNS) == source_rows(project)
    assert not staged(project)
    logs = b"".join(path.read_bytes() for path in cluster.folder.glob("session_2*/**/*") if path.is_file())
    assert b"comporta slice 4" in logs
    for secret in (PASSWORD, VARIABLE, cluster.env["AWS_SECRET_ACCESS_KEY"]):
        assert secret.encode() not in logs


def test_a_server_uses_ray_on_its_built_in_agent_alone(project, monkeypatch):
    project("tenants", "set", *RAY)
    project.save("schedule", 1, ativo=False, flows=[{"flow_etl_id": 1, "context": "Total"}])
    project("push")
    with serving(project, monkeypatch) as server:
        project("schedule", "run", "schedule:1")
        assert nodes_in(log_of(project))
        assert project.rows(*COLUMNS) == source_rows(project)
        assert not staged(project)

        with Agent(server, project("agent", "token", "agent:1")["token"]):
            project.run(None, *RAY, code=9)
            assert "holds no keys to the warehouse" in project.errors
            project.run()
        assert "Using threads, though the tenant's executor is ray" in (log := log_of(project))
        assert not nodes_in(log)


def test_verify_follows_the_tenant_and_a_job_without_slices_needs_no_cluster(project, monkeypatch):
    project.flow(SALES, id=2, table=2)
    project.table(id=2)
    project("push")
    project("tenants", "set", *RAY)
    monkeypatch.delenv("RAY_ADDRESS")
    project.run(flow=2)
    project.run(None, "--executor", "threads")
    assert "RAY_ADDRESS names no cluster" in project("flow", "verify", "flow:1", code=9)["message"]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"RAY_ADDRESS": "local"}, "neither HOST:PORT nor auto"),
        ({"RAY_ADDRESS": f"ray://{HEAD}:10001"}, "neither HOST:PORT nor auto"),
        ({"RAY_ADDRESS": f"{HEAD}:1", "COMPORTA_RAY_SECONDS": "1"}, "could not be joined: no answer in 1 s"),
        ({"RAY_AUTH_TOKEN": "another"}, "did not accept this machine's token"),
        ({"COMPORTA_RAY_SECONDS": "soon"}, "COMPORTA_RAY_SECONDS is soon"),
    ],
)
def test_a_cluster_that_cannot_be_joined_is_said(settings, said, monkeypatch, mapped):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(ComportaError, match=said):
        mapped(works.timed, [1])


def test_ray_needs_to_be_installed_and_a_warehouse_on_s3(offline, monkeypatch, mapped):
    offline.ready("SELECT 1 AS id")
    offline.run(None, *RAY, code=9)
    assert "Ray needs the warehouse on S3" in offline.errors
    monkeypatch.setattr("comporta.executors.ray.link.find_spec", lambda _name: None)
    with pytest.raises(ComportaError, match="-m pip install ray"):
        mapped(works.timed, [1])


@pytest.fixture
def mapped(tmp_path):
    def run(work, items):
        context = SliceContext(tmp_path, Cancellation(), lambda _rows: None)
        with Ray(tmp_path, context.cancellation, print) as ray:
            return ray.map(work, items, 2, context)

    return run


def test_results_come_in_order_and_an_error_as_itself_which_stops_the_others(tmp_path):
    seen, failing, waiting = [], tmp_path / "failing", tmp_path / "waiting"
    context = SliceContext(tmp_path, Cancellation(), lambda _rows: None)
    with Ray(tmp_path, context.cancellation, print) as ray:
        results = ray.map(works.timed, [1, 20, 300], 1, SliceContext(tmp_path, context.cancellation, seen.append))
        with speaking("pt_BR"), pytest.raises(TransientError, match=r"127\.0\.0\.[23].*cancelad") as raised:
            ray.map(works.told, [("fail", failing, waiting), ("wait", waiting, None)], 2, context)
    assert [item for item, _began, _ended in results] == [1, 20, 300]
    assert all(earlier[2] <= later[1] for earlier, later in pairwise(results))
    assert list(dict.fromkeys(seen)) == [0, 1, 21, 321]
    assert (raised.value.advice, raised.value.retries) == ("advice", 4)
    assert (failing.read_text(), waiting.read_text()) == ("began\n", "stopped\n")


def test_a_slice_that_keeps_killing_its_worker_ends_the_job(mapped, tmp_path):
    with pytest.raises(ComportaError, match="after 3 tries, slice 1 of 1 was lost on"):
        mapped(works.told, [("die", tmp_path / "tries", None)])
    assert (tmp_path / "tries").read_text() == "began\n" * 3


def test_a_node_that_has_another_version_is_named(mapped, monkeypatch):
    monkeypatch.setattr("comporta.executors.ray.executor.version", lambda _name: "99.0")
    with pytest.raises(RefusedError, match=r"the Ray node .* has Comporta .*, and this is 99\.0"):
        mapped(works.timed, [1])


def test_a_node_killed_in_mid_run_costs_no_row_and_a_full_cluster_is_not_awaited_for_ever(
    project, cluster, mapped, monkeypatch
):
    with held_run(project) as run:
        cluster.kill(WORKER)
        wait_until(lambda: "Starting a slice again" in log_of(project))
        monkeypatch.setattr("comporta.executors.ray.executor.BUSY_SECONDS", 0.5)
        with pytest.raises(RefusedError, match="had no free CPU"):
            mapped(works.timed, [1])
        project.erp("SELECT pg_advisory_unlock_all()")
        output, errors = run.communicate(timeout=240)
    assert (run.returncode, errors, json.loads(output)["data"]["rowsIn"]) == (0, "", 2001)
    assert nodes_in(log := log_of(project)) == {HEAD, WORKER}
    assert re.search(rf"slice [34] of 4 was lost on .*\({WORKER}\)", log)
    assert project.rows(*COLUMNS) == source_rows(project)
    assert not staged(project)
