"""backup and restore."""

import copy
import errno
import json
import os
import shutil
import threading
from contextlib import closing, nullcontext
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa
from cryptography.fernet import Fernet

from comporta.api.runs import RunRequest, Watch
from comporta.catalog.alerts import Alert
from comporta.catalog.backups import PASSING
from comporta.catalog.migrate import all_tables
from comporta.catalog.schema.access import tokens
from comporta.catalog.schema.alerts import alerts
from comporta.catalog.site import Site
from comporta.client.tenant import RemoteTenant
from comporta.model.refs import Ref
from comporta.tenant.alerts.announce import announce, outbox_of
from comporta.tenant.backups import backup as taking
from comporta.tenant.runs import commit as committing
from comporta.tenant.runs.queue import submit
from comporta.tenant.tenants import TenantStates
from tests.support.project import TENANT, invoke
from tests.support.server import Server
from tests.support.source import Database, wait_until

INCREMENTAL = "SELECT id, '{WORD}' AS word FROM t WHERE id > {LastDataPoint}"


def restored(project, backup, root, catalog=None):
    code, out, err = invoke("restore", backup, root, "--format", "json", *(("--catalog", catalog) if catalog else ()))
    assert code == 0, err
    twin = copy.copy(project)
    twin.root, twin.report, twin.errors = root, json.loads(out)["data"], err
    return twin


def refusal(*arguments):
    code, _out, err = invoke(*arguments)
    assert code == 9, err
    return err


def site_of(project):
    return closing(Site(project.root / ".lumo"))


def tickets(site):
    with site.database.read() as connection:
        return connection.scalar(sa.text("SELECT count(*) FROM leases WHERE name = 'table:1'"))


def contents(project):
    with site_of(project) as site, site.database.read() as connection:
        return {
            table.name: connection.execute(table.select().order_by(*table.primary_key)).all()
            for table in all_tables()
            if table.name not in PASSING
        }


def test_a_site_moves_to_the_other_kind_of_catalog_and_goes_on(either, erp, catalog, postgres_port, tmp_path):
    either.save("variables", items=[{"key": "WORD", "value": "sesame", "is_secret": True}])
    erp("CREATE TABLE t AS SELECT 1 AS id")
    either.ready(INCREMENTAL, "Incremental", "ID", accept_warnings=["secret-in-sql"])
    either.run()
    erp("INSERT INTO t VALUES (2)")
    last = either.run()["jobId"]
    token = Server(either).user("viewer")
    with site_of(either) as site:
        announce(TenantStates(site, either.root).get(TENANT), Alert("gone", "failed", "s", "b"))
        with site.database.write() as connection:
            connection.execute(alerts.delete())
    before = contents(either)
    assert before["writers"]
    with site_of(either) as site, site.database.write() as connection:
        connection.execute(tokens.insert().values(user_id=1, digest="of a session", created_when=datetime.now(UTC)))
    assert either("backup", tmp_path / "backup")["hasKey"]
    assert "Guard it" in either.errors
    shutil.rmtree(either.root)

    with nullcontext() if catalog else Database(postgres_port) as database:
        twin = restored(either, tmp_path / "backup", tmp_path / "new ç", database and database.url)
        assert (twin.root / ".lumo" / "catalog.sqlite").exists() == bool(catalog)
        assert contents(twin) == before
        twin("pull")
        assert {each["state"] for each in twin("status")["results"]} == {"unchanged"}
        assert twin("flow", "undo", "flow:1")["jobId"] == last + 1
        assert twin.ids() == [1]
        erp("INSERT INTO t VALUES (3)")
        with Server(twin) as server:
            assert server.client(token).get("/freshness").json()[0]["rows"] == 1
            record = twin.run()
        # The undo brought back the state of the first run, so nothing is reconciled.
        assert (record["status"], record["inserted"], record["missing"]) == ("succeeded", 2, None)
        assert twin.rows("ID", "WORD") == [(1, "sesame"), (2, "sesame"), (3, "sesame")]
        with site_of(twin) as site:
            announce(tenant := TenantStates(site, twin.root).get(TENANT), Alert("new", "failed", "s", "b"))
            assert [each.id for each in outbox_of(tenant).latest(5)] == [2]


def test_backups_under_loads_and_vacuums_agree_with_their_catalogs(either, tmp_path):
    for id in (1, 2):
        either.table(id=id, retention="0s")
        either.flow("SELECT g AS id, random() AS n FROM generate_series(1, 50) g", id=id, table=id)
    either("push")
    stop, loads = threading.Event(), threading.Semaphore(0)

    def keep_loading(server, flow):
        with closing(RemoteTenant.at(server.url, TENANT)) as tenant:
            while not stop.is_set():
                if tenant.run(RunRequest(flow_id=flow), Watch()).success:
                    loads.release()

    with Server(either) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("COMPORTA_TOKEN", server.token)
        either("flow", "run", "--all")
        threads = [threading.Thread(target=keep_loading, args=(server, flow)) for flow in (1, 2)]
        for thread in threads:
            thread.start()
        try:
            for count in range(3):
                assert loads.acquire(timeout=120)
                either("backup", tmp_path / f"backup{count}")
        finally:
            stop.set()
            for thread in threads:
                thread.join()
    seen = set()
    for count in range(3):
        twin = restored(either, tmp_path / f"backup{count}", tmp_path / f"twin{count}")
        for id in (1, 2):
            last = next(run for run in twin("flow", "logs", f"flow:{id}")["lista"] if run["success"])
            assert twin.delta(id).version() == last["tables"][0]["version"]
            assert twin.rows("ID", "_run_id", table=id) == [(each, last["jobId"]) for each in range(1, 51)]
            seen.add(last["jobId"])
    assert len(seen) > 2


def test_a_backup_waits_for_a_commit_and_outlives_the_next_vacuum(offline, tmp_path, monkeypatch):
    offline.table(retention="0s")
    offline.flow("SELECT uuid()::VARCHAR AS id")
    offline("push")
    offline.run()
    commit, copy_rows, backups = committing.commit, taking.copy_rows, []

    def back_up_in_mid_commit(*arguments):
        backups.append(offline.start("backup", tmp_path / "during"))
        with site_of(offline) as site:
            wait_until(lambda: tickets(site) > 1)
        return commit(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(committing, "commit", back_up_in_mid_commit)
        record = offline.run()
    backups[0].communicate(timeout=120)
    twin = restored(offline, tmp_path / "during", tmp_path / "one")
    assert (twin.ids(), twin("flow", "status", "flow:1")) == (offline.ids(), record)

    def load_while_it_copies(*arguments):
        offline.start("flow", "run", "flow:1").communicate(timeout=120)
        copy_rows(*arguments)

    def no_links(*_paths):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr(taking, "copy_rows", load_while_it_copies)
    monkeypatch.setattr(os, "link", no_links)
    offline("backup", tmp_path / "before")
    later = restored(offline, tmp_path / "before", tmp_path / "two")
    assert not (offline.location() / later.files()[0]["path"]).exists()
    assert (later.ids(), later("flow", "status", "flow:1")) == (twin.ids(), record)


def test_open_runs_are_queued_again_or_closed(offline, tmp_path):
    offline.ready("SELECT 1 AS id")
    with site_of(offline) as site:
        tenant = TenantStates(site, offline.root).get(TENANT)
        with tenant.work() as (holder, _runtime), holder.hold([Ref("flow", 1)]):
            taken = submit(tenant, RunRequest(flow_id=1))
            tenant.catalog.runs.claim(taken.job_id, holder.name)
            tenant.catalog.runs.open(taken, holder.name)
            offline("backup", tmp_path / "backup")
    twin = restored(offline, tmp_path / "backup", tmp_path / "twin")
    assert (twin.report["queuedRuns"], twin.report["closedRuns"]) == (1, 1)
    assert [run["status"] for run in twin("flow", "logs", "flow:1")["lista"]] == ["failed", "queued"]


def test_what_cannot_be_restored_whole_is_refused(offline, postgres_port, tmp_path, monkeypatch):
    monkeypatch.setenv("COMPORTA_SECRET_KEY", Fernet.generate_key().decode())
    offline.save("variables", items=[{"key": "WORD", "value": "sesame", "is_secret": True}])
    offline.ready("SELECT 1 AS id")
    offline.run()
    backup, new = tmp_path / "backup", tmp_path / "new"
    assert not offline("backup", backup)["hasKey"]
    assert "COMPORTA_SECRET_KEY is not in the backup" in offline.errors
    monkeypatch.delenv("COMPORTA_SECRET_KEY")
    assert "not an empty folder" in refusal("backup", backup, "--workspace", offline.root)
    assert "is inside" in refusal("backup", offline.root / ".lumo" / "b", "--workspace", offline.root)
    assert "replaces nothing" in refusal("restore", backup, offline.root)
    assert "not a folder" in refusal("restore", backup, offline.path("flow"))
    with Database(postgres_port) as database:
        assert "secrets cannot be read" in restored(offline, backup, tmp_path / "first", database.url).errors
        assert "is in use" in refusal("restore", backup, new, "--catalog", database.url)

    manifest = json.loads((backup / "manifest.json").read_text())
    [data] = backup.glob("warehouse/7/1/*.parquet")
    data.unlink()
    assert f"{data} is missing or damaged" in refusal("restore", backup, new)
    data.write_bytes(b"PAR1")
    assert f"{data} is missing or damaged" in refusal("restore", backup, new)
    newer = [{key: manifest[key] + 1, "comporta": "99.0"} for key in ("format", "catalogFormat")]
    for change, said in (*((each, "Comporta 99.0 or later") for each in newer), ({"files": {"../x": ""}}, "damaged")):
        (backup / "manifest.json").write_text(json.dumps(manifest | change))
        assert said in refusal("restore", backup, new)
    (backup / "manifest.json").unlink()
    assert "not finished" in refusal("restore", backup, new)
    assert not list(new.iterdir())


def test_a_backup_that_fails_leaves_nothing(offline, tmp_path, monkeypatch):
    def full(*_arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    offline.ready("SELECT 1 AS id")
    offline.run()
    monkeypatch.setattr(taking, "copy_rows", full)
    offline("backup", tmp_path / "backup", code=9)
    assert "free space" in offline.errors
    assert not (tmp_path / "backup").exists()
    assert not list((offline.location().parent / "_staging").iterdir())
