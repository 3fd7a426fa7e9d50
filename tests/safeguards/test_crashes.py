"""Whatever stops a run, the table is wholly old or wholly new, the record tells which, and one rerun converges."""

import os
import shutil
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count

import pytest

from comporta.model.errors import ComportaError
from comporta.tenant.runs import commit as committing
from tests.safeguards import steps
from tests.support.project import finish, invoke, sink
from tests.support.source import wait_until

SINCE = "SELECT * FROM t WHERE ts > {LastDataPoint}"
# Flow, load type, column, key and context.
MODES = {
    "replace_all": ("SELECT * FROM t", "Total", None, [], "Total"),
    "replace_window": (
        "SELECT * FROM t WHERE day BETWEEN '{StartDate}' AND '{EndDate}'",
        "Temporal",
        "DAY",
        [],
        "Temporal:Year:2021",
    ),
    "upsert": (SINCE, "Incremental", "TS", ["ID"], "Incremental"),
    "append": (SINCE, "Incremental", "TS", [], "Incremental"),
    "sweep": (SINCE, "Incremental", "TS", ["ID"], "KeySweep"),
}
RECONCILES = {
    "reconcile": (SINCE, "Incremental", "TS", ["ID"], "Reconcile"),
    "reconcile_first": (SINCE, "Incremental", "TS", ["ID"], "Incremental"),
}


class Scene:
    """A loaded table whose source has changed, which can be set up again and again."""

    def __init__(self, project, mode, folder):
        sql, load_type, column, key, context = (MODES | RECONCILES)[mode]
        self.project, self.command = project, ["flow", "run", "flow:1", "--context", context]
        project.erp("""CREATE TABLE t AS SELECT id, 0 AS v, id AS ts, date '2020-12-01' + id AS day
                       FROM generate_series(1, 60) id""")
        sweep = {"sql": "SELECT id FROM t", "credentialId": 1} if mode == "sweep" else None
        project.ready(sql, load_type, column, key, key_sweep=sweep)
        project.run("Total")
        project.erp("""DELETE FROM t WHERE id % 10 = 0; UPDATE t SET v = 1, ts = ts + 100 WHERE id % 2 = 1;
                       INSERT INTO t VALUES (99, 1, 200, '2021-06-01')""")
        if mode in RECONCILES:
            project.erp("UPDATE t SET v = 2 WHERE id = 2")
        # A new column makes any other load reconcile first.
        if mode in ("replace_all", *RECONCILES):
            project.erp("ALTER TABLE t ADD later int")
        self.start, self.folder, self.copies = project.root, folder, count()
        self.old, self.old_states, self.rerun_from = self.rows(), project.states(), set()
        # What a reconcile would have mended must still come with the next load.
        self.rerun = [*self.command[:-1], "Incremental"] if mode in RECONCILES else self.command
        self.objects = project.location().files() if project.warehouse else None
        self.reset()
        project(*self.command)
        self.new = self.rows()
        assert self.old != self.new
        assert ((2, 2) in self.new) == (mode in RECONCILES)

    def reset(self, under=None):
        self.project.root = shutil.copytree(self.start, (under or self.folder) / f"copy-{next(self.copies)}")
        # The copies share one prefix, to which runs only add.
        for added in self.project.location().files() - self.objects if self.objects else ():
            added.unlink()

    def rows(self):
        return self.project.rows("ID", "V")

    def files(self):
        folder = self.project.location()
        if self.project.warehouse:
            return sorted(each.name for each in folder.files())
        return sorted(name for _folder, _inner, names in os.walk(folder) for name in names)

    @contextmanager
    def reader(self):
        done = threading.Event()

        def read():
            seen = self.files()
            while not done.wait(0.05 if self.project.warehouse else 0.005):
                # Reading what has not changed would only slow the run.
                if (found := self.files()) != seen:
                    seen = found
                    assert self.rows() in (self.old, self.new)

        with ThreadPoolExecutor(1) as pool:
            reading = pool.submit(read)
            try:
                yield
            finally:
                done.set()
            reading.result()

    def judge(self):
        """Gives whether the run had landed."""
        record = self.project("flow", "status", "flow:1")
        landed = record["jobId"] == 2 and record["success"]
        assert record["status"] not in ("queued", "running")
        assert self.rows() == (self.new if landed else self.old)
        assert landed or self.project.states() == self.old_states
        assert not self.project.staged()
        # Most steps leave what the one before left, and a rerun from there would show nothing new.
        if (left := (record["jobId"], record["status"], len(self.files()))) not in self.rerun_from:
            self.rerun_from.add(left)
            self.project(*self.rerun)
            assert self.rows() == self.new
            assert not self.project.staged()
        return landed


@pytest.fixture
def scene(project, mode, tmp_path):
    return Scene(project, mode, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("mode", MODES | RECONCILES)
@pytest.mark.both_stores(mode=["upsert"])
def test_a_kill_at_every_step(scene, sampled):
    landed, stride = [], 3 if sampled else 1
    for step in count(0, stride):
        scene.reset()
        with scene.reader():
            code = steps.killed_at(step, *scene.command, "--workspace", scene.project.root)
        landed.append(scene.judge())
        if code == 0:
            break
        assert code == -signal.SIGKILL
    assert landed == sorted(landed)
    assert min(landed.count(False), landed.count(True)) > 5 // stride


@pytest.mark.parametrize("factor", [1, 2], ids=["the old query", "the new query"])
def test_a_reconcile_cut_between_two_tables_is_made_good_by_a_load_of_either_query(offline, monkeypatch, factor):
    def ready(factor):
        source = offline.query(f"SELECT id, id * {factor} AS v FROM t WHERE id > {{LastDataPoint}}")
        offline.ready([source, sink("source", 1, "a"), sink("source", 2, "b")], "Incremental", "ID", ["ID"])

    def only_the_first(change, *arguments, commit=committing.commit):
        if change.snapshot.table == 2:
            raise ComportaError("cut")
        return commit(change, *arguments)

    offline.duck("CREATE TABLE t AS SELECT unnest([1, 5000]) AS id")
    offline.table("ID", id=2)
    ready(1)
    offline.run()
    ready(2)
    with monkeypatch.context() as patch:
        patch.setattr(committing, "commit", only_the_first)
        assert "Only these tables were changed" in offline.run(code=9)["message"]
    ready(factor)
    offline.run()
    assert offline.rows("V") == offline.rows("V", table=2) == [(factor,), (5000 * factor,)]


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True, check=False).returncode:
        pytest.skip("this user may not mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.slow
@pytest.mark.on_disk
@pytest.mark.parametrize("mode", ["replace_all", "upsert", "sweep"])
def test_a_disk_that_fills_at_every_step(scene, small_disk, monkeypatch):
    ballast, clock = small_disk / "ballast", {"left": -1}

    def fill():
        clock["left"] -= 1
        if clock["left"] == -1:
            with suppress(OSError), ballast.open("wb", buffering=0) as file:
                while file.write(bytes(4096)):
                    pass

    steps.watch_steps(fill, monkeypatch.setattr)
    landed = []
    for step in count():
        scene.reset(small_disk)
        clock["left"] = step
        with scene.reader():
            code, _output, errors = invoke(*scene.command, "--workspace", scene.project.root)
        if not ballast.exists():
            break
        ballast.unlink()
        landed.append(scene.judge())
        assert "COMPORTA_DEBUG" not in errors, errors
        assert landed[-1] or code == 9
        shutil.rmtree(scene.project.root)
    assert set(landed) == {False, True}


@contextmanager
def cutting_proxy(port, rows):
    """Passes a run's three tries on to the test server, and drops each after so many rows of a COPY."""

    def serve(listener):
        with listener.accept()[0] as client, socket.create_connection(("127.0.0.1", port)) as server:

            def forward():
                with suppress(OSError):
                    while data := client.recv(65536):
                        server.sendall(data)

            threading.Thread(target=forward, daemon=True).start()
            passed = 0
            while passed < rows:
                head = server.recv(5, socket.MSG_WAITALL)
                size = int.from_bytes(head[1:]) - 4
                client.sendall(head + (server.recv(size, socket.MSG_WAITALL) if size else b""))
                passed += head[:1] == b"d"
            client.shutdown(socket.SHUT_RDWR)

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        listener.settimeout(60)
        serving = [pool.submit(serve, listener) for _try in range(3)]
        yield listener.getsockname()[1]
        for each in serving:
            each.result()


@pytest.mark.parametrize("mode", MODES)
def test_a_connection_cut_after_ten_rows(scene, erp):
    scene.reset()
    project = scene.project
    with cutting_proxy(erp.port, 10) as port, scene.reader():
        project.save(
            "credential", 1, key="erp", type="postgresql", config=erp.config | {"port": port, "sslmode": "disable"}
        )
        assert "broke off" in project(*scene.command, "--push", code=9)["message"]
    project.save("credential", 1, key="erp", type="postgresql", config=erp.config)
    project("push")
    assert not scene.judge()


@pytest.mark.slow
@pytest.mark.both_stores
def test_four_processes_load_one_unique_table_at_once(project, erp):
    erp("CREATE TABLE turns AS SELECT 0 AS round")
    project.table("ID")
    for flow in range(1, 5):
        sql = f"""SELECT id, {flow} AS writer, round
                  FROM generate_series({flow} * 1000, {flow} * 1000 + 2999) id,
                  turns, pg_advisory_xact_lock_shared(1) WHERE round > {{LastDataPoint}}"""
        project.flow(sql, "Incremental", "ROUND", id=flow, accept_warnings=["keys-taken"])
    project("push")
    for turn in (1, 2):
        erp(f"UPDATE turns SET round = {turn}")
        erp("SELECT pg_advisory_lock(1)")
        processes = [project.start("flow", "run", flow) for flow in range(1, 5)]
        wait_until(lambda: len(erp.visitors("advisory")) == 4)
        erp("SELECT pg_advisory_unlock_all()")
        inserted = sum(finish(process)["inserted"] for process in processes)
        assert inserted == (6000 if turn == 1 else 0)
        assert project.rows("ID", "ROUND") == [(id, turn) for id in range(1000, 7000)]
        assert all(writer == flow for writer, flow in project.rows("WRITER", "_flow_id"))
