"""What one user or one flow may hold of a server: its threads, its places and its memory."""

import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from tests.support.agent import ended, log_of, queue
from tests.support.project import TENANT, Project, node, sink
from tests.support.server import Server
from tests.support.source import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="goes by Linux's sockets")]

HASTY = """
import runpy
from comporta.server import replies, turns
replies._STALL_SECONDS = 0.2
object.__setattr__(turns.TABLE_READS, "seconds", 1)
runpy.run_module("comporta", run_name="__main__")
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("turns") / "site")
    project.ready([node("sql", "SQLProcessor", SQL="SELECT i AS id, repeat('x', 2000) AS note FROM range(9000) r(i)")])
    project.run()
    for id in (2, 3):
        project.table(id=id)
        project.flow([node("lake", "ExtractDatalake", TableID=1, SQL="SELECT pg_sleep(600) AS n")], id=id, table=id)
    project.table(id=4, checks=[{"sql": "N > 0"}])
    count = node("lake", "ExtractDatalake", TableID=1, SQL="SELECT count(*) AS n FROM input")
    project.flow([count, node("sql", "SQLProcessor", "lake", SQL=f"FROM input -- {'x' * 30_000}")], id=4, table=4)
    project("push")
    with Server(project, "--jobs", 3, program=("-c", HASTY)) as running:
        yield running


def get(server, token, path):
    """A request whose reply nobody reads."""
    caller = socket.create_connection(("127.0.0.1", server.port), 60)
    head = f"GET /api/v1/tenants/{TENANT}/{path} HTTP/1.1\r\nHost: 127.0.0.1:{server.port}\r\n"
    caller.sendall(f"{head}Authorization: Bearer {token}\r\n\r\n".encode())
    return caller


def preview(server, sql, limit=1):
    nodes = [node("sql", "SQLProcessor", SQL=sql), sink("sql")]
    graph = {"Processors": nodes, "Connections": [{"from": "sql", "to": nodes[1]["internalId"]}]}
    body = {"nome": "f", "load_type": "Total", "nodes": graph}
    return server.api.post("previews", json={"flowId": 1, "body": body, "node": "sql", "limit": limit}).json()


def test_readers_who_stall_keep_nobody_else_from_the_server_or_its_tables(server):
    one, other = server.user("viewer"), server.user("viewer")
    with ExitStack() as callers:

        def stall(token):
            for _each in range(2):
                assert b"200" in callers.enter_context(get(server, token, "tables/1/rows")).recv(12)

        stall(one)
        # More than the threads that all routes share.
        crowd = [callers.enter_context(get(server, one, "tables/1/preview?limit=5000")) for _each in range(60)]
        assert server.client(None, "").get("healthz").json()["status"] == "ok"
        refused = server.client(one).get("tables/1/export")
        assert refused.status_code == 429
        assert refused.json()["cause"].startswith("you have 2 table reads going")
        assert all(b"429" in each.recv(12) for each in crowd)
        stall(other)
        assert server.api.get("tables/1/preview", params={"limit": 1}).json()["rowCount"] == 9000
    assert server.client(one).get("tables/1/rows").status_code == 200


def test_slow_queries_of_two_loads_hold_up_no_other_load_or_check(server):
    def workers():
        return [
            each for each in psutil.Process(server.process.pid).children() if "queries.worker" in str(each.cmdline())
        ]

    slow = [queue(server, 2), queue(server, 3)]
    wait_until(lambda: len(workers()) == 2)
    assert ended(server, run := queue(server, 4))["status"] == "succeeded"
    assert max(map(len, log_of(server, run).splitlines())) == 20_001
    for flow, run in enumerate(slow, 2):
        server.api.post(f"flows/{flow}/cancel", json={})
        assert ended(server, run)["status"] == "cancelled"


def test_a_preview_is_bounded_in_its_values_its_error_and_its_memory(server):
    wide = f"SELECT {', '.join(f'i AS c{each}' for each in range(40))} FROM range(32000) r(i)"
    assert preview(server, wide, 32000)["advice"] == "Ask for at most 6,250 rows, or for fewer columns."
    cause = preview(server, "SELECT error(repeat('x', 100000))")["cause"]
    assert (len(cause), cause[-2:]) == (20_001, "x…")
    cause = preview(server, "SELECT len(range(200000000))")["cause"]
    assert cause == "the work does not fit in 320 MB of memory."


def test_a_preview_whose_process_is_killed_is_not_tried_again(server):
    def jobs():
        own = psutil.Process(server.process.pid)
        return set(own.children(recursive=True)) - set(own.children())

    before = jobs()
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(preview, server, "SELECT pg_sleep(20)")
        [job] = wait_until(lambda: jobs() - before)
        job.kill()
        assert reply.result()["cause"].startswith("the job's process was killed")
