"""The passwords that 0.1.0 stored as they were typed are encrypted by the upgrade, and all goes on working."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from cryptography.fernet import Fernet

from comporta.nodes.seal import Sealer
from tests.http import conftest
from tests.http.server import Answer
from tests.release.test_tenants import Kept, restored
from tests.secrets.typed_tenant import SECRETS, asked
from tests.support.project import node

serve = conftest.serve


@pytest.fixture
def archive(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("typed-0.1.0.zip"), tmp_path / "kept")
    return tmp_path / "kept"


@pytest.fixture
def api(serve, monkeypatch):
    proxy = serve([{"id": 1}])
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return proxy


def in_clear(folder):
    data = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    return [each for each in SECRETS if each.encode() in data]


def states(kept):
    return {each["state"] for each in kept("status")["results"]}


def check_requests(kept, api):
    api.requests.clear()
    assert [kept.run(flow=id)["status"] for id in (1, 2)] == ["succeeded"] * 2
    assert list(map(asked, api.requests)) == kept.known


def test_a_workspace_loses_its_clear_text_and_no_edit(archive, api):
    kept = Kept(archive / "workspace")
    assert in_clear(kept.root / ".lumo") == SECRETS
    assert states(kept) == {"unchanged"}
    assert in_clear(kept.root / ".lumo") == []
    check_requests(kept, api)
    assert (kept.run(flow=4)["status"], kept.ids(4)) == ("succeeded", [len(f"postgresql://etl:{SECRETS[6]}@db/erp")])
    assert kept("alert", "test", "schedule:1")
    assert api.requests[-1].headers["Authorization"]

    kept.edit("flow", "nome: flow_2", "nome: edited", id=2)
    assert states(kept) == {"unchanged", "modified"}
    assert SECRETS[5] not in kept.text("diff", "flow:2", code=1)
    kept("pull")
    assert in_clear(kept.root) == [SECRETS[5]]
    kept("push")
    assert (in_clear(kept.root), states(kept)) == ([], {"unchanged"})
    assert kept("info", "flow:2")["payload"]["nome"] == "edited"

    # Its clone does not find it changed, and its first version has its own token.
    kept("flow", "publish", "flow:5", "--desk", "1")
    kept("flow", "restore", "flow:1", "--version", "1")
    kept.run()
    assert api.requests[-1].headers["Authorization"] == f"Bearer {SECRETS[0]}"


@pytest.mark.parametrize("key", ["wrong", "missing"])
def test_without_the_key_nothing_is_sealed_until_it_is_back(archive, api, monkeypatch, caplog, key):
    kept, file = Kept(archive / "workspace"), archive / "workspace/.lumo/secret.key"
    right = file.read_text()
    file.unlink()
    if key == "wrong":
        monkeypatch.setenv("COMPORTA_SECRET_KEY", Fernet.generate_key().decode())
    assert states(kept) == {"unchanged"}
    assert "not encrypted yet" in caplog.text + kept.errors
    assert (in_clear(kept.root / ".lumo"), file.exists()) == (SECRETS, False)
    monkeypatch.setenv("COMPORTA_SECRET_KEY", right)
    check_requests(kept, api)
    kept("push")
    assert in_clear(kept.root) == []


def test_a_backfill_goes_on_and_an_odd_draft_does_not_stop_the_upgrade(offline, serve, monkeypatch):
    down = ["2024-02-01"]
    api = serve(lambda asked: Answer({}, 400) if asked.query["de"] in down else [{"dia": asked.query["de"]}])
    auth = {"Type": "bearer", "Token": SECRETS[0]}
    backfill = ["flow", "backfill", "flow:1", "--from", "2024-01", "--to", "2024-02"]
    options = {"URL": api.url, "Auth": auth, "Query": {"de": "{StartDate}", "ate": "{EndDate}"}}
    with monkeypatch.context() as earlier:
        earlier.setattr(Sealer, "sealed", lambda _self, _ref, body: body)
        offline.table()
        offline.table(id=2)
        offline.flow([node("api", "HTTPRequest", **options, Types={"DIA": "date"})], "Temporal", "DIA")
        offline.flow([node("api", "HTTPRequest", URL="{None}/a", Auth=auth)], id=2, table=2)
        offline("push")
        offline(*backfill, code=9)
    with closing(sqlite3.connect(offline.root / ".lumo/catalog.sqlite")) as catalog, catalog:
        catalog.execute("INSERT INTO chores VALUES ('typed secrets')")
    down.clear()
    api.requests.clear()
    offline(*backfill)
    assert [each.query["de"] for each in api.requests] == ["2024-02-01"]
    assert in_clear(offline.root / ".lumo") == []


def test_a_postgresql_catalog_and_a_backup_lose_it_too(archive, api, erp):
    check_requests(restored(archive), api)
    assert in_clear(archive / "new") == []

    with psycopg.connect(erp.url) as connection:
        connection.execute((archive / "postgresql.sql").read_bytes())
    for file in archive.glob("workspace/.lumo/catalog.sqlite*"):
        file.unlink()
    (archive / "workspace/.lumo/catalog.url").write_text(erp.url, encoding="utf-8")
    check_requests(kept := Kept(archive / "workspace"), api)
    kept("backup", archive / "again")
    assert in_clear(archive / "again") == []
    erp("CHECKPOINT")
    [(stored,)] = erp("SELECT pg_read_binary_file(pg_relation_filepath('resource_versions'))")
    assert b"api.test" in stored
    assert not any(each.encode() in stored for each in SECRETS)
