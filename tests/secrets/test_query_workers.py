"""On a server, users' SQL runs in worker processes, so that one user cannot stop it."""

import json
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from comporta.sandbox import kernel
from tests.support.project import TENANT, Project, node
from tests.support.server import Server
from tests.support.source import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]

ENDLESS = "SELECT count(*) FROM range(100000000000000) r(i) WHERE hash(i) = 9"
DEAF = "SELECT jaro_similarity(repeat('ab', 3000000), repeat('bc', 3000000))"
"""DuckDB does not look for an interruption inside one call."""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("workers") / "site")
    project.ready("SELECT i AS id, repeat(md5(i::text), 40) AS note FROM range(60000) r(i)")
    project.run()
    project.table(id=2, checks=[{"sql": "TOTAL > 0"}])
    project.flow([node("lake", "ExtractDatalake", TableID=1, SQL="SELECT count(*) AS total FROM input")], id=2, table=2)
    project("push")
    with Server(project, env={"COMPORTA_SMTP_FROM": "etl@example.com", "AWS_SECRET_ACCESS_KEY": "unused"}) as running:
        running.tokens = [running.user("viewer") for _each in range(2)]
        running.viewer = running.client(running.tokens[0])
        yield running


def ask(client, sql):
    return client.post("/sql", json={"sql": sql}).json()


def workers(server):
    found = []
    for child in psutil.Process(server.process.pid).children():
        with suppress(psutil.Error):
            found += [child] if "comporta.warehouse.queries.worker" in child.cmdline() else []
    return found


def status(pid):
    return dict(line.split(":\t", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines() if ":\t" in line)


def peak_megabytes(pid):
    return int(status(pid)["VmHWM"].split()[0]) // 1024


def send(server, token, sql):
    """A query whose caller hangs up when the socket is closed."""
    body, caller = json.dumps({"sql": sql}), socket.create_connection(("127.0.0.1", server.port), 60)
    head = f"POST /api/v1/tenants/{TENANT}/sql HTTP/1.1\r\nHost: 127.0.0.1:{server.port}\r\n"
    head += f"Authorization: Bearer {token}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    caller.sendall((head + body).encode())
    return caller


def only_worker(server):
    """Kills those that there are, as the kernel might, and gives the one that answers the next query."""
    for worker in workers(server):
        worker.kill()
        wait_until(lambda worker=worker: has_ended(worker))
    assert ask(server.viewer, "SELECT 1 AS one")["rows"] == [{"one": 1}]
    # An earlier test's may have been replaced just now.
    return found[0] if len(found := workers(server)) == 1 else only_worker(server)


def wait_for_work(worker):
    before = worker.cpu_times().user
    wait_until(lambda: worker.cpu_times().user > before + 0.2)


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_three_large_queries_fail_while_a_schedule_goes_on_firing(server):
    project, polled = server.project, {"credential": "erp", "sql": "SELECT random()"}
    project.save("schedule", 1, triggers=[{"type": "CDC", "period": 1, "config": polled}], flows=[{"flow_etl_id": 2}])
    project("push")

    def fired_twice_beside_the_queries():
        with ThreadPoolExecutor(3) as pool:
            for reply in pool.map(ask, [server.viewer] * 3, ["select len(range(200000000))"] * 3):
                assert reply["cause"] == "the query does not fit in 320 MB of memory."
        firings = [each["status"] for each in project("schedule", "logs", "schedule:1")["lista"]]
        assert "failed" not in firings
        return firings.count("succeeded") >= 2

    wait_until(fired_twice_beside_the_queries, 120)
    project.save("schedule", 1, triggers=[], flows=[{"flow_etl_id": 2}])
    project("push")
    assert project.rows("TOTAL", table=2) == [(60000,)]
    assert peak_megabytes(server.process.pid) < 600


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT repeat('x', 2000000000)", "does not fit in 320 MB"),
        # DuckDB does not count this, and it is not too large to be allocated.
        ("SELECT len(repeat('x', 800000000 + i)) FROM range(1) r(i)", "does not fit in 320 MB"),
        ("SELECT repeat('x', 20000000)", "a row is larger than 4 MiB"),
        ("SELECT repeat('x', 20000) FROM range(100000)", "at most 64 MiB"),
        pytest.param(f"SELECT 1 AS {'n' * 100_000} FROM range(100000)", "at most 64 MiB", id="a long name"),
    ],
)
def test_too_much_is_refused_and_the_next_query_runs(server, sql, cause):
    assert cause in ask(server.viewer, sql)["cause"]
    assert ask(server.viewer, "SELECT max(id) AS most FROM table_1")["rows"] == [{"most": 59999}]
    assert peak_megabytes(server.process.pid) < 400


def test_a_preview_has_the_same_limit_and_a_large_reply_within_it_is_whole(server):
    refusal = server.viewer.get("/tables/1/preview", params={"limit": 10**9}).json()
    assert "at most 64 MiB" in refusal["cause"]
    assert "table export" in refusal["advice"]
    rows = server.viewer.get("/tables/1/preview", params={"limit": 5000}).json()
    assert ([row["ID"] for row in rows["rows"]], rows["rowCount"]) == (list(range(5000)), 60000)
    assert peak_megabytes(server.process.pid) < 400


def test_a_worker_is_confined_and_has_none_of_the_servers_settings(server):
    assert ask(server.viewer, "SELECT 1 AS one")["rows"] == [{"one": 1}]
    worker = max(workers(server), key=psutil.Process.num_threads)
    assert not {"COMPORTA_SMTP_FROM", "AWS_SECRET_ACCESS_KEY", "HOME"} & set(worker.environ())
    if kernel.is_complete():
        filters = int(status(server.process.pid)["Seccomp_filters"]) + 1
        assert {int(status(thread.id)["Seccomp_filters"]) for thread in worker.threads()} == {filters}


def test_a_worker_stays_warm_until_a_query_whose_caller_hung_up_will_not_stop(server):
    worker = only_worker(server)
    assert "nope" in ask(server.viewer, "SELECT nope")["cause"]
    with send(server, server.tokens[0], DEAF):
        wait_for_work(worker)
    wait_until(lambda: has_ended(worker) and workers(server))


def test_a_query_whose_worker_is_killed_says_so(server):
    worker = only_worker(server)
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(ask, server.viewer, ENDLESS)
        wait_for_work(worker)
        worker.kill()
        assert "the process that ran the query ended" in reply.result()["cause"]


def test_one_user_leaves_a_worker_to_the_others_and_all_users_leave_some_to_the_loads(server, monkeypatch):
    one, other = server.tokens
    with ExitStack() as callers:
        for _each in range(70):
            callers.enter_context(send(server, one, "SELECT pg_sleep(600)"))
        wait_until(lambda: len(workers(server)) >= 2)
        assert ask(server.client(other), "SELECT 1 AS one")["rows"] == [{"one": 1}]
        callers.enter_context(send(server, other, "SELECT pg_sleep(600)"))
        monkeypatch.setenv("COMPORTA_TOKEN", server.token)
        assert server.project("flow", "run", "flow:2", "--server", server.url)["status"] == "succeeded"
        assert len(workers(server)) <= 6
    # Those who hung up hold nothing.
    assert wait_until(lambda: ask(server.viewer, "SELECT 1 AS one").get("rows")) == [{"one": 1}]


def test_an_error_shows_no_path(server):
    [file] = server.project.location().glob("*.parquet")
    whole = file.read_bytes()
    try:
        for damaged in (bytes(len(whole)), b""):
            file.write_bytes(damaged)
            cause = ask(server.viewer, "FROM table_1")["cause"]
            assert file.name in cause
            assert str(server.project.root) not in cause
    finally:
        file.write_bytes(whole)


@pytest.mark.skipif(not kernel.is_complete(), reason="needs Landlock")
def test_a_worker_opens_no_file_outside_its_tenants_tables(server):
    [file] = server.project.location().glob("*.parquet")
    outside = file.rename(server.project.root / ".lumo" / file.name)
    try:
        file.symlink_to(outside)
        assert "Permission denied" in ask(server.viewer, "FROM table_1")["cause"]
    finally:
        outside.replace(file)


def test_a_tables_folder_may_be_a_link_to_another_disk(server, tmp_path):
    folder = server.project.location()
    folder.symlink_to(folder.rename(tmp_path / "elsewhere"))
    assert ask(server.viewer, "SELECT max(id) AS most FROM table_1")["rows"] == [{"most": 59999}]


def test_a_worker_reads_a_warehouse_on_s3_and_ends_with_its_server(tmp_path, s3):
    project = Project(tmp_path / "site", warehouse=s3)
    project.ready("SELECT 7 AS id")
    project.run()
    with Server(project, "--jobs", 0) as server:
        assert ask(server.api, "FROM table_1")["rows"] == [{"ID": 7}]
        [worker] = workers(server)
        try:
            with send(server, server.token, DEAF):
                wait_for_work(worker)
                server.stop(signal.SIGKILL)
            wait_until(lambda: has_ended(worker), 20)
        finally:
            with suppress(psutil.NoSuchProcess):
                worker.kill()
