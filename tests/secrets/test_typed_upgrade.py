"""The passwords that 0.1.0 stored as they were typed are encrypted by the upgrade, and all goes on working."""

import shutil
from pathlib import Path

import psycopg
import pytest
from cryptography.fernet import Fernet

from tests.http import conftest
from tests.release.test_tenants import Kept, restored
from tests.secrets.typed_tenant import SECRETS, asked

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
